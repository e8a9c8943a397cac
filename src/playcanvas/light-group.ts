import { type AppBase, LIGHTTYPE_SPOT, type Light, MASK_AFFECT_DYNAMIC, MASK_AFFECT_LIGHTMAPPED } from 'playcanvas';
import { ChangeDetector } from '../common/change-detector.js';
import type { ClustersOptions } from '../culling/options.js';
import { type ClusterView, worldBoxView } from '../culling/view.js';
import { clamp, isInRange } from '../engine/field-writer.js';
import { ObjectLights } from '../engine/object-lights.js';
import { ViewPool } from '../engine/views/view-pool.js';
import { createStorageBuffer } from '../gpu/device.js';
import { LIGHT_TYPES } from '../lights/fields.js';
import { type LightClusters, NO_IDS } from '../lights/light-clusters.js';
import { LightSet } from '../lights/light-set.js';
import { MAX_COORDINATE } from '../sets/fields.js';
import { getDevice, getOuterConeAngle, getRenderer, type LightsBuffer, type StepClusters } from './base/internals.js';

/** Offsets in a light's row of PlayCanvas's data, which starts with the position. */
const RANGE_OFFSET = 3;
const DIRECTION_OFFSET = 4;

const RUNTIME_MASK = MASK_AFFECT_DYNAMIC | MASK_AFFECT_LIGHTMAPPED;

/** The lights of the layers that have the same set of lights, and their views. */
export class LightGroup {
  /** The visible lights, as `WorldClusters.usedLights` has them. The light at index i has the id i - 1. */
  readonly usedLights: StepClusters['usedLights'] = [{ light: null }];
  readonly #app: AppBase;
  readonly #set: LightSet;
  readonly #objectLights: ObjectLights;
  readonly #views: ViewPool;
  /** PlayCanvas's `LightsBuffer`, writing to arrays of any length. */
  readonly #packer: LightsBuffer & { lightsFloat: Float32Array<ArrayBuffer> };
  readonly #rowLength: number;
  readonly #viewDetector = new ChangeDetector();
  #dataBuffer: GPUBuffer | undefined;
  #frameId = 0;

  constructor(app: AppBase, options: ClustersOptions) {
    const { lightsBuffer } = getRenderer(app).worldClustersAllocator.empty;
    this.#app = app;
    this.#set = new LightSet(getDevice(app).wgpu);
    this.#set.allowWideCones();
    this.#objectLights = new ObjectLights(this.#set);
    this.#views = new ViewPool(this.#set, options);
    this.#packer = Object.create(lightsBuffer);
    this.#rowLength = 4 * lightsBuffer.lightsTexture.width;
  }

  get lastClusters(): LightClusters | undefined {
    return this.#views.lastView?.clusters;
  }

  /** Copies the visible ones of `lights`. No unsubmitted draw may read the previous copy. */
  update(lights: Set<Light>): void {
    const { usedLights } = this;
    let count = 0;
    for (const light of lights) {
      const isLit = light.enabled && light.visibleThisFrame && light.intensity > 0 && light.mask & RUNTIME_MASK;
      if (!isLit || (light.type === LIGHTTYPE_SPOT && getOuterConeAngle(light) === 0)) continue;
      if (++count < usedLights.length) usedLights[count].light = light;
      else usedLights.push({ light });
    }
    usedLights.length = count + 1;
    // The set has no other lights, so its ids start at 0.
    this.#objectLights.begin(count);
    const dataBuffer = this.#reserveData();
    const { cookiesEnabled, shadowsEnabled, areaLightShapes } = this.#app.scene.lighting;
    Object.assign(this.#packer, { cookiesEnabled, shadowsEnabled, areaLightShapes });
    for (let id = 0; id < count; id++) this.#readLight(id, usedLights[id + 1].light as Light);
    this.#set.device.queue.writeBuffer(dataBuffer, 0, this.#packer.lightsFloat, 0, count * this.#rowLength);
    this.#views.freeIdleViews(++this.#frameId);
  }

  /**
   * Returns the buffers for draws with `view`, in the order of `BUFFER_NAMES`. `encoder` identifies the engine's
   * unsubmitted commands.
   */
  cull(view: ClusterView, encoder: object): GPUBuffer[] {
    const detector = this.#viewDetector;
    detector.addAll([this.#frameId, view.width, view.height]);
    detector.addAll(view.projection);
    const culled = detector.end() ? this.#views.cull(0, encoder, this.#frameId, [view], NO_IDS) : this.#views.lastView;
    return [...(culled?.buffers ?? []), this.#dataBuffer as GPUBuffer];
  }

  /** Returns a view that contains every point that a light reaches. */
  createEnclosingView(): ClusterView {
    const [min, max] = [1, -1].map((sign) => Array(3).fill(sign * MAX_COORDINATE));
    const data = this.#packer.lightsFloat;
    for (let row = 0; row < this.#objectLights.count * this.#rowLength; row += this.#rowLength) {
      if (!this.#isValid(row)) continue;
      for (let axis = 0; axis < 3; axis++) {
        min[axis] = Math.min(min[axis], data[row + axis] - data[row + RANGE_OFFSET]);
        max[axis] = Math.max(max[axis], data[row + axis] + data[row + RANGE_OFFSET]);
      }
    }
    return min[0] < max[0] ? worldBoxView(min, max) : worldBoxView([0, 0, 0], [1, 1, 1]);
  }

  destroy(): void {
    this.#views.destroy();
    this.#set.destroy();
    this.#dataBuffer?.destroy();
  }

  #reserveData(): GPUBuffer {
    const length = Math.max(this.#objectLights.capacity, 1) * this.#rowLength;
    if (this.#dataBuffer?.size === 4 * length) return this.#dataBuffer;
    const lightsFloat = new Float32Array(length);
    Object.assign(this.#packer, { lightsFloat, lightsUint: new Uint32Array(lightsFloat.buffer) });
    this.#dataBuffer?.destroy();
    this.#dataBuffer = createStorageBuffer(this.#set.device, 'PlayCanvas light data', 4 * length);
    return this.#dataBuffer;
  }

  /** PlayCanvas does not validate lights. */
  #isValid(row: number): boolean {
    const data = this.#packer.lightsFloat;
    const range = data[row + RANGE_OFFSET];
    return range > 0 && isInRange(Math.abs(data[row]) + Math.abs(data[row + 1]) + Math.abs(data[row + 2]) + range);
  }

  /** PlayCanvas measures an area light's range and cone from its center, so it is bounded as a point or a spot. */
  #readLight(id: number, light: Light): void {
    this.#packer.addLightData(light, id);
    const { fields } = this.#objectLights;
    const [data, row] = [this.#packer.lightsFloat, id * this.#rowLength];
    const isValid = this.#isValid(row);
    fields.enabled.setInteger(id, Number(isValid));
    if (!isValid) return;
    fields.position.set3(id, data[row], data[row + 1], data[row + 2]);
    fields.range.set(id, data[row + RANGE_OFFSET]);
    const x = data[row + DIRECTION_OFFSET];
    const y = data[row + DIRECTION_OFFSET + 1];
    const z = data[row + DIRECTION_OFFSET + 2];
    // A node with a scale of 0 has no direction.
    const hasCone = light.type === LIGHTTYPE_SPOT && x * x + y * y + z * z > 0.5;
    fields.type.setInteger(id, hasCone ? LIGHT_TYPES.spot : LIGHT_TYPES.point);
    if (!hasCone) return;
    fields.direction.set3(id, x, y, z);
    fields.outerConeAngle.set(id, clamp((Math.abs(getOuterConeAngle(light)) * Math.PI) / 180, 0, Math.PI));
  }
}

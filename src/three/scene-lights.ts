import { AmbientLight, type Light, type RectAreaLight, type Renderer, type SpotLight } from 'three/webgpu';
import type { LightWriters } from '../engine/field-writer.js';
import { readRect } from '../engine/rects.js';
import { SceneLights } from '../engine/scene-lights.js';
import { type ClusterableLight, captureLight, RAW_STRIDE, readLight } from './base/read-light.js';
import type { RenderLights } from './classify.js';
import { type SceneRender, ThreeEffects } from './effects/scene-effects.js';
import type { ClusteredLightingOptions } from './options.js';

/** The lights of one three.js scene on the GPU. */
export class ThreeLights extends SceneLights<Light, ClusterableLight> {
  readonly effects: ThreeEffects;
  readonly #renderer: Renderer;
  #ambientLight: AmbientLight | undefined;
  /** From the current `update` call. */
  #listFields: SceneRender['listFields'];
  /** Stored so that the compiler keeps the loads of `prefetchLights`. */
  protected prefetchedSum = 0;

  constructor(
    device: GPUDevice,
    renderer: Renderer,
    options: ClusteredLightingOptions,
    runWhenIdle: (action: () => void) => void,
  ) {
    super(device, { falloff: 'three', cutoff: options.cutoff }, RAW_STRIDE);
    this.#renderer = renderer;
    this.effects = new ThreeEffects(renderer, this.set, options, runWhenIdle);
  }

  /** `set.ambient` as a three.js light. Undefined until the first time that it is not black. */
  getAmbientLight(): AmbientLight | undefined {
    if (this.set.ambient.some(Boolean)) this.#ambientLight ??= new AmbientLight();
    this.#ambientLight?.color.fromArray(this.set.ambient);
    return this.#ambientLight;
  }

  /** Copies `lights` into the set, and draws the missing or outdated shadows that `render` needs. */
  update(lights: RenderLights, render: SceneRender): void {
    this.#listFields = render.listFields;
    this.readLights(lights);
    this.effects.update(lights.withEffects, render);
    this.readFogIntensities(lights);
  }

  /** In loops this short, the CPU overlaps the cache misses of many lights. That saves 12% of the adapter's time. */
  protected override prefetchLights(lights: ClusterableLight[], start: number, end: number): void {
    let sum = 0;
    for (let i = start; i < end; i++) sum += lights[i].color.r + lights[i].intensity;
    for (let i = start; i < end; i++) sum += lights[i].matrixWorld.elements[13];
    for (let i = start; i < end; i++) sum += (lights[i] as SpotLight).target?.matrixWorld.elements[13] ?? 0;
    this.prefetchedSum = sum;
  }

  protected captureLight(values: Float64Array, offset: number, light: ClusterableLight): number {
    return captureLight(values, offset, light, this.#listFields?.getKey(light));
  }

  protected readBasicLight(fields: LightWriters, id: number, light: ClusterableLight): boolean {
    return readLight(this.#listFields?.write(fields, id, light) ?? fields, id, light, true);
  }

  protected getAreaShadow(rect: RectAreaLight): boolean {
    return rect.castShadow && this.#renderer.shadowMap.enabled;
  }

  protected readExtendedLight(fields: LightWriters, id: number, rect: RectAreaLight): void {
    readRect(this.#listFields?.write(fields, id, rect) ?? fields, id, rect, rect.matrixWorld.elements);
  }
}

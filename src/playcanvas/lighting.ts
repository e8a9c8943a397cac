import type { AppBase, Camera, Material, RenderTarget } from 'playcanvas';
import { mat4d } from 'wgpu-matrix';
import { requireBoolean, throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';
import { combineRestores, type Restore } from '../common/patch.js';
import { CLUSTER_OPTIONS, type ClustersOptions, readClusterOptions } from '../culling/options.js';
import type { ClusterView } from '../culling/view.js';
import { createStorageBuffer } from '../gpu/device.js';
import type { LightClusters } from '../lights/light-clusters.js';
import {
  bindBuffer,
  checkApp,
  getDevice,
  getRenderer,
  getRenderSteps,
  type RenderStep,
  type StepClusters,
} from './base/internals.js';
import { patchRenderer } from './base/patches.js';
import { FallbackGrid } from './fallback-grid.js';
import { LightGroup } from './light-group.js';
import { getUnclusteredReason, type UnclusteredMaterial } from './materials.js';
import { BUFFER_NAMES, CHUNK_NAME, getDefine, patchChunk } from './shading.js';

export interface ClusteredLightingOptions extends ClustersOptions {
  /** Whether shading uses subgroups on a device that has them. Default: true. */
  subgroups?: boolean;
}

const CALL = 'ClusteredLighting';
const checkOptionNames = createNameValidator({ ...CLUSTER_OPTIONS, subgroups: 'useSubgroups' });

/** PlayCanvas makes storage buffers visible to the vertex stage too, and has one of its own. */
const STORAGE_BUFFER_COUNT = BUFFER_NAMES.length + 1;
const IDENTITY = mat4d.identity();

const activeApps = new WeakSet<AppBase>();

/** The resources of the layers that have the same lights. */
interface Entry {
  group: LightGroup;
  fallback?: FallbackGrid;
}

/** Replaces PlayCanvas's light binning, which runs on the CPU, with the library's. */
export class ClusteredLighting {
  /** False on WebGL, and on a device without storage buffers in the vertex stage. PlayCanvas is then unchanged. */
  readonly isSupported: boolean;
  readonly #app: AppBase;
  readonly #options: ClustersOptions;
  #restore: Restore | undefined;
  #isChunkIntact = (): boolean => true;
  #device: GPUDevice | undefined;
  /** Bound for layers without lights, whose shaders return before they read it. */
  #placeholder: GPUBuffer | undefined;
  #entries: Entry[] = [];
  #unclustered = new Map<Material, string>();
  /** The group of the step that is about to draw: null if it has no lights, and undefined outside the steps. */
  #activeGroup: LightGroup | null | undefined;
  #lastGroup: LightGroup | undefined;
  #isInFrame = false;
  /** A new object for each of the engine's submits. */
  #encoder = { submitVersion: -1 };

  constructor(app: AppBase, options: ClusteredLightingOptions = {}) {
    if (!(app?.graphicsDevice && app.renderer))
      throwInvalidArgument(CALL, 'app', app, 'expected a PlayCanvas application that has been initialized');
    checkOptionNames(CALL, 'options', options);
    readClusterOptions(CALL, options);
    const subgroups =
      requireBoolean(CALL, 'subgroups', options.subgroups ?? true) && app.graphicsDevice.supportsSubgroups;
    if (activeApps.has(app))
      throw new Error(`${CALL}: app already has a ClusteredLighting; dispose that one first, between frames`);
    this.#app = app;
    this.#options = { ...options };
    const device = getDevice(app);
    if (device.isWebGPU) checkApp(app);
    this.isSupported =
      device.isWebGPU &&
      (device.wgpu.limits.maxStorageBuffersInVertexStage ?? STORAGE_BUFFER_COUNT) >= STORAGE_BUFFER_COUNT;
    if (!this.isSupported) return;

    const chunk = patchChunk(
      device,
      subgroups,
      getRenderer(app).worldClustersAllocator.empty.lightsBuffer.lightsTexture.width,
    );
    const destroyHandle = app.on('destroy', () => this.dispose());
    const frameHandle = app.on('postrender', () => {
      this.#isInFrame = false;
    });
    this.#isChunkIntact = chunk.isIntact;
    this.#restore = combineRestores(
      chunk.restore,
      () => destroyHandle.off(),
      () => frameHandle.off(),
      () => activeApps.delete(app),
      patchRenderer(app, {
        assignClusters: () => this.#assignClusters(),
        beforeDraws: (camera, target) => this.#bindClusters(camera, target),
        afterLayer: () => {
          this.#activeGroup = undefined;
        },
        define: getDefine(subgroups),
        bufferNames: BUFFER_NAMES,
      }),
    );
    activeApps.add(app);
  }

  /** The clusters of the last view that was drawn, for `readStats`. */
  get clusters(): LightClusters | undefined {
    return this.#lastGroup?.lastClusters;
  }

  /** Returns the materials of the last frame that needed PlayCanvas's own grid, each with the reason. */
  getUnclusteredMaterials(): UnclusteredMaterial[] {
    return [...this.#unclustered].map(([material, reason]) => ({ material, reason }));
  }

  /** Restores PlayCanvas's own clusters, and frees the GPU memory. It may be called during a frame. */
  dispose(): void {
    const finish = (): void => {
      if (!this.#restore) return;
      // The frame's draws may not have been submitted yet.
      getDevice(this.#app).submit();
      this.#restore();
      this.#restore = undefined;
      this.#free();
    };
    if (this.#isInFrame) this.#app.once('postrender', finish);
    else finish();
  }

  #free(): void {
    this.#freeEntries(0);
    this.#placeholder?.destroy();
    this.#placeholder = this.#device = undefined;
    this.#unclustered.clear();
  }

  #freeEntries(firstIndex: number): void {
    for (const { group, fallback } of this.#entries.splice(firstIndex)) {
      group.destroy();
      fallback?.grid.destroy();
      if (group === this.#lastGroup) this.#lastGroup = undefined;
    }
  }

  #assignClusters(): void {
    const { wgpu } = getDevice(this.#app);
    // The engine creates a new device when it recovers from a loss.
    if (wgpu !== this.#device) this.#free();
    this.#device = wgpu;
    this.#isInFrame = true;
    this.#unclustered.clear();
    const hasLights = ({ layer }: RenderStep): boolean =>
      layer.clusteredLightsSet.size > 0 && layer.meshInstances.length > 0;
    const stepsByLights = Map.groupBy(getRenderSteps(this.#app), (step) =>
      hasLights(step) ? step.layer.getLightIdHash() : null,
    );
    let entryCount = 0;
    for (const [hash, steps] of stepsByLights) {
      const clusters = hash === null ? this.#createStepClusters(null) : this.#updateEntry(entryCount++, steps);
      for (const step of steps) step.lightClusters = clusters;
    }
    this.#freeEntries(entryCount);
  }

  #updateEntry(index: number, steps: RenderStep[]): StepClusters {
    this.#entries[index] ??= { group: new LightGroup(this.#app, this.#options) };
    const entry = this.#entries[index];
    const lights = steps[0].layer.clusteredLightsSet;
    entry.group.update(lights);
    if (this.#needsFallback(steps)) {
      entry.fallback ??= new FallbackGrid(this.#app);
      entry.fallback.update(lights, entry.group.usedLights.length - 1);
    } else {
      entry.fallback?.grid.destroy();
      entry.fallback = undefined;
    }
    return this.#createStepClusters(entry.group, entry.fallback);
  }

  /** Also records the materials that need it. The engine's debug view draws its grid too. */
  #needsFallback(steps: RenderStep[]): boolean {
    const chunkReason = this.#isChunkIntact() ? undefined : `the application has replaced the chunk ${CHUNK_NAME}`;
    let isNeeded = false;
    for (const layer of new Set(steps.map((step) => step.layer))) {
      isNeeded ||= this.#app.scene.lighting.debugLayer === layer.id;
      let previous: Material | null = null;
      for (const { material } of layer.meshInstances) {
        if (!material || material === previous) continue;
        previous = material;
        const reason = chunkReason ?? getUnclusteredReason(material);
        if (!reason) continue;
        this.#unclustered.set(material, reason);
        isNeeded = true;
      }
    }
    return isNeeded;
  }

  /** The result stands in for the engine's grid, which supplies the uniforms that every shader declares. */
  #createStepClusters(group: LightGroup | null, fallback?: FallbackGrid): StepClusters {
    const grid = fallback?.grid ?? getRenderer(this.#app).worldClustersAllocator.empty;
    const usedLights = group?.usedLights ?? grid.usedLights;
    const activate = (): void => {
      grid.activate();
      this.#app.graphicsDevice.scope.resolve('numClusteredLights').setValue(usedLights.length);
      this.#activeGroup = group;
    };
    return Object.create(grid, { usedLights: { value: usedLights }, activate: { value: activate } });
  }

  /** Returns false for draws with the engine's own clusters, such as the lightmapper's and the picker's. */
  #bindClusters(camera: Camera, target: RenderTarget | null): boolean {
    const group = this.#activeGroup;
    if (group === undefined) return false;
    const { submitVersion, wgpu } = getDevice(this.#app);
    if (submitVersion !== this.#encoder.submitVersion) this.#encoder = { submitVersion };
    this.#placeholder ??= createStorageBuffer(wgpu, 'placeholder', 16);
    const buffers =
      group && group.usedLights.length > 1 ? group.cull(this.#getView(group, camera, target), this.#encoder) : [];
    for (const [index, name] of BUFFER_NAMES.entries())
      bindBuffer(this.#app, name, buffers[index] ?? this.#placeholder);
    this.#lastGroup = group ?? this.#lastGroup;
    return true;
  }

  /** PlayCanvas shades in world space. The matrix is the shaders' own, so it has any jitter, flip or custom projection. */
  #getView(group: LightGroup, { rect, xrViews }: Camera, target: RenderTarget | null): ClusterView {
    const device = getDevice(this.#app);
    if (xrViews?.length) {
      // Without a current view, one pass draws all of them with the same bindings.
      const xrView = xrViews[xrViews.length === 1 ? 0 : device.xrCurrentViewIndex];
      if (!xrView) return group.createEnclosingView();
      return {
        view: IDENTITY,
        projection: xrView.projViewOffMat.data.slice(),
        width: xrView.viewport.z,
        height: xrView.viewport.w,
      };
    }
    const { width, height } = target ?? device;
    return {
      view: IDENTITY,
      projection: getRenderer(this.#app).viewProjId.value.slice(),
      width: width * rect.z,
      height: height * rect.w,
    };
  }
}

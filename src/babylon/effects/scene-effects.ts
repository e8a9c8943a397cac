import type { Camera } from '@babylonjs/core/Cameras/camera.js';
import type { Light } from '@babylonjs/core/Lights/light.js';
import type { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import type { BaseTexture } from '@babylonjs/core/Materials/Textures/baseTexture.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { runWithProperties } from '../../common/patch.js';
import type { ClusterView } from '../../culling/view.js';
import type { IesProfile } from '../../effects/ies/read-ies.js';
import type { CasterTracker } from '../../engine/casters/caster-tracker.js';
import type { ShadowPass } from '../../engine/casters/shadow-pass.js';
import type { LightWriters } from '../../engine/field-writer.js';
import type { EngineEffectsOptions } from '../../engine/options.js';
import { SceneEffects } from '../../engine/scene-effects.js';
import type { LightSet } from '../../lights/light-set.js';
import { getCasterState, hasShaders } from '../base/caster-pass.js';
import type { PunctualLight, ReadSettings } from '../base/read-light.js';
import { CasterLists, type MeshCaster } from './caster-lists.js';
import { BabylonCasters, LAYER } from './caster-source.js';
import { getGraphCameras } from './frame-graph.js';
import { IesTextures } from './ies-textures.js';
import { createEffectSource, type EffectContext, isLoading, readEffectLight } from './light-source.js';
import { getGenerator, SLOPE_BIAS_TEXELS } from './read-shadow.js';
import { deferFace, ShadowDrawer } from './shadow-drawer.js';

/**
 * When an update runs:
 * - 'frame': before the frame's passes;
 * - 'target': before the first draw of a pass into a render target;
 * - 'draw': between draws, when tiles cannot move, and engine-drawn casters are deferred to the next frame.
 */
export type UpdatePhase = 'frame' | 'target' | 'draw';

/** The shadows, projection textures and IES profiles of one container, on one device. */
export class BabylonEffects
  extends SceneEffects<PunctualLight, BaseTexture | IesProfile, MeshCaster>
  implements EffectContext
{
  readonly settings: ReadSettings;
  readonly iesTextures: IesTextures;
  casterLists = new CasterLists();
  protected readonly lightSource = createEffectSource(this);
  protected readonly casterSource = new BabylonCasters();
  /** `engineTerms` select no far plane and no bias of the generator's. Babylon.js gives its casters no slope bias. */
  protected override readonly bulkShadowSettings = { engineTerms: [3e38, 1, 0, 0], slopeBiasTexels: SLOPE_BIAS_TEXELS };
  readonly #scene: Scene;
  readonly #options: EngineEffectsOptions;
  readonly #getBulkGenerator: () => ShadowGenerator;
  /** A separate pass id, because LOD selection clears the visible instances of the current render pass. */
  readonly #renderPassId: number;
  #drawer: ShadowDrawer | undefined;
  /** The frame that `shadowViewCount` counts. */
  #frameId = -1;
  /** The scene's cameras and its `getCasterState` at the last update of the phase 'frame'. */
  #frameViews: ClusterView[] = [];
  #casterState: object = {};

  constructor(
    scene: Scene,
    set: LightSet,
    settings: ReadSettings,
    { options, getBulkGenerator }: { options: EngineEffectsOptions; getBulkGenerator(): ShadowGenerator },
    runWhenIdle: (action: () => void) => void,
  ) {
    super(set, options, runWhenIdle);
    this.settings = settings;
    this.iesTextures = new IesTextures(set.device);
    this.#scene = scene;
    this.#options = options;
    this.#getBulkGenerator = getBulkGenerator;
    this.#renderPassId = scene.getEngine().createRenderPassId('clustered shadows');
  }

  /** Undefined for a light that was not in the last update. */
  findId(light: Light | undefined): number | undefined {
    return this.lights.includes(light as PunctualLight) ? this.effectLights.getId(light as PunctualLight) : undefined;
  }

  /** Whether the next frame will have all the effects of `lights`. Also starts the readback of their IES textures. */
  isReady(lights: PunctualLight[], hasAreaShadows: boolean): boolean {
    const pendingLights = lights.filter((light) => {
      const generator = getGenerator(light);
      return isLoading(light, this) || (generator && !hasShaders(generator));
    });
    const mayDrawBulkShadows = this.isExposed || hasAreaShadows || this.#options.precompile?.includes('shadows');
    return pendingLights.length === 0 && (!mayDrawBulkShadows || hasShaders(this.#getBulkGenerator()));
  }

  override hasMissingShadows(view: ClusterView): boolean {
    this.#resetCountIfNewFrame();
    return super.hasMissingShadows(view);
  }

  /** Sets the lights with effects to `lights`, and draws the shadows that the scene's cameras and `otherViews` need. */
  update(lights: PunctualLight[], otherViews: ClusterView[], phase: UpdatePhase, skipsViewCulling: boolean): void {
    const scene = this.#scene;
    const isBeingRead = phase === 'draw';
    if (phase === 'frame') {
      const cameras = getCameras(scene);
      this.#frameViews = cameras
        .flatMap((camera) => (camera.rigCameras.length > 0 ? camera.rigCameras : camera))
        .map(getCameraView);
      this.#casterState = getCasterState(scene, scene.frameGraph ? (cameras[0] ?? null) : scene.activeCamera);
    }
    // Babylon.js computes a world matrix once for each render id, and the application may have moved meshes since.
    if (!isBeingRead) scene.incrementRenderId();
    this.#resetCountIfNewFrame();
    this.casterLists.beginFrame();
    runWithProperties(scene, this.#casterState, () =>
      this.updateLights(lights, {
        views: [...this.#frameViews, ...otherViews],
        skipsViewCulling,
        isBeingRead,
        selectBulkCasters: (filter) => {
          filter.layers = scene.shadowsEnabled ? LAYER : 0;
          filter.meshes = this.casterLists.getCasters(this.#getBulkGenerator(), scene.meshes);
        },
        traverseCasters: (tracker) => this.#traverseCasters(tracker),
        drawShadows: (pass) => this.#drawShadows(pass, isBeingRead),
      }),
    );
  }

  /** Reads the fields of the last update's lights again, and calls `afterRead` for each. */
  readLights(afterRead: (fields: LightWriters, id: number, light: Light) => void): void {
    for (const light of this.lights) {
      const { fields } = this.effectLights;
      const id = this.effectLights.getId(light);
      readEffectLight(fields, id, light, this);
      afterRead(fields, id, light);
    }
  }

  override free(): void {
    super.free();
    this.casterLists = new CasterLists();
  }

  override destroy(): void {
    super.destroy();
    this.#drawer?.destroy();
    this.#scene.getEngine().releaseRenderPassId(this.#renderPassId);
  }

  #resetCountIfNewFrame(): void {
    if (this.#frameId !== this.#scene.getFrameId()) this.shadowViewCount = 0;
    this.#frameId = this.#scene.getFrameId();
  }

  #traverseCasters(tracker: CasterTracker<MeshCaster>): void {
    runWithProperties(this.#scene.getEngine(), { currentRenderPassId: this.#renderPassId }, () =>
      this.casterSource.traverse(this.casterLists.getAllCasters(), tracker),
    );
  }

  #drawShadows(pass: ShadowPass<MeshCaster>, isBeingRead: boolean): void {
    if (isBeingRead || pass.engineCasters.size === 0) {
      pass.submit();
      for (const faces of pass.engineCasters.values()) faces.forEach(deferFace);
      return;
    }
    const lightsById = new Map(this.lights.map((light) => [this.effectLights.getId(light), light]));
    this.#drawer ??= new ShadowDrawer(this.#scene);
    this.#drawer.draw(pass, (id) => {
      const light = lightsById.get(id);
      return light ? (getGenerator(light) as ShadowGenerator) : this.#getBulkGenerator();
    });
  }
}

function getCameras(scene: Scene): Camera[] {
  const { activeCameras, activeCamera, frameGraph } = scene;
  if (frameGraph) return getGraphCameras(scene);
  return activeCameras?.length ? activeCameras : activeCamera ? [activeCamera] : [];
}

function getCameraView(camera: Camera): ClusterView {
  const engine = camera.getEngine();
  const { width, height } = camera.viewport;
  return {
    view: [...camera.getViewMatrix().m],
    projection: [...camera.getProjectionMatrix().m],
    width: width * engine.getRenderWidth(true),
    height: height * engine.getRenderHeight(true),
  };
}

import {
  ArrayCamera,
  type Camera,
  DepthTexture,
  FloatType,
  type LightsNode,
  type Material,
  Mesh,
  type NodeMaterial,
  type Object3D,
  PerspectiveCamera,
  type Renderer,
  RendererUtils,
  RenderTarget,
  Scene,
  StandardDrawingPipeline,
} from 'three/webgpu';
import { runWithProperties } from '../../common/patch.js';
import { getViewport } from '../../effects/shadows/tiles.js';
import type { ShadowPass } from '../../engine/casters/shadow-pass.js';
import { type ClippingContext, drawInPass, markProjectionReversed, preserveDepth } from '../base/caster-pass.js';
import { removeFromStats, wrapTexture } from '../base/resources.js';
import { createCasterMaterial, createDepthNodeMaterial, getNonOverrideProperties } from './caster-materials.js';
import {
  type AnyMaterial,
  forEachMaterial,
  getClippingGroups,
  getMaterials,
  getSlopeBias,
  hasHooks,
  needsPerFaceCamera,
} from './caster-properties.js';
import { configurePerFaceCamera, configureSubCamera, createSubCamera } from './face-cameras.js';

type ShadowHookArguments = Parameters<Object3D['onBeforeShadow']>;

/**
 * Caster shaders are compiled for a fixed sub-camera count. 256 matrices take 16 KiB, the smallest
 * `maxUniformBufferBindingSize` of any device, and 1024 take 64 KiB.
 */
const DEFAULT_CAMERA_COUNT = 256;
const MAX_CAMERA_COUNT = 1024;

/** The arguments of `renderer.renderObject` that all casters of one render share. */
interface DrawContext {
  scene: Scene;
  camera: Camera;
  lightsNode: LightsNode;
  clipping: ClippingContext;
}

/** Skips computing the camera frusta, because the `ShadowPass` has already culled its casters. */
class UnculledPipeline extends StandardDrawingPipeline {
  override begin(): void {}
}

/**
 * Draws a `ShadowPass`. If the pass has `engineCasters`, it renders a scene that contains only a trigger mesh, whose
 * render callback issues all the draws. Each face is a sub-camera of an `ArrayCamera`, so three.js prepares a caster
 * once and repeats only its draw call. A caster that `needsPerFaceCamera` takes one render per face, as in three.js.
 */
export class ShadowDrawer {
  readonly #renderer: Renderer;
  readonly #root = new Scene().add(Object.assign(new Mesh(), { frustumCulled: false }));
  readonly #pipeline = new UnculledPipeline();
  readonly #camera = Object.assign(markProjectionReversed(new ArrayCamera([])), { perCameraFrustumCulled: false });
  readonly #perFaceCamera = Object.assign(new PerspectiveCamera(), { matrixWorldAutoUpdate: false });
  /** The casters' override materials, keyed by slope bias. */
  readonly #materials = new Map<number, NodeMaterial>();
  readonly #depthNodeMaterial: NodeMaterial;
  #target: { atlas: GPUTexture; target: RenderTarget } | undefined;

  constructor(renderer: Renderer) {
    this.#renderer = renderer;
    this.#depthNodeMaterial = createDepthNodeMaterial(renderer);
  }

  draw(pass: ShadowPass<Mesh>, scene: Scene, { limits }: GPUDevice): void {
    if (pass.engineCasters.size === 0) {
      pass.submit();
      return;
    }
    const renderer = this.#renderer;
    const target = this.#getAtlasTarget(pass.atlas);
    const savedState = RendererUtils.resetRendererState(renderer, {} as never);
    const { overrideMaterial } = scene;
    // With `reversedDepthBuffer`, `getClearDepth` returns 1 minus the value that was set.
    const flipIfReversed = (depth: number): number => (renderer.reversedDepthBuffer ? 1 - depth : depth);
    const clearDepth = flipIfReversed(renderer.getClearDepth());
    try {
      // A post-processing pass may have set `renderer.opaque` to false, which would skip the trigger mesh.
      runWithProperties(renderer, { drawingPipeline: this.#pipeline, sortObjects: false, opaque: true }, () => {
        renderer.setRenderTarget(target);
        renderer.setClearDepth(flipIfReversed(0));
        this.#root.overrideMaterial = this.#getCasterMaterial(0);
        this.#renderShared(pass, scene, limits);
        this.#renderPerFace(pass, scene, target);
      });
    } catch (error) {
      // An application hook threw, so the pass will not be submitted.
      for (const face of pass.plan.faces) face.isRendered = false;
      for (const { layers } of this.#camera.cameras) layers.disableAll();
      throw error;
    } finally {
      removeFromStats(renderer, target.depthTexture as DepthTexture);
      target.viewport.set(0, 0, target.width, target.height);
      scene.overrideMaterial = overrideMaterial;
      renderer.setClearDepth(clearDepth);
      RendererUtils.restoreRendererState(renderer, savedState);
    }
  }

  /** Call it before the atlas is destroyed. */
  freeTarget(): void {
    this.#target?.target.dispose();
    this.#target = undefined;
  }

  destroy(): void {
    this.freeTarget();
    for (const material of [...this.#materials.values(), this.#depthNodeMaterial]) material.dispose();
  }

  /** Renders `#root`, and calls `draw` in place of drawing the trigger mesh. */
  #render(scene: Scene, camera: Camera, draw: (drawContext: DrawContext) => void): void {
    this.#renderer.setRenderObjectFunction((...triggerArguments) =>
      draw({ scene, camera, lightsNode: triggerArguments[6], clipping: triggerArguments[7] as never }),
    );
    this.#renderer.render(this.#root, camera);
  }

  /** Clears the faces, and draws the batched casters and the casters that can share the `ArrayCamera`. */
  #renderShared(pass: ShadowPass<Mesh>, scene: Scene, limits: GPUSupportedLimits): void {
    const faces = [...new Set([...pass.engineCasters.values()].flat())];
    const { cameras } = this.#camera;
    const maxCameraCount = Math.min(limits.maxUniformBufferBindingSize / 64, MAX_CAMERA_COUNT);
    while (cameras.length < (faces.length > DEFAULT_CAMERA_COUNT ? maxCameraCount : DEFAULT_CAMERA_COUNT))
      cameras.push(createSubCamera());
    for (let first = 0; first < faces.length; first += cameras.length) {
      const camerasByFace = new Map(
        faces.slice(first, first + cameras.length).map((face, i) => [face, configureSubCamera(cameras[i], face)]),
      );
      this.#renderer.autoClear = first === 0 && pass.plan.clearsAtlas;
      this.#render(scene, this.#camera, (drawContext) => {
        if (first === 0) drawInPass(this.#renderer, (encoder) => pass.drawBatchedCasters(encoder));
        for (const [mesh, meshFaces] of pass.engineCasters) {
          const meshCameras = meshFaces.map((face) => camerasByFace.get(face)).filter((camera) => !!camera);
          if (meshCameras.length > 0) this.#drawShared(mesh, meshCameras, drawContext);
        }
      });
    }
  }

  #renderPerFace(pass: ShadowPass<Mesh>, scene: Scene, target: RenderTarget): void {
    const pairs = [...pass.engineCasters].flatMap(([mesh, faces]) =>
      getMaterials(mesh).some(needsPerFaceCamera) ? faces.map((face) => ({ mesh, face })) : [],
    );
    this.#renderer.autoClear = false;
    for (const [face, casters] of Map.groupBy(pairs, ({ face }) => face)) {
      const { x, y, width, height } = getViewport(face);
      target.viewport.set(x, y, width, height);
      this.#render(scene, configurePerFaceCamera(this.#perFaceCamera, face), (drawContext) => {
        for (const { mesh } of casters) this.#drawMaterials(mesh, this.#perFaceCamera, drawContext, null);
      });
    }
  }

  /** Draws `mesh` for `cameras` only: three.js draws an object for the sub-cameras that share a layer with it. */
  #drawShared(mesh: Mesh, cameras: Camera[], drawContext: DrawContext): void {
    const drawForCameras = (enabledCameras: Camera[], passId: string | null): void => {
      for (const { layers } of enabledCameras) layers.enableAll();
      this.#drawMaterials(mesh, enabledCameras[0], drawContext, passId);
      for (const { layers } of enabledCameras) layers.disableAll();
    };
    if (!hasHooks(mesh)) {
      drawForCameras(cameras, null);
      return;
    }
    // A hook may modify `mesh` for each face. A distinct `passId` gives each face's draw separate uniforms.
    for (const [index, camera] of cameras.entries()) {
      for (const hookCamera of [camera, this.#camera]) {
        hookCamera.matrixWorld
          .copy(camera.matrixWorld)
          .decompose(hookCamera.position, hookCamera.quaternion, hookCamera.scale);
      }
      drawForCameras([camera], `shadow ${index}`);
    }
  }

  /** Draws the materials of `mesh` that use `drawContext.camera`. The shadow hooks receive `shadowCamera`. */
  #drawMaterials(mesh: Mesh, shadowCamera: Camera, drawContext: DrawContext, passId: string | null): void {
    const renderer = this.#renderer;
    const { scene, camera, lightsNode } = drawContext;
    const { geometry } = mesh;
    const clipping = getClippingGroups(mesh).reduce(
      (outerContext, group) => outerContext.getGroupContext(group),
      drawContext.clipping,
    );
    const isPerFaceCamera = camera === this.#perFaceCamera;
    forEachMaterial(mesh, (material, group) => {
      if (needsPerFaceCamera(material as AnyMaterial) !== isPerFaceCamera) return;
      const overrideMaterial = isPerFaceCamera
        ? this.#depthNodeMaterial
        : this.#getCasterMaterial(getSlopeBias(renderer, material));
      scene.overrideMaterial = overrideMaterial;
      // The arguments that three.js's shadow pass passes at run time, which differ from its type declarations.
      const hookArguments = [
        renderer,
        mesh,
        shadowCamera,
        shadowCamera,
        geometry,
        overrideMaterial,
        group,
      ] as unknown as ShadowHookArguments;
      const draw = (): void =>
        renderer.renderObject(
          mesh,
          scene,
          camera,
          geometry,
          material,
          group as never,
          lightsNode,
          clipping as never,
          passId,
        );
      mesh.onBeforeShadow(...hookArguments);
      if (material.allowOverride) draw();
      else runWithProperties(material, getNonOverrideProperties(renderer), draw);
      mesh.onAfterShadow(...hookArguments);
    });
  }

  /** Returns a depth-only render target whose depth attachment is `atlas`. */
  #getAtlasTarget(atlas: GPUTexture): RenderTarget {
    if (this.#target?.atlas === atlas) return this.#target.target;
    this.freeTarget();
    const depthTexture = new DepthTexture(atlas.width, atlas.height, FloatType);
    wrapTexture(this.#renderer, depthTexture, atlas);
    const target = new RenderTarget(atlas.width, atlas.height, { depthTexture, count: 0 });
    preserveDepth(this.#renderer, target);
    this.#target = { atlas, target };
    return target;
  }

  #getCasterMaterial(slopeBias: number): Material {
    if (!this.#materials.has(slopeBias))
      this.#materials.set(slopeBias, createCasterMaterial(this.#renderer, slopeBias));
    return this.#materials.get(slopeBias) as Material;
  }
}

import { max, nodeObject, passTexture, vec4 } from 'three/tsl';
import {
  type Camera,
  HalfFloatType,
  Node,
  type NodeBuilder,
  type NodeFrame,
  NodeUpdateType,
  type PassNode,
  type PerspectiveCamera,
  type Renderer,
  RenderTarget,
  type Scene,
  type TextureNode,
} from 'three/webgpu';
import { throwInvalidArgument } from '../../common/errors.js';
import { createNameValidator } from '../../common/name-validator.js';
import { ENGINE_FOG_OPTIONS, EngineFog, type EngineFogOptions } from '../../fog/engine-fog.js';
import { createLightCode } from '../../fog/passes.js';
import { defineFogSettings, type FogSettings } from '../../fog/settings.js';
import { DEFAULT_FOG_HOST } from '../../fog/shading.js';
import { submitCommands } from '../../gpu/device.js';
import type { LightClusters } from '../../lights/light-clusters.js';
import { getGpuTexture } from '../base/resources.js';
import { getSubCameras } from '../base/views.js';
import { ClusteredLighting } from '../lighting.js';
import type { ThreeLights } from '../scene-lights.js';
import { readSun, sumAmbientLights } from './environment.js';

export type FogNodeOptions = EngineFogOptions;

/** The color of a scene pass, with fog. */
export type FogNode = Node<'vec4'> &
  FogSettings & {
    /** The fog alone: its radiance in RGB, and its transmittance in alpha. */
    getTextureNode(): TextureNode;
  };

const CALL = 'createFogNode';
const checkOptionNames = createNameValidator(ENGINE_FOG_OPTIONS);

class VolumetricFogNode extends Node {
  readonly #scenePass: PassNode;
  readonly #fog: EngineFog;
  readonly #target = new RenderTarget(1, 1, { type: HalfFloatType, depthBuffer: false });
  readonly #textureNode = passTexture(this as never, this.#target.texture);

  constructor(scenePass: PassNode, options: FogNodeOptions) {
    super('vec4');
    defineFogSettings(CALL, this as never, options);
    this.updateBeforeType = NodeUpdateType.FRAME;
    this.#scenePass = scenePass;
    this.#fog = new EngineFog(CALL, this as never, options, DEFAULT_FOG_HOST, (variant, { clusters, effects }) =>
      createLightCode(variant, clusters, effects),
    );
  }

  getTextureNode(): TextureNode {
    return this.#textureNode;
  }

  override setup({ renderer }: NodeBuilder): Node {
    // three.js only logs an error that a build throws, so `updateBefore` reports a missing lighting.
    if (this.#findLighting(renderer) && 'isWebGPUBackend' in renderer.backend) this.#getSceneLights(renderer);
    const [color, fog] = [this.#scenePass.getTextureNode(), this.#textureNode];
    // three.js premultiplies its output, so fog in front of the default, transparent background needs an alpha: its
    // opacity, and at least its radiance, which a premultiplied color cannot exceed.
    const opacity = color.a.oneMinus().mul(fog.a).oneMinus();
    return vec4(color.rgb.mul(fog.a).add(fog.rgb), max(opacity, fog.r, fog.g, fog.b).min(1));
  }

  override updateBefore(frame: NodeFrame): undefined {
    const renderer = frame.renderer as Renderer;
    const { scene, renderTarget } = this.#scenePass;
    const camera = this.#scenePass.camera as PerspectiveCamera;
    const sceneLights = this.#getSceneLights(renderer);
    // This does nothing if the pass has been rendered in this frame.
    frame.updateBeforeNode(this.#scenePass);
    const lighting = this.#findLighting(renderer) as ClusteredLighting;
    lighting.cullForReader(renderer, scene as Scene, camera, true);
    const depthTexture = renderTarget.depthTexture && getGpuTexture(renderer, renderTarget.depthTexture);
    if (!depthTexture) throwInvalidArgument(CALL, 'scenePass', this.#scenePass, 'expected a pass with a depth buffer');
    if (getSubCameras(camera).length > 0 || depthTexture.depthOrArrayLayers > 1 || renderer.xr.isPresenting)
      throwInvalidArgument(CALL, 'camera', camera, 'expected a single view, not an ArrayCamera or an XR session');
    const { width, height } = depthTexture;
    this.#target.setSize(width, height);
    renderer.initRenderTarget(this.#target);

    const builtinLights = lighting.getUnclusteredLights(scene as Scene).map(({ light }) => light);
    const isLogarithmic = renderer.logarithmicDepthBuffer && camera.isPerspectiveCamera;
    submitCommands(sceneLights.set.device, (encoder) =>
      this.#fog.encode(encoder, {
        clusters: lighting.getClusters(scene as Scene) as LightClusters,
        view: { view: camera.matrixWorldInverse.elements, projection: camera.projectionMatrix.elements, width, height },
        effects: sceneLights.effects.isAllocated ? sceneLights.effects.core : undefined,
        depthTexture,
        output: getGpuTexture(renderer, this.#target.texture) as GPUTexture,
        isDepthReversed: renderer.reversedDepthBuffer,
        isFlipped: false,
        logarithmicRange: isLogarithmic ? [camera.near, camera.far] : undefined,
        sun: readSun(renderer, builtinLights),
        ambient: sumAmbientLights(builtinLights),
      }),
    );
  }

  override dispose(): void {
    this.#fog.free();
    this.#target.dispose();
    super.dispose();
  }

  #findLighting(renderer: Renderer): ClusteredLighting | undefined {
    const lighting = Reflect.get(this.#scenePass, 'lighting') ?? renderer.lighting;
    return lighting instanceof ClusteredLighting ? lighting : undefined;
  }

  #getSceneLights(renderer: Renderer): ThreeLights {
    const lighting =
      this.#findLighting(renderer) ??
      throwInvalidArgument(CALL, 'renderer.lighting', renderer.lighting, "expected this package's ClusteredLighting");
    const sceneLights = lighting.getSceneLights(renderer, this.#scenePass.scene as Scene, CALL);
    sceneLights.readsFogIntensity = true;
    return sceneLights;
  }
}

/** Returns the color of `scenePass`, with the fog of its scene's lights. `camera` is the pass's. */
export function createFogNode(scenePass: PassNode, camera: Camera, options: FogNodeOptions = {}): FogNode {
  if (!scenePass?.isPassNode)
    throwInvalidArgument(CALL, 'scenePass', scenePass, 'expected the result of pass(scene, camera)');
  if (camera !== scenePass.camera) throwInvalidArgument(CALL, 'camera', camera, 'expected the camera of scenePass');
  checkOptionNames(CALL, 'options', options);
  return nodeObject(new VolumetricFogNode(scenePass, options)) as never;
}

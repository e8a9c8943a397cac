/** three.js's private API for drawing its shadow casters into the atlas. */
import { getCurrentStack, pointShadow, setCurrentStack, shadow } from 'three/tsl';
import {
  type BatchedMesh,
  type BufferGeometry,
  type Camera,
  type ClippingGroup,
  Mesh,
  type PointLight,
  type Renderer,
  type RenderTarget,
  type Scene,
  type SpotLight,
  type Texture,
  WebGPUCoordinateSystem,
  WGSLNodeBuilder,
} from 'three/webgpu';
import type { GeometryBuffers } from '../../engine/casters/draw-range.js';
import { getFrameId, getInternals, getRenderContext } from './internals.js';

/** The clipping planes that apply to an object. */
export interface ClippingContext {
  getGroupContext(group: ClippingGroup): ClippingContext;
}

/** `AttributeType.VERTEX` and `AttributeType.INDEX`, which three.js does not export. */
const [VERTEX, INDEX] = [1, 2];

/** Marks the depth of `target` as initialized. Otherwise three.js would clear all of it on first use. */
export function preserveDepth(renderer: Renderer, target: RenderTarget): void {
  getInternals(renderer)._textures.get(target).depthInitialized = true;
}

/**
 * Marks `material` as a shadow pass override, so three.js copies each caster's alpha test, nodes and shadow side to it.
 * The default `setupDepth` writes no fragment depth.
 */
export function markAsShadowPass<Material extends object>(material: Material, setupDepth = (): void => {}): Material {
  return Object.assign(material, { isShadowPassMaterial: true, setupDepth });
}

/**
 * Marks the projection of `camera` as reversed, so that three.js neither overwrites it nor misreads it when culling.
 */
export function markProjectionReversed<CameraType extends Camera>(camera: CameraType): CameraType {
  return Object.assign(camera, {
    _reversedDepth: true,
    coordinateSystem: WebGPUCoordinateSystem,
    matrixWorldAutoUpdate: false,
    updateProjectionMatrix() {},
  });
}

/** Calls `draw` with the current render's pass encoder, then resets three.js's cached state for that pass. */
export function drawInPass(renderer: Renderer, draw: (pass: GPURenderPassEncoder) => void): void {
  const { backend } = getInternals(renderer);
  const data = backend.get(getRenderContext(renderer));
  draw(data.currentPass as GPURenderPassEncoder);
  backend._resetRenderContextData(data);
}

/** Uploads the positions and indices of `geometry` through three.js, as a draw would, and returns their buffers. */
export function uploadPositions(renderer: Renderer, geometry: BufferGeometry): GeometryBuffers {
  const { backend, _geometries } = getInternals(renderer);
  const {
    index,
    attributes: { position },
  } = geometry;
  // `initGeometry` registers the listener that frees the buffers when the geometry is disposed.
  if (!_geometries.has(geometry)) _geometries.initGeometry(geometry);
  _geometries.updateAttribute(position, VERTEX);
  if (index) _geometries.updateAttribute(index, INDEX);
  const [{ arrayStride, attributes }] = backend.attributeUtils.getVertexBufferLayout({
    getAttributes: () => [position],
  });
  const [{ offset, format }] = attributes as GPUVertexAttribute[];
  return {
    streams: [
      { buffer: backend.get(backend.getBufferAttribute(position)).buffer as GPUBuffer, arrayStride, offset, format },
    ],
    indices: index ? backend.get(index).buffer : undefined,
    indexFormat: index?.array instanceof Uint16Array ? 'uint16' : 'uint32',
  };
}

/** The instances of `batch`, including deleted ones, and their matrices at 16 floats each. */
export function getBatchInstances(batch: BatchedMesh): {
  infos: { active: boolean; visible: boolean; geometryIndex: number }[];
  matrices: Float32Array;
} {
  const { _instanceInfo, _matricesTexture } = batch as never as {
    _instanceInfo: [];
    _matricesTexture: { image: { data: Float32Array } };
  };
  return { infos: _instanceInfo, matrices: _matricesTexture.image.data };
}

/** The texture that holds the RGBA colors of the instances of `batch`. */
export function getBatchColors(batch: BatchedMesh): Texture | null {
  return (batch as unknown as { _colorsTexture: Texture | null })._colorsTexture;
}

/**
 * Allocates three.js's built-in `shadow.map` for `light`. Returns a function that redraws it under three.js's rules.
 */
export function createBuiltinShadowMap(
  renderer: Renderer,
  light: PointLight | SpotLight,
  viewCamera: Camera,
): (scene: Scene, camera: Camera) => void {
  const node = ('isSpotLight' in light ? shadow(light) : pointShadow(light)) as unknown as {
    setupShadow(builder: object): void;
    updateBefore(frame: object): void;
  };
  // A shader build may be in progress, and the nodes that `action` creates must not be added to its TSL stack.
  const runWithoutStack = (action: () => void): void => {
    const stack = getCurrentStack();
    setCurrentStack(null);
    action();
    setCurrentStack(stack);
  };
  runWithoutStack(() =>
    node.setupShadow(Object.assign(new WGSLNodeBuilder(new Mesh(), renderer), { camera: viewCamera })),
  );
  return (scene, camera) =>
    runWithoutStack(() => node.updateBefore({ renderer, scene, camera, frameId: getFrameId(renderer) }));
}

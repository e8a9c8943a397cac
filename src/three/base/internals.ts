/** The private state of three.js's renderer. docs/engine-hooks.md lists the private names used in this directory. */
import type {
  BufferAttribute,
  BufferGeometry,
  InterleavedBufferAttribute,
  Renderer,
  RenderTarget,
  Texture,
} from 'three/webgpu';

export interface BindGroup {
  bindings: { attribute?: BufferAttribute; isSampledTexture?: boolean; texture?: Texture | null }[];
}

type Attribute = BufferAttribute | InterleavedBufferAttribute;

interface PrivateRenderer {
  backend: {
    isWebGPUBackend?: boolean;
    device: GPUDevice | null;
    textureUtils?: object;
    bindingUtils?: object;
    attributeUtils: { getVertexBufferLayout(owner: { getAttributes(): Attribute[] }): GPUVertexBufferLayout[] };
    get(object: object): {
      buffer?: GPUBuffer;
      texture?: GPUTexture;
      group?: GPUBindGroup;
      textureGPU?: WebGLTexture;
      currentPass?: GPURenderPassEncoder;
    };
    copyTextureToTexture?: unknown;
    copyFramebufferToTexture?: unknown;
    getBufferAttribute(attribute: Attribute): object;
    _resetRenderContextData(data: object): void;
    finishRender: unknown;
    updateBindings(group: BindGroup, groups: BindGroup[], cacheKey: string, version: number): void;
  };
  info: Record<'destroyAttribute' | 'destroyTexture', (resource: object) => void>;
  _currentRenderContext: object | null;
  _precompilationState: object | null;
  _pipelines: { getForRender: unknown };
  _geometries: {
    has(geometry: BufferGeometry): boolean;
    initGeometry(geometry: BufferGeometry): void;
    updateAttribute(attribute: Attribute, attributeType: number): void;
  };
  _bindings: { _sharedBindGroups: WeakMap<object, Map<string, BindGroup>> };
  _textures: { get(owner: Texture | RenderTarget): { bindGroups?: Set<BindGroup>; depthInitialized?: boolean } };
  _renderBundles: unknown;
  _renderLists: { get: unknown };
}

export const getInternals = (renderer: Renderer): PrivateRenderer => renderer as unknown as PrivateRenderer;

/**
 * The frame id that three.js uses to update nodes once per frame. It equals `info.frame` only in the animation loop.
 */
export function getFrameId(renderer: Renderer): number {
  return (renderer.inspector.nodeFrame as { frameId: number }).frameId;
}

/** Identifies the current render's target and nesting depth. Shared bind groups and bundles are cached per context. */
export function getRenderContext(renderer: Renderer): object {
  return getInternals(renderer)._currentRenderContext ?? renderer;
}

/** Whether `compileAsync` is building a material, in which case nothing is drawn. */
export function isCompiling(renderer: Renderer): boolean {
  return !!getInternals(renderer)._precompilationState;
}

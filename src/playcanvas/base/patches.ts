/** The patches of PlayCanvas's renderer. */
import type { AppBase, Camera, RenderTarget } from 'playcanvas';
import { combineRestores, interceptCalls, type Restore } from '../../common/patch.js';
import { getRenderer } from './internals.js';

export interface ForwardHooks {
  /** Replaces the engine's binning, which runs once per frame before any camera's pass. */
  assignClusters(): void;
  /** Runs before a layer's draws. Returns whether their shaders get `define`. */
  beforeDraws(camera: Camera, target: RenderTarget | null): boolean;
  /** Runs after each layer, even one that draws nothing. */
  afterLayer(): void;
  define: string;
  /** The storage buffers that `beforeDraws` binds. */
  bufferNames: string[];
}

interface MeshFormat {
  empty: boolean;
  textureFormats: unknown[];
  storageTextureFormats: unknown[];
  storageBufferFormats: { name: string }[];
}

/** Distinguishes the shader variants that have a define. Any value with some bits set would do. */
const HASH_SALT = 0x2545f491;

export function patchRenderer(app: AppBase, hooks: ForwardHooks): Restore {
  const renderer = getRenderer(app);
  const allocator = renderer.worldClustersAllocator;
  // With no steps, `upload` frees the engine's grids.
  allocator.reset();
  allocator.upload(app.scene.lighting);
  let isDefined = false;
  /** The format of the mesh bind group that is bound, if every mesh with that format has the same resources. */
  let sharedFormat: MeshFormat | undefined;

  // A camera's defines are part of the key of every shader variant and cached program, so nothing needs invalidating.
  const patchedParameters = new WeakSet<object>();
  const addDefine = (parameters: object): void => {
    if (patchedParameters.has(parameters)) return;
    patchedParameters.add(parameters);
    const overrideGetter = <Value>(name: string, modify: (value: Value) => Value): void => {
      const original = Object.getOwnPropertyDescriptor(parameters, name)?.get;
      const get = (): Value => {
        const value = original ? original() : Reflect.get(Object.getPrototypeOf(parameters), name, parameters);
        return isDefined ? modify(value) : value;
      };
      Object.defineProperty(parameters, name, { configurable: true, get });
    };
    overrideGetter<number>('hash', (hash) => hash ^ HASH_SALT ^ hooks.define.length);
    overrideGetter<Map<string, string>>('defines', (defines) => new Map(defines).set(hooks.define, ''));
  };

  const hasOnlyOurBuffers = ({ textureFormats, storageTextureFormats, storageBufferFormats }: MeshFormat): boolean =>
    textureFormats.length + storageTextureFormats.length === 0 &&
    storageBufferFormats.length > 0 &&
    storageBufferFormats.every(({ name }) => hooks.bufferNames.includes(name));

  return combineRestores(
    interceptCalls(allocator, 'upload', hooks.assignClusters),
    interceptCalls(renderer, 'renderForwardLayer', (callOriginal) => {
      callOriginal();
      hooks.afterLayer();
    }),
    interceptCalls(renderer, 'renderForward', (callOriginal, camera: Camera, target: RenderTarget | null) => {
      isDefined = hooks.beforeDraws(camera, target);
      if (isDefined) addDefine(camera.shaderParams);
      try {
        callOriginal();
      } finally {
        isDefined = false;
        sharedFormat = undefined;
      }
    }),
    // The engine puts storage buffers in each mesh's own bind group. Consecutive meshes can keep the first one's, and
    // skip binding as if their groups were empty.
    interceptCalls(
      renderer,
      'setupMeshUniformBuffers',
      (callOriginal, instance: { shader: { meshBindGroupFormat: MeshFormat } }) => {
        const format = instance.shader.meshBindGroupFormat;
        if (format !== sharedFormat) {
          sharedFormat = isDefined && hasOnlyOurBuffers(format) ? format : undefined;
          return callOriginal();
        }
        format.empty = renderer._emptyMeshBindGroupBound = true;
        callOriginal();
        format.empty = renderer._emptyMeshBindGroupBound = false;
      },
    ),
  );
}

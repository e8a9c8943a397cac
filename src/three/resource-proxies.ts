import { type Renderer, StorageBufferAttribute } from 'three/webgpu';
import { getRenderContext } from './base/internals.js';
import { rebindAttribute, removeFromStats, wrapBuffer, wrapTexture } from './base/resources.js';
import type { ShaderNodes } from './shader-nodes.js';

/** What a shader binds. An absent resource leaves its proxy as it is. */
export interface ShaderResources {
  /** The record, index, effect table and light list buffers. */
  buffers: (GPUBuffer | undefined)[];
  /** The cookie atlas and the shadow atlas. */
  textures: (GPUTexture | undefined)[];
}

/** Points the buffer and texture nodes of a `ShaderNodes` at the library's current resources. */
export class ResourceProxies {
  /** Incremented when a proxy is given another buffer or texture. */
  version = 0;
  readonly #renderer: Renderer;
  readonly #nodes: ShaderNodes;
  #wrapped: ShaderResources = { buffers: [], textures: [] };
  /** The render contexts whose shared bind groups hold `#wrapped`. */
  #updatedContexts = new WeakSet<object>();

  constructor(renderer: Renderer, nodes: ShaderNodes) {
    this.#renderer = renderer;
    this.#nodes = nodes;
  }

  wrap(resources: ShaderResources): void {
    const { buffers, textures } = resources;
    const isWrapped =
      buffers.every((buffer, index) => buffer === this.#wrapped.buffers[index]) &&
      textures.every((texture, index) => texture === this.#wrapped.textures[index]);
    if (isWrapped) return;
    this.#wrapped = resources;
    this.version++;
    this.#updatedContexts = new WeakSet();
    for (const [index, buffer] of buffers.entries()) {
      const node = this.#nodes.buffers[index];
      // three.js rebuilds an object's or a compute node's own bind group when it finds a new attribute.
      if (!this.#nodes.isShared) node.value = new StorageBufferAttribute(new Uint32Array(4), node.value.itemSize);
      if (buffer) wrapBuffer(this.#renderer, node.value, buffer);
    }
    for (const [index, texture] of textures.entries())
      if (texture) wrapTexture(this.#renderer, this.#nodes.textures[index], texture);
  }

  /** Updates the bind groups that the objects of the current render share. Call it after `wrap`. */
  updateSharedGroups(): void {
    const context = getRenderContext(this.#renderer);
    if (this.#updatedContexts.has(context)) return;
    rebindAttribute(this.#renderer, this.#nodes.buffers[0].value);
    this.#updatedContexts.add(context);
  }

  removeFromStats(): void {
    for (const { value } of this.#nodes.buffers) removeFromStats(this.#renderer, value);
    for (const texture of this.#nodes.textures) removeFromStats(this.#renderer, texture);
  }
}

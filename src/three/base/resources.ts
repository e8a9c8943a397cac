/** Access to the GPU resources of three.js's objects, and proxies through which three.js binds the library's. */
import type { BufferAttribute, Renderer, Texture } from 'three/webgpu';
import { type BindGroup, getInternals, getRenderContext } from './internals.js';

/** The `GPUTexture` of `texture`, if three.js has created it yet. */
export function getGpuTexture(renderer: Renderer, texture: Texture): GPUTexture | undefined {
  return getInternals(renderer).backend.get(texture).texture;
}

/** The GPU buffer of an attribute or an interleaved buffer, if three.js has created it yet. */
export function getGpuBuffer(renderer: Renderer, data: object): GPUBuffer | undefined {
  return getInternals(renderer).backend.get(data).buffer;
}

/** Makes `attribute` a proxy for `buffer`. three.js allocates no buffer for an attribute that already has one. */
export function wrapBuffer(renderer: Renderer, attribute: BufferAttribute, buffer: GPUBuffer): void {
  getInternals(renderer).backend.get(attribute).buffer = buffer;
}

/** Makes `texture` a proxy for `sourceTexture`, which three.js then neither allocates nor destroys. */
export function wrapTexture(renderer: Renderer, texture: Texture, sourceTexture: GPUTexture): void {
  Object.assign(texture, { isExternalTexture: true, sourceTexture });
  const { backend, _textures } = getInternals(renderer);
  const data = Object.assign(backend.get(texture), { texture: sourceTexture, format: sourceTexture.format });
  // three.js caches views by size, so it would reuse the views of the previously wrapped texture.
  for (const key of Object.keys(data)) if (key.startsWith('view-')) Reflect.deleteProperty(data, key);
  for (const group of _textures.get(texture).bindGroups ?? []) rebuildBindGroup(renderer, group);
}

/** On the WebGL fallback, makes the `ExternalTexture` `proxy` refer to `texture`, which must already be uploaded. */
export function wrapGlTexture(renderer: Renderer, proxy: Texture, texture: Texture): void {
  const { backend, _textures } = getInternals(renderer);
  const { textureGPU } = backend.get(texture);
  Object.assign(proxy, { sourceTexture: textureGPU });
  Object.assign(backend.get(proxy), { textureGPU });
  for (const group of _textures.get(proxy).bindGroups ?? []) backend.updateBindings(group, [group], '', 0);
}

/**
 * Removes `proxy` from `renderer.info`, which would keep a record of it until it is disposed. A record references
 * the scene that was being rendered, and so keeps all of that scene's memory alive.
 */
export function removeFromStats(renderer: Renderer, proxy: BufferAttribute | Texture): void {
  getInternals(renderer).info['isTexture' in proxy ? 'destroyTexture' : 'destroyAttribute'](proxy);
}

/**
 * Rebuilds the current render's shared bind groups that contain `attribute`, after `wrapBuffer` gave it another buffer.
 * three.js itself would detect that only for objects that changed too.
 */
export function rebindAttribute(renderer: Renderer, attribute: BufferAttribute): void {
  const groups = getInternals(renderer)._bindings._sharedBindGroups.get(getRenderContext(renderer));
  for (const group of groups?.values() ?? []) {
    if (group.bindings.some((binding) => binding.attribute === attribute)) rebuildBindGroup(renderer, group);
  }
}

function rebuildBindGroup(renderer: Renderer, group: BindGroup): void {
  const { backend } = getInternals(renderer);
  // `groups` caches earlier bind groups, which reference the resources that were wrapped before.
  const isBuilt = Object.assign(backend.get(group), { groups: undefined }).group;
  // three.js itself rebuilds a group with a disposed texture, such as a resized target's, before it uses the group.
  const hasDisposedTexture = group.bindings.some(
    ({ isSampledTexture, texture }) => isSampledTexture && !(texture && backend.get(texture).texture),
  );
  if (isBuilt && !hasDisposedTexture) backend.updateBindings(group, [group], '', 0);
}

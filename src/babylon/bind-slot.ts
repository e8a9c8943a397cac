/** Binds what the shader code of a container's slot reads, for the draw that is being prepared. */
import type { AbstractEngine } from '@babylonjs/core/Engines/abstractEngine.js';
import type { Light } from '@babylonjs/core/Lights/light.js';
import type { SubMesh } from '@babylonjs/core/Meshes/subMesh.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { EFFECT_FEATURES } from '../engine/features.js';
import { getLtcTextures } from './base/internals.js';
import { FEATURES } from './base/layout.js';
import { bindAtlas, bindStorageBuffer, bindUniformBuffer } from './base/resources.js';
import { DEFAULT_RECEIVER } from './receivers.js';
import type { BabylonLights } from './scene-lights.js';
import type { Library, Slot } from './shading/slot-code.js';

/** `slot` is undefined for a shader with no code for light `index`, which may still declare the light's uniform. */
export function bindSlot(
  scene: Scene,
  lights: BabylonLights,
  index: number,
  slot: Slot | undefined,
  subMesh: SubMesh | undefined,
): void {
  const engine = scene.getEngine();
  // Culling comes first, because it updates the receivers.
  const viewBuffers = slot && lights.views.cull();
  const uniform = slot && subMesh && getReceiverUniform(lights, slot, subMesh);
  bindUniformBuffer(engine, `Light${index}`, uniform ?? lights.receivers.defaultUniform);
  if (!slot || !viewBuffers) return;
  bindLibrary(engine, lights, slot, viewBuffers);
  if (slot.features & FEATURES.rects) {
    for (const [name, texture] of Object.entries(getLtcTextures(scene))) engine.setTexture(0, null, texture, name);
  }
}

/** Binds the resources of `library` for the draw that is being prepared. */
export function bindLibrary(
  engine: AbstractEngine,
  lights: BabylonLights,
  library: Library,
  viewBuffers: GPUBuffer[],
): void {
  forEachBinding(lights, library, viewBuffers, {
    bindBuffer: (name, buffer) => bindStorageBuffer(engine, name, buffer),
    bindTexture: (name, texture) => bindAtlas(engine, name, texture),
  });
}

/** Calls `bindBuffer` or `bindTexture` for each resource that `library` declares. */
export function forEachBinding(
  lights: BabylonLights,
  { names, features }: Library,
  viewBuffers: GPUBuffer[],
  {
    bindBuffer,
    bindTexture,
  }: { bindBuffer(name: string, buffer: GPUBuffer): void; bindTexture(name: string, texture: GPUTexture): void },
): void {
  bindBuffer(names.records, viewBuffers[0]);
  bindBuffer(names.indices, viewBuffers[1]);
  if (features & FEATURES.masks) bindBuffer(names.lists, lights.receivers.lists.buffer);
  if (!(features & EFFECT_FEATURES)) return;
  const { cookies, tables, shadows } = lights.effects.core;
  if (features & (FEATURES.profiles | FEATURES.shadows)) bindBuffer(names.tables, tables.buffer);
  if (features & FEATURES.cookies) bindTexture(names.cookies, cookies.texture);
  if (features & FEATURES.shadows) bindTexture(names.shadows, shadows.texture);
  if (features & FEATURES.depths) bindTexture(names.depths, shadows.texture);
}

/** Undefined if the slot's code reads nothing about the mesh. */
function getReceiverUniform(
  { receivers, effects }: BabylonLights,
  slot: Slot,
  subMesh: SubMesh,
): GPUBuffer | undefined {
  const { features, isCatcher, hasCustomSum, hasLightmap } = slot;
  if (!(features & FEATURES.masks || isCatcher || hasCustomSum || hasLightmap)) return undefined;
  const mesh = subMesh.getRenderingMesh();
  const receiver = { ...DEFAULT_RECEIVER };
  if (features & FEATURES.masks) Object.assign(receiver, { list: receivers.getList(mesh), layerMask: mesh.layerMask });
  if (hasLightmap) receiver.lightmapCount = receivers.countLightmapLights(mesh);
  if (isCatcher || hasCustomSum) {
    const { activeLight } = (subMesh.getMaterial() ?? {}) as { activeLight?: Light };
    receiver.lightCount = receivers.countLights(mesh);
    receiver.firstLight = (effects.findId(receivers.findFirstLight(mesh, activeLight)) ?? -1) + 1;
  }
  return receivers.getUniform(receiver);
}

import type { Light } from '@babylonjs/core/Lights/light.js';
import type { Material } from '@babylonjs/core/Materials/material.js';
import { GetSupportedSimultaneousLights } from '@babylonjs/core/Materials/materialHelper.functions.js';
import type { MultiMaterial } from '@babylonjs/core/Materials/multiMaterial.js';
import type { AbstractMesh } from '@babylonjs/core/Meshes/abstractMesh.js';
import { Logger } from '@babylonjs/core/Misc/logger.js';
import { formatValue } from '../common/errors.js';
import { getOwner, markLightsDirty, restoreLightOrder, SlotLight } from './base/internals.js';
import { classifyLight } from './classify.js';

/** Babylon.js's slot count for a material without `maxSimultaneousLights`. */
const DEFAULT_SLOT_COUNT = 4;

/** The slot count of each mesh at the time when `moveIntoSlot` reordered its lights. */
const reorderedSlotCounts = new WeakMap<AbstractMesh, number>();

function getMaterials(mesh: AbstractMesh): Material[] {
  // `defaultMaterial` is created on first access, which throws in a bundle that never draws with it.
  if (!mesh.material && !(mesh.subMeshes?.length && mesh.isVisible && mesh.isEnabled())) return [];
  const material = mesh.material ?? mesh.getScene().defaultMaterial;
  return (material as MultiMaterial).subMaterials?.filter((subMaterial) => subMaterial !== null) ?? [material];
}

/** The minimum slot count of the materials of `mesh`. Single-slot materials are ignored: slot 0 is never taken. */
function getMinSlotCount(mesh: AbstractMesh): number {
  let minSlotCount = Number.POSITIVE_INFINITY;
  for (const material of getMaterials(mesh)) {
    const { maxSimultaneousLights = DEFAULT_SLOT_COUNT } = material as { maxSimultaneousLights?: number };
    if (maxSimultaneousLights > 1) minSlotCount = Math.min(minSlotCount, maxSimultaneousLights);
  }
  return GetSupportedSimultaneousLights(mesh.getScene(), minSlotCount);
}

/** If `container` has no slot, gives it the slot of the last unclustered light. Returns whether `lights` changed. */
function moveIntoSlot(lights: Light[], container: Light, slotCount: number): boolean {
  const containerIndex = lights.indexOf(container);
  if (containerIndex < slotCount) return false;
  // Slot 0 is never taken: ShadowOnlyMaterial and many plugins look for the sun there.
  const targetIndex = lights.findLastIndex((light, slot) => slot < slotCount && !(light instanceof SlotLight));
  if (targetIndex < 1) return false;
  lights.splice(containerIndex, 1);
  lights.splice(slotCount, 0, ...lights.splice(targetIndex, 1, container));
  return true;
}

/** Marks the materials of `meshes` for recompilation, including frozen materials. */
function markMaterialsDirty(meshes: AbstractMesh[]): void {
  for (const mesh of meshes) markLightsDirty(mesh);
  for (const material of new Set(meshes.flatMap(getMaterials))) if (material.isFrozen) material.markDirty();
}

/** Marks every material that `container` lights for recompilation. */
export function recompileMaterials(container: Light): void {
  markMaterialsDirty(container.getScene().meshes.filter((mesh) => mesh.lightSources.includes(container)));
}

const reportedLights = new WeakSet<Light>();

/** Logs each light of `mesh` that has no slot, once. Babylon.js drops such lights silently. */
function reportDroppedLights(mesh: AbstractMesh, slotCount: number): void {
  const droppedLights = mesh.lightSources.slice(slotCount).filter((light) => !reportedLights.has(light));
  if (droppedLights.length === 0) return;
  const lines = droppedLights.map((light) => {
    reportedLights.add(light);
    const lightClass = classifyLight(light);
    const reason = typeof lightClass === 'string' ? 'it is not in a container' : lightClass.reason;
    return `\n- ${light.getClassName()} ${formatValue(light.name)}: ${reason}`;
  });
  Logger.Error(
    `ClusteredLightContainer: mesh ${formatValue(mesh.name)} has ${slotCount} light slots, and these unclustered ` +
      `lights have none. Increase the material's maxSimultaneousLights.${lines.join('')}`,
  );
}

/**
 * A `ShadowOnlyMaterial` has one slot, and moves its `activeLight` there. If that light is clustered in `container`,
 * this moves `container` to slot 0. Returns whether the order changed.
 */
function moveToActiveLightSlot(mesh: AbstractMesh, container: Light): boolean {
  const { activeLight } = (mesh.material ?? {}) as { activeLight?: Light };
  const containerIndex = activeLight && getOwner(activeLight) === container ? mesh.lightSources.indexOf(container) : 0;
  if (containerIndex > 0) mesh.lightSources.unshift(...mesh.lightSources.splice(containerIndex, 1));
  return containerIndex > 0;
}

/**
 * A material shades only the first `maxSimultaneousLights` of its mesh's lights. `container` keeps its insertion order,
 * like any light, and is moved forward only in meshes where it would otherwise have no slot.
 */
export function updateSlotOrder(container: Light): void {
  const reorderedMeshes: AbstractMesh[] = [];
  for (const mesh of container.getScene().meshes) {
    // An instance shares its source's lights.
    if (mesh.lightSources.length < 2 || mesh.isAnInstance) continue;
    if (moveToActiveLightSlot(mesh, container)) reorderedMeshes.push(mesh);
    // With two lights, there is no slot after the first to move to.
    if (mesh.lightSources.length === 2) continue;
    const slotCount = getMinSlotCount(mesh);
    const hasSlotCountChanged = (reorderedSlotCounts.get(mesh) ?? slotCount) !== slotCount;
    if (hasSlotCountChanged) {
      reorderedSlotCounts.delete(mesh);
      restoreLightOrder(mesh);
    }
    if (moveIntoSlot(mesh.lightSources, container, slotCount)) {
      reorderedSlotCounts.set(mesh, slotCount);
      reorderedMeshes.push(mesh);
    }
    // Report nothing while another container has no slot, because that container will reorder the lights too.
    const dropsOnlyUnclusteredLights =
      mesh.lightSources.length > slotCount &&
      !mesh.lightSources.slice(slotCount).some((light) => light instanceof SlotLight);
    if (dropsOnlyUnclusteredLights && mesh.lightSources.includes(container)) reportDroppedLights(mesh, slotCount);
  }
  if (reorderedMeshes.length > 0) markMaterialsDirty(reorderedMeshes);
}

/** Classifies casters by the mesh and material properties that three.js's shadow pass reads. */
import {
  BatchedMesh,
  type ClippingGroup,
  DoubleSide,
  type InstancedMesh,
  type Material,
  type Mesh,
  type MeshPhysicalNodeMaterial,
  type MeshStandardNodeMaterial,
  Object3D,
  type Renderer,
  VSMShadowMap,
} from 'three/webgpu';
import { isGpuWritable } from './content-versions.js';

export type AnyMaterial = Material & Partial<MeshStandardNodeMaterial>;

/** The slope bias of a self-shadowing caster. It covers two texels diagonally, the filter's extent at radius 1. */
export const SLOPE_BIAS = -3;

export function getMaterials({ material }: Mesh): AnyMaterial[] {
  return (Array.isArray(material) ? material.filter(Boolean) : [material]) as AnyMaterial[];
}

/** Calls `visit` with each visible material of a mesh and its geometry group, which is null for a single material. */
export function forEachMaterial(
  { material, geometry }: Mesh,
  visit: (material: Material, group: Mesh['geometry']['groups'][number] | null) => void,
): void {
  for (const group of Array.isArray(material) ? geometry.groups : [null]) {
    const groupMaterial = group ? (material as Material[])[group.materialIndex ?? 0] : (material as Material);
    if (groupMaterial?.visible) visit(groupMaterial, group);
  }
}

const { onBeforeRender, onAfterRender, onBeforeShadow, onAfterShadow } = Object3D.prototype;
const BATCH_PROTOTYPE = BatchedMesh.prototype;

/** Whether `object` has a custom render or shadow hook, which may modify it arbitrarily during the shadow pass. */
export const hasHooks = (object: Object3D): boolean =>
  (object.onBeforeShadow !== onBeforeShadow && object.onBeforeShadow !== BATCH_PROTOTYPE.onBeforeShadow) ||
  (object.onBeforeRender !== onBeforeRender && object.onBeforeRender !== BATCH_PROTOTYPE.onBeforeRender) ||
  object.onAfterShadow !== onAfterShadow ||
  object.onAfterRender !== onAfterRender;

/** Whether `material` needs three.js's own shadow projection: it has a `depthNode`, or `allowOverride` is false. */
export const needsPerFaceCamera = (material: AnyMaterial): boolean => !!material.depthNode || !material.allowOverride;

export const isAlphaTested = (material: Material): boolean => material.alphaTest > 0 || material.alphaHash;

/** Whether the shader of `material` may move the surface away from the geometry's triangles. */
export const movesSurface = (material: AnyMaterial): boolean =>
  !!(material.positionNode || material.castShadowPositionNode) || needsPerFaceCamera(material);

/** Whether the shadow of `material` depends on nodes, whose values may change at any time. */
export function isNodeDriven(material: AnyMaterial): boolean {
  const { maskNode, maskShadowNode, castShadowNode, colorNode, transparent } = material;
  return (
    movesSurface(material) ||
    !!(maskNode || maskShadowNode || castShadowNode || (colorNode && (transparent || isAlphaTested(material))))
  );
}

/** Whether nodes, a compute shader or a hook may move the vertices of `mesh` away from their CPU-side positions. */
export function hasUntrackedVertices(renderer: Renderer, mesh: Mesh): boolean {
  return (
    isGpuWritable(renderer, mesh.geometry.attributes.position) ||
    isGpuWritable(renderer, (mesh as InstancedMesh).instanceMatrix) ||
    hasHooks(mesh) ||
    getMaterials(mesh).some(movesSurface)
  );
}

/** The ancestors that clip the shadow of `object`, outermost first. */
export function getClippingGroups(object: Object3D): ClippingGroup[] {
  const groups: ClippingGroup[] = [];
  for (let ancestor = object.parent; ancestor; ancestor = ancestor.parent) {
    if ((ancestor as ClippingGroup).clipShadows && (ancestor as ClippingGroup).enabled)
      groups.unshift(ancestor as ClippingGroup);
  }
  return groups;
}

/** Whether the shadow of `mesh` is exactly that of its triangles. Requires no skeleton and no untracked vertices. */
export function isRigid(mesh: Mesh): boolean {
  const { geometry } = mesh;
  const isRepeated = 'isInstancedBufferGeometry' in geometry || (!('isInstancedMesh' in mesh) && mesh.count !== 1);
  return (
    mesh.isMesh &&
    !(isRepeated || geometry.indirect || geometry.morphAttributes.position) &&
    geometry.attributes.position.itemSize >= 2 &&
    !getMaterials(mesh).some(
      (material) => isAlphaTested(material) || material.displacementMap || isNodeDriven(material),
    ) &&
    getClippingGroups(mesh).length === 0
  );
}

/** Whether a material casts shadows from its visible side, and so can shadow its own lit surface. */
export function isSelfShadowing(renderer: Renderer, { side, shadowSide }: Material): boolean {
  const castsFromVisibleSide = shadowSide === null ? renderer.shadowMap.type === VSMShadowMap : shadowSide === side;
  return castsFromVisibleSide || side === DoubleSide || shadowSide === DoubleSide;
}

/**
 * A conservative `isSelfShadowing` for use during a draw, when three.js may have temporarily changed `side`: it draws a
 * double-sided transparent material in one pass per side.
 */
export function maySelfShadow(renderer: Renderer, material: Material): boolean {
  const { transparent, transmission = 0, transmissionNode, forceSinglePass } = material as MeshPhysicalNodeMaterial;
  const mayHaveTwoPasses = (transparent || transmission > 0 || !!transmissionNode) && !forceSinglePass;
  return mayHaveTwoPasses || isSelfShadowing(renderer, material);
}

/**
 * A caster that casts from its back side gets no bias: its thickness acts as one, and more would leak light at
 * contacts.
 */
export function getSlopeBias(renderer: Renderer, material: Material): number {
  return isSelfShadowing(renderer, material) ? SLOPE_BIAS : 0;
}

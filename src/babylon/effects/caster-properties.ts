/** Determines how Babylon.js's shadow pass draws a mesh, and whether the library can draw it in a batch. */
import { Constants } from '@babylonjs/core/Engines/constants.js';
import type { Material } from '@babylonjs/core/Materials/material.js';
import type { StandardMaterial } from '@babylonjs/core/Materials/standardMaterial.js';
import type { BaseTexture } from '@babylonjs/core/Materials/Textures/baseTexture.js';
import type { Plane } from '@babylonjs/core/Maths/math.plane.js';
import type { AbstractMesh } from '@babylonjs/core/Meshes/abstractMesh.js';
import type { InstancedMesh } from '@babylonjs/core/Meshes/instancedMesh.js';
import type { Mesh } from '@babylonjs/core/Meshes/mesh.js';
import type { SubMesh } from '@babylonjs/core/Meshes/subMesh.js';
import type { IClipPlanesHolder } from '@babylonjs/core/Misc/interfaces/iClipPlanesHolder.js';
import {
  getFillMode,
  getOrientation,
  getRedAlphaTestTexture,
  hasCustomDraw,
  overridesDraw,
} from '../base/caster-pass.js';
import type { MeshCaster } from './caster-lists.js';

/** Returns the mesh that is drawn for `mesh`: itself, its source or its LOD mesh. Undefined if it casts no shadow. */
export function getDrawnMesh(mesh: AbstractMesh): Mesh | undefined {
  if (!mesh.isVisible || mesh.isBlocked || !mesh.isEnabled() || mesh.isDisposed()) return undefined;
  const scene = mesh.getScene();
  const { activeCamera: camera, customLODSelector } = scene;
  const lodMesh = camera ? (customLODSelector ? customLODSelector(mesh, camera) : mesh.getLOD(camera)) : mesh;
  const drawnMesh = (lodMesh?.isAnInstance ? (lodMesh as InstancedMesh).sourceMesh : lodMesh) as Mesh | null;
  return drawnMesh?.geometry && drawnMesh.subMeshes ? drawnMesh : undefined;
}

/** Returns the material of `subMesh`, or undefined if the submesh casts no shadow. */
export function getCasterMaterial(subMesh: SubMesh, { includesTransparent }: MeshCaster): Material | undefined {
  const material = subMesh.verticesCount > 0 ? subMesh.getMaterial() : undefined;
  return material && (includesTransparent || !material.needAlphaBlendingForMesh(subMesh.getMesh()))
    ? material
    : undefined;
}

/** Whether a submesh's shadow is dithered, with a density proportional to its opacity. */
export function isDithered(material: Material, mesh: Mesh, caster: MeshCaster): boolean {
  return caster.isDithered && material.needAlphaBlendingForMesh(mesh);
}

const NO_TEXTURES: readonly BaseTexture[] = [];

/**
 * Returns the textures that a submesh's alpha test may read. The material and engine version determine which is used.
 */
export function getAlphaTextures(material: Material, mesh: Mesh, caster: MeshCaster): readonly BaseTexture[] {
  if (!material.needAlphaTestingForMesh(mesh) && !isDithered(material, mesh, caster)) return NO_TEXTURES;
  const opacity = caster.usesOpacityTexture ? (material as StandardMaterial).opacityTexture : null;
  return [getRedAlphaTestTexture(material), opacity, material.getAlphaTestTexture()].filter((texture) => !!texture);
}

export function getClipPlanes(holder: IClipPlanesHolder): Plane[] {
  const { clipPlane, clipPlane2, clipPlane3, clipPlane4, clipPlane5, clipPlane6 } = holder;
  return [clipPlane, clipPlane2, clipPlane3, clipPlane4, clipPlane5, clipPlane6].filter((plane) => !!plane);
}

/** Whether a shader or the draw call moves the vertices of `subMesh` in a way that the adapter cannot observe. */
export function hasUntrackedVertices(subMesh: SubMesh, mesh: Mesh, material: Material): boolean {
  const isMovedByShader = material.shadowDepthWrapper || mesh.bakedVertexAnimationManager?.isEnabled;
  return !!(isMovedByShader || mesh.forcedInstanceCount) || hasCustomDraw(subMesh, mesh);
}

export function isBatchable(material: Material, mesh: Mesh, caster: MeshCaster): boolean {
  return (
    getFillMode(material, mesh) === Constants.MATERIAL_TriangleFillMode &&
    !overridesDraw(mesh) &&
    getAlphaTextures(material, mesh, caster).length === 0 &&
    !isDithered(material, mesh, caster) &&
    getClipPlanes(material).length + getClipPlanes(mesh.getScene()).length === 0
  );
}

/** A generator's view is left-handed and a face's is right-handed, which reverses the winding order. */
export function getCullMode(
  material: Material,
  mesh: Mesh,
  { isBackFacesOnly }: MeshCaster,
  isMirrored: boolean,
): GPUCullMode {
  if (!material.backFaceCulling && !isBackFacesOnly) return 'none';
  const isWindingFlipped = isMirrored !== mesh.getScene().useRightHandedSystem;
  const isClockwise = getOrientation(material, mesh) === Constants.MATERIAL_ClockWiseSideOrientation;
  return (isBackFacesOnly || isClockwise !== isWindingFlipped) === material.cullBackFaces ? 'back' : 'front';
}

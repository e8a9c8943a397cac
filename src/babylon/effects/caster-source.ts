/** Implements `CasterSource` for Babylon.js's meshes. */
import type { Material } from '@babylonjs/core/Materials/material.js';
import type { PBRMaterial } from '@babylonjs/core/Materials/PBR/pbrMaterial.js';
import type { BaseTexture } from '@babylonjs/core/Materials/Textures/baseTexture.js';
import type { Geometry } from '@babylonjs/core/Meshes/geometry.js';
import type { Mesh } from '@babylonjs/core/Meshes/mesh.js';
import type { IClipPlanesHolder } from '@babylonjs/core/Misc/interfaces/iClipPlanesHolder.js';
import type { ChangeDetector } from '../../common/change-detector.js';
import { INFINITE_BOUNDS } from '../../engine/casters/bounds.js';
import type { CasterSource, CasterTracker, SingleCaster } from '../../engine/casters/caster-tracker.js';
import type { DrawRange } from '../../engine/casters/draw-range.js';
import type { InstancedCaster } from '../../engine/casters/instance-tracker.js';
import { getAlphaTestFactor, getFillMode, getMorphRevision, getOrientation } from '../base/caster-pass.js';
import { getBufferVersion, getThinInstances, getWriteCount } from '../base/writes.js';
import {
  computeBounds,
  getActiveMorphs,
  getBoneMatrices,
  getCullingBounds,
  hasStorageBuffers,
  trackBuffers,
} from './caster-bounds.js';
import type { MeshCaster } from './caster-lists.js';
import {
  getAlphaTextures,
  getCasterMaterial,
  getClipPlanes,
  getCullMode,
  getDrawnMesh,
  hasUntrackedVertices,
  isBatchable,
  isDithered,
} from './caster-properties.js';
import { getDrawRange, hasBatchableBuffers } from './draw-ranges.js';
import { getContentVersion } from './textures.js';

/** Babylon.js's render lists choose the casters, so all are on one layer. */
export const LAYER = 1;

export class BabylonCasters implements CasterSource<MeshCaster> {
  /** The result of `getDrawnMesh` for the caster being visited. */
  #drawnMesh!: Mesh;

  traverse(casters: MeshCaster[], tracker: CasterTracker<MeshCaster>): void {
    for (const caster of casters) {
      // `getWorldMatrix` updates the world bounds, which select the level of detail.
      caster.mesh.getWorldMatrix();
      const drawnMesh = getDrawnMesh(caster.mesh);
      if (!drawnMesh) continue;
      this.#drawnMesh = drawnMesh;
      tracker.visit(caster, LAYER);
    }
  }

  /** Adds NaN to `detector`, which always counts as a change, for state that the adapter cannot observe. */
  trackCaster(detector: ChangeDetector, caster: MeshCaster, tracker: CasterTracker<MeshCaster>): number {
    const mesh = this.#drawnMesh;
    const geometry = mesh.geometry as Geometry;
    detector.addAll(getCasterMatrix(caster, mesh).m);
    tracker.trackShared(detector, geometry, trackGeometry);
    tracker.trackShared(detector, mesh.getScene(), trackClipPlanes);
    for (const subMesh of mesh.subMeshes) {
      const material = getCasterMaterial(subMesh, caster);
      if (!material) continue;
      detector.add(hasUntrackedVertices(subMesh, mesh, material) ? Number.NaN : getOrientation(material, mesh));
      detector.add(getFillMode(material, mesh));
      detector.add(mesh.isUnIndexed ? -1 - subMesh.verticesStart : subMesh.indexStart);
      detector.add(mesh.isUnIndexed ? subMesh.verticesCount : subMesh.indexCount);
      tracker.trackShared(detector, material, trackMaterial);
      if (isDithered(material, mesh, caster)) detector.add(mesh.visibility * material.alpha);
      for (const texture of getAlphaTextures(material, mesh, caster)) {
        tracker.trackShared(detector, texture, trackTexture);
        detector.add(getAlphaTestFactor(material));
        trackBuffers(detector, geometry, ['uv', 'uv2']);
      }
    }
    if (mesh.morphTargetManager) detector.add(getMorphRevision(mesh));
    for (const morph of mesh.morphTargetManager ? getActiveMorphs(mesh) : []) {
      detector.addIdentity(morph.getPositions());
      detector.add(morph.influence);
    }
    const boneMatrices = getBoneMatrices(mesh);
    if (boneMatrices) {
      tracker.trackShared(detector, boneMatrices, trackBoneMatrices);
      detector.add(mesh.numBoneInfluencers);
    }
    if (!mesh.hasThinInstances) return 0;
    const { buffer } = getThinInstances(mesh);
    detector.add(buffer?.uniqueId ?? Number.NaN);
    // `thinInstanceCount` is below 2^26, because that many matrices take 4 GiB.
    return (buffer ? getWriteCount(buffer) : 0) * 2 ** 26 + mesh.thinInstanceCount;
  }

  describeCaster(caster: MeshCaster): SingleCaster | InstancedCaster {
    const mesh = this.#drawnMesh;
    const worldMatrix = getCasterMatrix(caster, mesh);
    const matrix = worldMatrix.m;
    const geometry = mesh.geometry as Geometry;
    const instanceMatrices = mesh.hasThinInstances ? getThinInstances(mesh).matrices : undefined;
    // The engine draws these casters, because only its encoder runs after its unsubmitted compute passes.
    if (instanceMatrices === null || hasStorageBuffers(geometry))
      return { matrix, bounds: INFINITE_BOUNDS, drawRanges: undefined };
    const boneMatrices = mesh.numBoneInfluencers > 0 ? getBoneMatrices(mesh) : undefined;
    const influenceCount = boneMatrices ? mesh.numBoneInfluencers : 0;
    let drawRanges: DrawRange[] | undefined =
      hasBatchableBuffers(mesh, influenceCount) && getActiveMorphs(mesh).length === 0 ? [] : undefined;
    for (const subMesh of mesh.subMeshes) {
      const material = getCasterMaterial(subMesh, caster);
      if (!material) continue;
      if (hasUntrackedVertices(subMesh, mesh, material))
        return { matrix, bounds: getCullingBounds(mesh), drawRanges: undefined };
      if (!isBatchable(material, mesh, caster)) drawRanges = undefined;
      const cullMode = getCullMode(material, mesh, caster, worldMatrix.determinant() < 0);
      drawRanges?.push(getDrawRange(mesh, subMesh, cullMode, influenceCount));
    }
    const bounds = computeBounds(mesh);
    if (!bounds)
      return {
        matrix,
        bounds: getCullingBounds(mesh),
        drawRanges: instanceMatrices || boneMatrices ? undefined : drawRanges,
      };
    const casterGeometry = { bounds, drawRanges, boneMatrices };
    return instanceMatrices
      ? { matrix, count: mesh.thinInstanceCount, instanceMatrices, getGeometry: () => casterGeometry }
      : { matrix, ...casterGeometry };
  }
}

/** An LOD mesh's world matrix equals its master mesh's, unless it is a billboard. */
function getCasterMatrix({ mesh }: MeshCaster, drawnMesh: Mesh): ReturnType<Mesh['getWorldMatrix']> {
  return (mesh.isAnInstance ? mesh : drawnMesh).getWorldMatrix();
}

function trackGeometry(detector: ChangeDetector, geometry: Geometry): void {
  trackBuffers(detector, geometry);
  const indices = geometry.getIndexBuffer();
  if (indices) detector.addAll([indices.uniqueId, getBufferVersion(indices, !!geometry.getIndices()?.length)]);
}

function trackTexture(detector: ChangeDetector, texture: BaseTexture): void {
  const { coordinatesIndex, wrapU, wrapV, samplingMode, anisotropicFilteringLevel, getAlphaFromRGB } = texture;
  detector.addAll([getContentVersion(texture), coordinatesIndex, Number(getAlphaFromRGB)]);
  detector.addAll([wrapU, wrapV, samplingMode, anisotropicFilteringLevel]);
  detector.addAll(texture.getTextureMatrix().m);
}

function trackClipPlanes(detector: ChangeDetector, holder: IClipPlanesHolder): void {
  for (const plane of getClipPlanes(holder)) detector.addAll(plane.asArray());
}

function trackMaterial(detector: ChangeDetector, material: Material): void {
  const { backFaceCulling, cullBackFaces, alphaCutOff = 0 } = material as PBRMaterial;
  detector.addAll([Number(backFaceCulling), Number(cullBackFaces), alphaCutOff]);
  trackClipPlanes(detector, material);
}

function trackBoneMatrices(detector: ChangeDetector, boneMatrices: Float32Array): void {
  detector.addAll(boneMatrices);
}

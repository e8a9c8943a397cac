import type { VertexBuffer } from '@babylonjs/core/Buffers/buffer.js';
import { Constants } from '@babylonjs/core/Engines/constants.js';
import type { Geometry } from '@babylonjs/core/Meshes/geometry.js';
import type { Mesh } from '@babylonjs/core/Meshes/mesh.js';
import type { SubMesh } from '@babylonjs/core/Meshes/subMesh.js';
import {
  type DrawRange,
  type GeometryBuffers,
  MAX_INFLUENCE_COUNT,
  type VertexStream,
} from '../../engine/casters/draw-range.js';
import { DrawRangeCache } from '../../engine/casters/draw-range-cache.js';

const drawRanges = new DrawRangeCache<Geometry>(getGeometryBuffers);

/** The kind of each vertex stream, and its number of components. */
const RIGID_STREAMS = [{ kind: 'position', size: 3 }];
const SKINNED_STREAMS = [...RIGID_STREAMS, { kind: 'matricesIndices', size: 4 }, { kind: 'matricesWeights', size: 4 }];

/** Whether the batcher can read the buffers of `mesh`, whose vertices `influenceCount` bones deform. */
export function hasBatchableBuffers(mesh: Mesh, influenceCount: number): boolean {
  const geometry = mesh.geometry as Geometry;
  const streams = influenceCount > 0 ? SKINNED_STREAMS : RIGID_STREAMS;
  return (
    influenceCount <= MAX_INFLUENCE_COUNT &&
    (mesh.isUnIndexed || !!geometry.getIndexBuffer()) &&
    streams.every(({ kind, size }) => getVertexFormat(geometry.getVertexBuffer(kind), size))
  );
}

/** The draw range of a batchable submesh. */
export function getDrawRange(mesh: Mesh, subMesh: SubMesh, cullMode: GPUCullMode, influenceCount: number): DrawRange {
  const isIndexed = !mesh.isUnIndexed;
  const first = isIndexed ? subMesh.indexStart : subMesh.verticesStart;
  const count = isIndexed ? subMesh.indexCount : subMesh.verticesCount;
  return drawRanges.get(mesh.geometry as Geometry, isIndexed, { first, count, cullMode, slopeBias: 0, influenceCount });
}

function getGeometryBuffers(geometry: Geometry, isIndexed: boolean, isSkinned: boolean): GeometryBuffers {
  const indices = isIndexed ? geometry.getIndexBuffer() : undefined;
  const streams = (isSkinned ? SKINNED_STREAMS : RIGID_STREAMS).map(({ kind, size }): VertexStream => {
    const vertices = geometry.getVertexBuffer(kind) as VertexBuffer;
    return {
      buffer: vertices.effectiveBuffer?.underlyingResource,
      start: vertices.effectiveByteOffset,
      arrayStride: vertices.effectiveByteStride,
      offset: 0,
      format: getVertexFormat(vertices, size) as GPUVertexFormat,
    };
  });
  return { streams, indices: indices?.underlyingResource, indexFormat: indices?.is32Bits ? 'uint32' : 'uint16' };
}

/**
 * Returns the format that reads `size` components of `vertices`, or undefined if there is none. Quantized positions are
 * padded to four components.
 */
function getVertexFormat(vertices: VertexBuffer | null, size: number): GPUVertexFormat | undefined {
  if (!vertices || vertices.getSize() < size) return undefined;
  const { type, normalized } = vertices;
  if (type === Constants.FLOAT) return `float32x${size}` as GPUVertexFormat;
  const bits = {
    [Constants.BYTE]: 8,
    [Constants.UNSIGNED_BYTE]: 8,
    [Constants.SHORT]: 16,
    [Constants.UNSIGNED_SHORT]: 16,
  }[type];
  const sign = type === Constants.BYTE || type === Constants.SHORT ? 's' : 'u';
  return bits ? (`${sign}${normalized ? 'norm' : 'int'}${bits}x4` as GPUVertexFormat) : undefined;
}

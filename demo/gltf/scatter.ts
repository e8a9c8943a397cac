/** Scatters point lights over a model's surfaces, if the model has no lights or the user requests more. */
import { shuffler, sum } from 'd3-array';
import {
  type InstancedMesh,
  Matrix4,
  type Mesh,
  MeshBasicMaterial,
  type Object3D,
  Triangle,
  Vector3,
} from 'three/webgpu';
import type { LightSet } from 'webgpu-clustered-lights';
import { createRandom } from '../../scenes/random.js';

/**
 * `points` are distributed uniformly by area over a model's surfaces and shuffled. `area` is the total surface area.
 */
export interface SurfaceSamples {
  points: SurfacePoint[];
  area: number;
}

/** A point that follows its triangle. `triangleArea` is from the pose in which it was sampled. */
interface SurfacePoint {
  mesh: Mesh;
  triangleIndex: number;
  triangleArea: number;
  /** Interpolation factors: from corner b to c, and from there to a. */
  factors: [number, number];
}

export const MAX_SCATTERED_LIGHTS = 16384;
/** A model with more triangles is subsampled to about this count. */
const MAX_SAMPLED_TRIANGLES = 200_000;
/** three.js clamps inverse-square attenuation below this distance. */
const MIN_FALLOFF_DISTANCE = 0.1;

const getTriangleCount = ({ geometry }: Mesh): number =>
  Math.floor((geometry.index ?? geometry.attributes.position).count / 3);
const getInstanceCount = (mesh: Mesh): number => ((mesh as InstancedMesh).isInstancedMesh ? mesh.count : 1);

/** Whether `object` is a mesh that receives light. False for points, lines and unlit materials. */
export function isLitMesh(object: Object3D): object is Mesh {
  const { isMesh, geometry, material } = object as Mesh;
  return isMesh && !!geometry.attributes.position && !(material instanceof MeshBasicMaterial);
}

const instanceMatrix = new Matrix4();

/** Sets `triangle` to the world-space triangle `triangleIndex` of `mesh`, counted across its instances. */
function readTriangle(mesh: Mesh, triangleIndex: number, triangle: Triangle): void {
  const trianglesPerInstance = getTriangleCount(mesh);
  const matrix = (mesh as InstancedMesh).isInstancedMesh
    ? (mesh as InstancedMesh)
        .getMatrixAt(Math.floor(triangleIndex / trianglesPerInstance), instanceMatrix)
        .premultiply(mesh.matrixWorld)
    : mesh.matrixWorld;
  const { a, b, c } = triangle;
  (matrix.determinant() < 0 ? [a, c, b] : [a, b, c]).forEach((corner, i) => {
    const vertex = 3 * (triangleIndex % trianglesPerInstance) + i;
    mesh.getVertexPosition(mesh.geometry.index?.getX(vertex) ?? vertex, corner).applyMatrix4(matrix);
  });
}

/** Returns a stratified sample of the triangles of `meshes`. `area` is that of all triangles that a sample represents. */
function sampleTriangles(meshes: Mesh[]): (Omit<SurfacePoint, 'factors'> & { area: number })[] {
  const [triangle, random] = [new Triangle(), createRandom(1)];
  const baseStride = sum(meshes, (mesh) => getTriangleCount(mesh) * getInstanceCount(mesh)) / MAX_SAMPLED_TRIANGLES;
  return meshes.flatMap((mesh) => {
    const triangleCount = getTriangleCount(mesh) * getInstanceCount(mesh);
    // Take at least 16 samples per mesh, so that a two-triangle floor is not skipped in a million-triangle model.
    const sampleCount = Math.min(Math.max(Math.round(triangleCount / baseStride), 16), triangleCount);
    return Array.from({ length: sampleCount }, (_, sample) => {
      const triangleIndex = Math.floor(((sample + random()) * triangleCount) / sampleCount);
      readTriangle(mesh, triangleIndex, triangle);
      const triangleArea = triangle.getArea() || 0;
      return { mesh, triangleIndex, triangleArea, area: (triangleArea * triangleCount) / sampleCount };
    });
  });
}

export function sampleSurfaces(root: Object3D): SurfaceSamples {
  const meshes: Mesh[] = [];
  root.traverseVisible((object) => {
    if (isLitMesh(object)) meshes.push(object);
  });
  const triangles = sampleTriangles(meshes);
  const area = sum(triangles, (triangle) => triangle.area);
  const [points, random] = [[] as SurfacePoint[], createRandom(2)];
  let pendingSamples = 0.5;
  for (const triangle of triangles)
    for (pendingSamples += (MAX_SCATTERED_LIGHTS * triangle.area) / area; pendingSamples >= 1; pendingSamples--)
      points.push({ ...triangle, factors: [random(), 1 - Math.sqrt(random())] });
  return { points: shuffler(random)(points), area };
}

/** Adds up to `count` colored point lights just above the surfaces, and returns their contiguous id range. */
export function scatterLights(
  lights: LightSet,
  samples: SurfaceSamples,
  count: number,
): [first: number, count: number] {
  const color = samples.points
    .slice(0, count)
    .flatMap((_, i) => [0, 1, 2].map((channel) => (0.5 + 0.5 * Math.cos(2.4 * i + 2.1 * channel)) ** 2));
  const lightCount = color.length / 3;
  const first = lights.addMany(lightCount, { type: 'point', color });
  moveScatteredLights(lights, samples, first, lightCount);
  return [first, lightCount];
}

/** Fits the lights that `scatterLights` added to the current pose of the meshes. */
export function moveScatteredLights(
  lights: LightSet,
  { points, area }: SurfaceSamples,
  first: number,
  count: number,
): void {
  if (count === 0) return;
  const triangle = new Triangle();
  const posedPoints = points.slice(0, count).map(({ mesh, triangleIndex, triangleArea, factors }) => {
    readTriangle(mesh, triangleIndex, triangle);
    const position = triangle.b.clone().lerp(triangle.c, factors[0]).lerp(triangle.a, factors[1]);
    return { position, normal: triangle.getNormal(new Vector3()), areaRatio: triangle.getArea() / triangleArea };
  });
  const posedArea = (area * sum(posedPoints, ({ areaRatio }) => areaRatio)) / count;
  // Each light covers about π * range², so π * 1.5 ≈ 5 lights reach each surface point.
  const range = Math.sqrt((1.5 * posedArea) / Math.max(count, 16));
  const normalOffset = range / 4;
  lights.updateMany(first, count, {
    position: posedPoints.flatMap(({ position, normal }) => position.addScaledVector(normal, normalOffset).toArray()),
    // Gives about π lux directly below the light, which renders a white Lambertian surface as white. A range of 0 is
    // unlimited, so the lights of a collapsed model emit nothing.
    intensity: range > 0 ? 3.2 * Math.max(normalOffset, MIN_FALLOFF_DISTANCE) ** 2 : 0,
    range,
  });
}

/** Single scattering by dense quadrature in f64, over every light. Shares no code with the library. */
import { mat4d, vec3d } from 'wgpu-matrix';
import type { Vec3 } from './geometry.js';

const { addScaled, dot, subtract } = vec3d;

export interface FogLight {
  position: ArrayLike<number>;
  /** `Infinity` for no limit. */
  range: number;
  /** A spot's unit axis and outer half angle. */
  cone?: { axis: ArrayLike<number>; angle: number };
  /** Returns the illuminance at `point`, which is `distance` from the light. `cosine` is of the angle from the axis. */
  getIlluminance(distance: number, cosine: number, point: Vec3): number;
}

export interface FogRay {
  origin: Vec3;
  direction: Vec3;
  length: number;
}

export interface FogMedium {
  getDensity(point: Vec3): number;
  anisotropy: number;
  /** Default: `evaluatePhase`. */
  getPhase?: typeof evaluatePhase;
}

export function evaluatePhase(g: number, cosine: number): number {
  return (1 - g * g) / (4 * Math.PI * (1 + g * g - 2 * g * cosine) ** 1.5);
}

/** The ray from `eye` through the point (`x`, `y`) in normalized device coordinates, up to the stored `depth`. */
export function createFogRay(
  viewProjection: ArrayLike<number>,
  eye: Vec3,
  x: number,
  y: number,
  depth: number,
): FogRay {
  const end = vec3d.transformMat4([x, y, depth], mat4d.inverse(Array.from(viewProjection)));
  const direction = [...vec3d.normalize(subtract(end, eye))] as Vec3;
  return { origin: eye, direction, length: vec3d.distance(end, eye) };
}

/** Returns the real roots of a t² + 2 b t + c. */
function findRoots(a: number, b: number, c: number): number[] {
  const root = Math.sqrt(b * b - a * c);
  return [(-b - root) / a, (-b + root) / a].filter(Number.isFinite);
}

/** Each piece of a light's interval takes `nodeCount` equi-angular nodes, and the optical depth 20 times as many. */
export function integrateFog(
  { origin, direction, length }: FogRay,
  lights: FogLight[],
  { getDensity, anisotropy, getPhase = evaluatePhase }: FogMedium,
  nodeCount = 100,
): { radiance: number; transmittance: number } {
  const getPoint = (t: number): Vec3 => addScaled(origin, direction, t, [0, 0, 0]) as Vec3;
  const stepCount = 20 * nodeCount;
  const opticalDepths = [0];
  for (let i = 0; i < stepCount; i++)
    opticalDepths.push(
      opticalDepths[i] + (getDensity(getPoint(((i + 0.5) * length) / stepCount)) * length) / stepCount,
    );
  const getTransmittance = (t: number): number => {
    const step = (t / length) * stepCount;
    const index = Math.min(Math.floor(step), stepCount - 1);
    return Math.exp(-opticalDepths[index] - (step - index) * (opticalDepths[index + 1] - opticalDepths[index]));
  };

  let radiance = 0;
  const fromLight: Vec3 = [0, 0, 0];
  for (const { position, range, cone, getIlluminance } of lights) {
    subtract(origin, position as Vec3, fromLight);
    const [nearest, distanceSquared] = [-dot(fromLight, direction), dot(fromLight, fromLight)];
    const height = Math.sqrt(Math.max(distanceSquared - nearest * nearest, 1e-12));
    if (height >= range) continue;
    const halfChord = Math.sqrt(range * range - height * height);
    const [start, end] = [Math.max(nearest - halfChord, 0), Math.min(nearest + halfChord, length)];
    const [axial, axialRate] = [fromLight, direction].map((vector) => (cone ? dot(vector, cone.axis as Vec3) : 0));
    const outerCosine = cone ? Math.cos(cone.angle) : -2;
    const squared = outerCosine ** 2;
    const coneRoots = cone
      ? findRoots(
          axialRate ** 2 - squared,
          axial * axialRate + squared * nearest,
          axial ** 2 - squared * distanceSquared,
        )
      : [];
    const breaks = [start, end, nearest, ...coneRoots].filter((t) => t >= start && t <= end).sort((a, b) => a - b);
    for (let piece = 1; piece < breaks.length; piece++) {
      const [from, to] = [breaks[piece - 1], breaks[piece]].map((t) => Math.atan((t - nearest) / height));
      for (let i = 0; i < nodeCount; i++) {
        const angle = from + ((i + 0.5) / nodeCount) * (to - from);
        const [t, distance] = [nearest + height * Math.tan(angle), height / Math.cos(angle)];
        const cosine = (axial + t * axialRate) / distance;
        if (cosine < outerCosine) break;
        const point = getPoint(t);
        const scattering = getDensity(point) * getPhase(anisotropy, -Math.sin(angle)) * getTransmittance(t);
        radiance +=
          (getIlluminance(distance, cosine, point) * scattering * distance * distance * (to - from)) /
          (nodeCount * height);
      }
    }
  }
  return { radiance, transmittance: Math.exp(-opticalDepths[stepCount]) };
}

import { mat4d, vec3d, vec4d } from 'wgpu-matrix';
import { throwInvalidArgument } from '../common/errors.js';
import { VIEW } from './layout.js';
import type { ClusterView } from './view.js';

/** Replaces infinity on the GPU. `MAX_DISTANCE` squared is still finite in f32. */
const MAX_DISTANCE = 1e17;
/** The rasterizer clips in f32, so a rendered point's z / w can be outside [0, 1] by this much. */
const CLIP_TOLERANCE = 1e-6;
/** The maximum error in the dot products of a view matrix's axes, after division by the uniform scale. */
const RIGID_TOLERANCE = 2e-3;

const { offsets } = VIEW;

// Scratch storage, to avoid allocations in each frame.
const matrix = mat4d.create();
const inverse = mat4d.create();
const [clipX, clipY, clipZ, clipW, pixelX, pixelY, depth, plane] = Array.from({ length: 8 }, () => vec4d.create());
const [origin, direction] = [vec3d.create(), vec3d.create()];

/** Derives the camera members of `VIEW_MEMBERS` from the view and projection matrices, and writes them to `out`. */
export function writeCamera(
  call: string,
  out: Float32Array,
  { view, projection }: ClusterView,
  width: number,
  height: number,
  usesViewSpaceUnits = false,
): void {
  writeProjection(call, out, projection, writeView(call, out, view, usesViewSpaceUnits), width, height);
}

/** Decomposes `view` into an eye position, a rotation and a uniform scale. Writes them to `out`; returns the scale. */
function writeView(call: string, out: Float32Array, view: ArrayLike<number>, usesViewSpaceUnits: boolean): number {
  readMatrix(call, 'view', view);
  if (Math.abs(matrix[3]) + Math.abs(matrix[7]) + Math.abs(matrix[11]) + Math.abs(matrix[15] - 1) > 1e-5) {
    throwInvalidArgument(call, 'view', view, 'expected a column-major matrix with last row 0, 0, 0, 1');
  }
  matrix[3] = matrix[7] = matrix[11] = 0;
  matrix[15] = 1;
  const scale = usesViewSpaceUnits ? 1 : Math.cbrt(Math.abs(mat4d.determinant(matrix)));
  if (!(scale > 0)) throwInvalidArgument(call, 'view', view, 'expected a matrix that is not singular');
  const axes = [readRow(0, clipX), readRow(1, clipY), readRow(2, clipZ)];
  for (let a = 0; a < 3 && !usesViewSpaceUnits; a++) {
    for (let b = a; b < 3; b++) {
      if (Math.abs(vec3d.dot(axes[a], axes[b]) / scale ** 2 - (a === b ? 1 : 0)) > RIGID_TOLERANCE) {
        throwInvalidArgument(call, 'view', view, 'expected a matrix that is not singular, sheared or scaled unevenly');
      }
    }
  }
  mat4d.inverse(matrix, inverse);
  for (let c = 0; c < 3; c++) {
    out[offsets.rotationX + c] = axes[0][c] / scale;
    out[offsets.rotationY + c] = axes[1][c] / scale;
    out[offsets.rotationZ + c] = axes[2][c] / scale;
    for (let column = 0; column < 3; column++) out[offsets.toWorldX + 4 * column + c] = inverse[4 * column + c] * scale;
    out[offsets.eyeHigh + c] = inverse[12 + c];
    out[offsets.eyeLow + c] = inverse[12 + c] - out[offsets.eyeHigh + c];
  }
  out[offsets.worldScale] = 1 / scale;
  return scale;
}

function writeProjection(
  call: string,
  out: Float32Array,
  projection: ArrayLike<number>,
  viewScale: number,
  width: number,
  height: number,
): void {
  readMatrix(call, 'projection', projection);
  if (mat4d.determinant(matrix) === 0)
    throwInvalidArgument(call, 'projection', projection, 'expected a matrix that is not singular');
  // Rescale `matrix` to take world units, and normalize it so that clip w is the depth, or 1 if orthographic.
  for (let i = 0; i < 12; i++) matrix[i] *= viewScale;
  const slope = Math.hypot(matrix[3], matrix[7], matrix[11]);
  // The center of projection is at a distance of `|matrix[15]| / slope`. Beyond `MAX_DISTANCE / 100`, f32 cannot
  // distinguish that distance from infinity, so the projection is treated as orthographic.
  const perspective = slope * MAX_DISTANCE > 100 * Math.abs(matrix[15]) ? 1 : 0;
  if (!perspective) matrix[3] = matrix[7] = matrix[11] = 0;
  mat4d.multiplyScalar(matrix, 1 / (perspective ? slope : matrix[15]), matrix);
  vec4d.scale(vec4d.add(readRow(3, clipW), readRow(0, clipX), pixelX), width / 2, pixelX);
  vec4d.scale(vec4d.subtract(clipW, readRow(1, clipY), pixelY), height / 2, pixelY);
  readRow(2, clipZ);
  if (perspective) {
    vec4d.copy(clipW, depth);
  } else {
    vec3d.cross(clipX, clipY, depth);
    vec4d.set(depth[0], depth[1], depth[2], 0, depth);
    vec4d.divScalar(depth, vec4d.length(depth), depth);
  }

  // The inverse of the matrix with rows `pixelX`, `pixelY`, `depth` and (0, 0, 0, 1) has the columns `rayX`, `rayY`,
  // `rayForward` and the ray origin.
  for (let c = 0; c < 4; c++) {
    matrix[c * 4] = pixelX[c];
    matrix[c * 4 + 1] = pixelY[c];
    matrix[c * 4 + 2] = depth[c];
    matrix[c * 4 + 3] = c === 3 ? 1 : 0;
  }
  mat4d.inverse(matrix, inverse);
  for (let i = 0; i < 16; i++)
    if (!Number.isFinite(inverse[i]))
      throwInvalidArgument(call, 'projection', projection, 'expected a matrix that is not singular');
  for (let c = 0; c < 3; c++) {
    out[offsets.rayX + c] = inverse[c];
    out[offsets.rayY + c] = inverse[4 + c];
    out[offsets.rayForward + c] = inverse[8 + c];
    out[offsets.rayOrigin + c] = inverse[12 + c];
  }
  out.set(clipZ, offsets.clipZ);
  out.set(pixelX, offsets.pixelX);
  out.set(pixelY, offsets.pixelY);
  out.set(depth, offsets.depth);
  out[offsets.sizePx] = width;
  out[offsets.sizePx + 1] = height;
  out[offsets.perspective] = perspective;
  writePlane(out, offsets.left, pixelX, -1, 1);
  writePlane(out, offsets.right, pixelX, width + 1, -1);
  writePlane(out, offsets.top, pixelY, -1, 1);
  writePlane(out, offsets.bottom, pixelY, height + 1, -1);
  writeDepthRange(out, perspective, width, height);
}

/** Writes the normalized plane on which `row` gives the pixel coordinate `edgePx`. `side` is the sign of its normal. */
function writePlane(out: Float32Array, offset: number, row: Float64Array, edgePx: number, side: number): void {
  vec4d.addScaled(row, clipW, -edgePx, plane);
  out.set(vec4d.scale(plane, side / vec3d.length(plane), plane), offset);
}

/**
 * Writes the depth range, the cascade mapping and the ray limits. The view frustum is convex and its vertices lie on
 * the four corner rays, so clipping those rays gives the depth range, also for reversed Z and an oblique near plane.
 */
function writeDepthRange(out: Float32Array, perspective: number, width: number, height: number): void {
  let near = MAX_DISTANCE;
  let far = -MAX_DISTANCE;
  let maxRayOffset = 0;
  let maxRaySlope = 0;
  for (let corner = 0; corner < 4; corner++) {
    const x = corner & 1 ? width + 1 : -1;
    const y = corner & 2 ? height + 1 : -1;
    for (let c = 0; c < 3; c++) {
      const lateral = x * inverse[c] + y * inverse[4 + c];
      origin[c] = inverse[12 + c] + (perspective ? 0 : lateral);
      direction[c] = inverse[8 + c] + (perspective ? lateral : 0);
    }
    maxRayOffset = Math.max(maxRayOffset, vec3d.length(origin));
    maxRaySlope = Math.max(maxRaySlope, vec3d.length(direction));

    let entryDepth = perspective ? 0 : -MAX_DISTANCE;
    let exitDepth = MAX_DISTANCE;
    for (let side = 0; side < 2; side++) {
      // The near and far clip planes are z >= 0 and w - z >= 0.
      vec4d.scale(clipW, side + CLIP_TOLERANCE, plane);
      vec4d.addScaled(plane, clipZ, side ? -1 : 1, plane);
      const rate = vec3d.dot(plane, direction);
      const crossingDepth = -(vec3d.dot(plane, origin) + plane[3]) / rate;
      if (rate > 0) entryDepth = Math.max(entryDepth, crossingDepth);
      if (rate < 0) exitDepth = Math.min(exitDepth, crossingDepth);
    }
    if (entryDepth < exitDepth) near = Math.min(near, entryDepth);
    // If an oblique near plane clips this entire ray, the frustum contains another ray that is unbounded.
    far = Math.max(far, entryDepth < exitDepth ? exitDepth : MAX_DISTANCE);
  }

  if (perspective) {
    const nearDepth = near > 0 && near < MAX_DISTANCE ? near : 1e-6;
    // Cull to 1/16 of the near distance, for pipelines that disable depth clipping.
    out[offsets.near] = nearDepth / 16;
    // Cascade 0 ends at scaled depth 2, which is `16 * nearDepth`. Few surfaces are nearer than that.
    out[offsets.cascadeScale] = 1 / (8 * nearDepth);
    out[offsets.cascadeOffset] = 0;
  } else {
    // The first cascades are about as deep as the view's diagonal. 1e-5 covers the f32 rounding error of a depth.
    const diagonal = Math.hypot(width * vec3d.length(inverse), height * Math.hypot(inverse[4], inverse[5], inverse[6]));
    out[offsets.near] = near - 1e-5 * Math.abs(near);
    out[offsets.cascadeScale] = 1 / diagonal;
    out[offsets.cascadeOffset] = -near / diagonal;
  }
  out[offsets.far] = far + 1e-5 * Math.abs(far);
  out[offsets.maxRayOffset] = maxRayOffset;
  out[offsets.maxRaySlope] = maxRaySlope;
}

function readMatrix(call: string, field: string, input: ArrayLike<number>): void {
  if (input?.length !== 16) throwInvalidArgument(call, field, input, 'expected 16 numbers');
  for (let i = 0; i < 16; i++) {
    if (!Number.isFinite(input[i])) throwInvalidArgument(call, `${field}[${i}]`, input[i], 'expected a finite number');
    matrix[i] = input[i];
  }
}

function readRow(row: number, out: Float64Array): Float64Array {
  return vec4d.set(matrix[row], matrix[4 + row], matrix[8 + row], matrix[12 + row], out);
}

import type { RecordLayout } from '../culling/layout.js';
import {
  ANGLE_TOLERANCE,
  createBooleanField,
  createEnumField,
  createLayersField,
  createPositionField,
  createScalarField,
  createUnitField,
  createVectorField,
  type FieldName,
  getCopiedRecords,
  type Input,
  MAX_COORDINATE,
} from '../sets/fields.js';

/** The numeric shape codes, for typed arrays and for WGSL that writes volumes. */
export const VOLUME_SHAPES = { sphere: 1, cone: 2, box: 3 } as const;
export type VolumeShape = keyof typeof VOLUME_SHAPES;

const LENGTH_OPTIONS = {
  min: 0,
  max: MAX_COORDINATE,
  rule: `expected a length from 0 to ${MAX_COORDINATE.toExponential()}`,
};

/** The fields of a volume. All per-field code (types, validation, streams and WGSL) is derived from this table. */
export const VOLUME_FIELDS = {
  shape: createEnumField(VOLUME_SHAPES, { aliases: 'type', setter: 'Shape' }),
  /** A disabled volume keeps its id and fields, and contains no point. Default: true. */
  enabled: createBooleanField(true, { aliases: 'visible isEnabled active', setter: 'Enabled' }),
  /** The center, or a cone's apex, in world space; f64 precision is preserved. Default: the origin. */
  position: createPositionField({ aliases: 'pos center centre translation apex', setter: 'Position' }),
  /** A box's full side lengths. Default: 1, 1, 1. */
  size: createVectorField([1, 1, 1], {
    ...LENGTH_OPTIONS,
    aliases: 'scale extents halfExtents halfSize dimensions width height depth',
    setter: 'Size',
  }),
  /** Orientation of a box, or of a sphere's local space: a quaternion x, y, z, w of any length. Default: identity. */
  rotation: createUnitField([0, 0, 0, 1], { aliases: 'quaternion orientation', setter: 'Rotation' }),
  /** Radius of a sphere, or of the sphere from which a cone is cut. Default: 1. */
  radius: createScalarField(1, { ...LENGTH_OPTIONS, aliases: 'range distance', setter: 'Radius' }),
  /** A cone's axis in world space, of any length. Default: -Z. */
  direction: createUnitField([0, 0, -1], { aliases: 'dir axis forward', setter: 'Direction' }),
  /** A cone's half angle, in radians from 0 to pi. Default: pi/4. */
  angle: createScalarField(Math.PI / 4, {
    min: 0,
    max: Math.PI + ANGLE_TOLERANCE,
    rule: 'expected an angle from 0 to pi, in radians and not degrees',
    aliases: 'halfAngle coneAngle outerConeAngle',
    setter: 'Angle',
  }),
  /** Shaders visit volumes by ascending `order`, and then by ascending id. It is stored as an f32. Default: 0. */
  order: createScalarField(0, {
    aliases: 'sortOrder renderOrder priority zIndex',
    setter: 'Order',
    isOptional: true,
    isInRecord: true,
  }),
  /** The extinction coefficient that the volume adds to a fog, in 1/m. Default: 0. */
  fogDensity: createScalarField(0, {
    min: 0,
    max: 1e9,
    rule: 'expected a density from 0 to 1e9',
    setter: 'FogDensity',
    isOptional: true,
    isInRecord: true,
  }),
  /** A 32-bit mask, tested against the mask that a shader passes. Default: all bits set. */
  layers: createLayersField({ setter: 'Layers' }),
};

/** shaders/volumes/frame.wgsl describes the four records. */
export const VOLUME_RECORDS: RecordLayout = {
  recordsPerItem: 4,
  optionalRecords: getCopiedRecords(VOLUME_FIELDS),
  isOrdered: true,
  hasBoxes: true,
};

export type VolumeStream = FieldName<typeof VOLUME_FIELDS> | 'positionLow';

/** One volume. Only the fields that apply to its `shape` are used. */
export interface Volume extends Input<typeof VOLUME_FIELDS, 0> {
  shape: VolumeShape;
}

/** Input of a bulk call. Each field is either one value for all volumes, or a flat array of one value per volume. */
export interface VolumeArrays extends Input<typeof VOLUME_FIELDS, 1> {
  shape: VolumeShape | ArrayLike<VolumeShape> | ArrayLike<number>;
}

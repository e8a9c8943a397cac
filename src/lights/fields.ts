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
  type Input,
  MAX_COORDINATE,
} from '../sets/fields.js';

/** The numeric light type codes, for typed arrays and for WGSL that writes lights. */
export const LIGHT_TYPES = { point: 1, spot: 2, directional: 3, rect: 4, disc: 5, sphere: 6 } as const;
export type LightType = keyof typeof LIGHT_TYPES;

/** Sentinel for an omitted value, in fields that have no constant default. No real light needs this value. */
export const UNSET = -(2 ** 127);

const CONE_ANGLE_OPTIONS = {
  min: 0,
  max: Math.PI / 2 + ANGLE_TOLERANCE,
  rule: 'expected an angle from 0 to pi/2, in radians and not degrees',
  setter: 'Cone',
  hasCustomSetter: true,
};
const SIZE_OPTIONS = {
  min: 0,
  max: MAX_COORDINATE,
  rule: 'expected a finite, non-negative number',
  isOptional: true,
  setter: 'Size',
};
const FACTOR_OPTIONS = {
  min: 0,
  rule: 'expected a finite, non-negative number',
  isOptional: true,
  isInRecord: true,
};

/** The fields of a light. All per-field code (types, validation, streams and WGSL) is derived from this table. */
export const LIGHT_FIELDS = {
  type: createEnumField(LIGHT_TYPES, { aliases: 'lightType', setter: 'Type' }),
  /** A disabled light keeps its id and fields, and emits no light. Default: true. */
  enabled: createBooleanField(true, { aliases: 'visible isEnabled active', setter: 'Enabled' }),
  /** World space; f64 precision is preserved. Default: the origin. */
  position: createPositionField({ aliases: 'pos translation location', setter: 'Position' }),
  /** The direction of emission in world space, of any length. Default: -Z. */
  direction: createUnitField([0, 0, -1], { aliases: 'dir forward target rotation quaternion', setter: 'Direction' }),
  /** Direction of a rectangle's height, a cookie's top and an IES profile's 90° plane. Default: see docs/effects.md. */
  up: createUnitField([0, 0, 0], { isOptional: true, setter: 'Up' }),
  /** A rectangle's full side lengths. For a disc or a sphere, `width` is the diameter. Defaults: 1. */
  width: createScalarField(1, { ...SIZE_OPTIONS, aliases: 'diameter' }),
  height: createScalarField(1, SIZE_OPTIONS),
  /** Linear RGB. Default: white. */
  color: createVectorField([1, 1, 1], { aliases: 'colours diffuse diffuseColor rgb', setter: 'Color' }),
  /** Candela; lux for a directional light; and cd/m² for a rectangle, disc or sphere. Default: 1. */
  intensity: createScalarField(1, {
    aliases: 'intensities power energy brightness strength candela lumens',
    setter: 'Color',
  }),
  /** Distance from the light's nearest point at which the light ends. Omitted, 0 and Infinity mean unlimited. */
  range: createScalarField(0, {
    min: 0,
    max: Number.POSITIVE_INFINITY,
    rule: 'expected a positive number, or 0 for an unlimited range',
    aliases: 'radius radii outerRadius distance maxRange maxDistance cutoffDistance attenuationRadius',
    setter: 'Range',
    hasCustomSetter: true,
    // Clamp a tiny range so that it cannot round to 0 in f32, which means unlimited.
    toStored: (range) => (range === 0 || range > 3.4e38 ? 0 : Math.max(range, 1e-30)),
  }),
  /** Radians from the axis, with 0 <= inner <= outer <= pi/2. Defaults: 0 and pi/4. */
  spot: {
    innerConeAngle: createScalarField(0, {
      ...CONE_ANGLE_OPTIONS,
      aliases: 'inner innerAngle innerCone innerSpotAngle penumbra',
    }),
    outerConeAngle: createScalarField(Math.PI / 4, {
      ...CONE_ANGLE_OPTIONS,
      aliases: 'outer outerAngle outerCone angle spotAngle coneAngle spotSize cutOff outerCutOff',
    }),
  },
  /** A 32-bit mask, tested against the mask that a shader passes. Default: all bits set. */
  layers: createLayersField(),
  /** The exponent of distance in the `three` falloff. Default: 2. */
  decay: createScalarField(2, { isOptional: true, isInRecord: true }),
  /** The coefficients of the `ogre` falloff. Default: `OGRE_TABLE` at `range`; if any is provided, 1, 0 and 0. */
  attenuation: {
    constant: createScalarField(UNSET, FACTOR_OPTIONS),
    linear: createScalarField(UNSET, FACTOR_OPTIONS),
    quadratic: createScalarField(UNSET, FACTOR_OPTIONS),
  },
  /** Linear RGB for shaders that call `clusteredSpecularIlluminance`. Default: `color`. */
  specularColor: createVectorField([UNSET, 0, 0], { aliases: 'specular', isOptional: true }),
  /** Scales the light in fog only. Default: 1. */
  fogIntensity: createScalarField(1, {
    ...FACTOR_OPTIONS,
    aliases: 'volumetricIntensity volumetricScattering',
    setter: 'FogIntensity',
  }),
  /** Four user-defined numbers, returned by `clusteredCustom`. Default: zeros. */
  custom: createVectorField([0, 0, 0, 0], { isOptional: true, isInRecord: true }),
};

/** The streams that `LightEffects` writes. */
export const EFFECT_FIELDS = {
  /** Squared chord of the cone outside which the light's IES profile is zero. */
  profileCone: createScalarField(0, { isOptional: true, isInRecord: true }),
  /** Maximum factor by which the IES profile scales the light. */
  profilePeak: createScalarField(0, { isOptional: true }),
  /** xyz: the light's up vector. w: its `EffectWord`. */
  effect: createVectorField([0, 0, 0, 0], { isOptional: true }),
  /** x: index of the shadow's first record in the effect tables. y: the `CookieTile`. z: a projector's edge slope. */
  effectAddresses: createVectorField([0, 0, 0], { isOptional: true, isInRecord: true }),
  /**
   * An engine's cookie frustum: the cotangents of its horizontal and vertical half angles, and its near and far depths.
   */
  projection: createVectorField([0, 0, 0, 0], { isOptional: true, isInRecord: true }),
};

/** The streams that an engine adapter writes for its own shader code. */
export const ENGINE_FIELDS = {
  /** Parameters of the engine's falloff. */
  engine: createVectorField([0, 0, 0, 0], { isOptional: true, isInRecord: true }),
  /** x: the light's index in `LightLists`. y and z: its include and exclude layer masks. w: engine-specific bits. */
  masks: createVectorField([0, 0, 0, 0], { isInteger: true, isOptional: true, isInRecord: true }),
};

export const EXTRA_FIELDS = { ...EFFECT_FIELDS, ...ENGINE_FIELDS };

export type LightStream = FieldName<typeof LIGHT_FIELDS & typeof EXTRA_FIELDS> | 'positionLow';

/** One light, with the fields of KHR_lights_punctual and a few more. */
export interface Light extends Input<typeof LIGHT_FIELDS, 0> {
  type: LightType;
}

/** Input of a bulk call. Each field is either one value for all lights, or a flat array of one value per light. */
export interface LightArrays extends Input<typeof LIGHT_FIELDS, 1> {
  type: LightType | ArrayLike<LightType> | ArrayLike<number>;
}

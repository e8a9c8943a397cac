/*
 * The per-view layout of lights. The build generates the WGSL module package::lights::layout from these tables.
 *
 * Each light has three records, in view space:
 *
 *     record     xyz                 w, punctual light                   w, area light
 *     position   position            1 / range², or 0 if unlimited       1 / (radius of the bounding sphere)²
 *     cone       direction           squared chord of the outer cone     half width
 *     color      color * intensity   1 / (outer - inner squared chord)   1 / range²
 *
 * An area light's bounding sphere encloses every point that the light reaches. The light also has a `shape` record,
 * with its unit right axis in xyz and its half height in w.
 */
import type { RecordLayout } from '../culling/layout.js';
import type { StructMembers } from '../gpu/layout.js';
import { getCopiedRecords } from '../sets/fields.js';
import { EXTRA_FIELDS, LIGHT_FIELDS } from './fields.js';

export const LIGHT_RECORDS: RecordLayout = {
  recordsPerItem: 3,
  optionalRecords: {
    ...getCopiedRecords({ ...LIGHT_FIELDS, ...EXTRA_FIELDS }),
    // `prepare` computes these records. `specularColor`: specular color * intensity. `effect`: the right vector and
    // `EffectWord`. `entry`: an unculled light's entry and whether the light is on. `shape`: see above.
    specularColor: ['specularColor'],
    effect: ['effect'],
    entry: ['effect'],
    shape: ['width'],
  },
  isOrdered: false,
  hasBoxes: false,
};

/** Type code of a rectangle that the engine shades, for an adapter. Its attenuation is only the window factor. */
export const ENGINE_RECT = 7;

/** Bit fields of a list entry's 10-bit tag; four bits are unused. `lightType` has capacity for seven types. */
export const LIGHT_TAG = {
  lightType: 3,
  /** The light's range comes from the set's `cutoff`, so the cutoff fade replaces the falloff's window. */
  isCutOff: 1,
  hasDecay: 1,
  /** The light's IES profile is zero outside a cone, which is used for culling. */
  hasProfileCone: 1,
};

/** Bit fields that select a light's effects. `prepare` sets `isViewMirrored`, and `LightEffects` sets the others. */
export const EFFECT_WORD = { isViewMirrored: 1, hasShadow: 1, hasCookie: 1, profile: 17 };

/** The per-set parameters of the culling passes and of shading. */
export const LIGHT_SETTINGS = {
  ambient: 'vec3f',
  cutoff: 'f32',
  /** One of `CUTOFF_FALLOFFS`, or 0 for the inverse square. */
  cutoffFalloff: 'u32',
  /** A range of ids whose records are written even if the light is culled, for shaders that read lights by id. */
  firstUnculledId: 'u32',
  unculledIdCount: 'u32',
  /** 1 if the world is left-handed, which would otherwise mirror cookies and profiles. */
  isLeftHanded: 'u32',
} satisfies StructMembers;

/** Codes of the falloffs whose cutoff range does not follow the inverse square law. */
export const CUTOFF_FALLOFFS = { three: 1, ogre: 2 };

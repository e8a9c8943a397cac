/** The WGSL modules that are generated from TypeScript tables, and have no file in shaders/. */
import { FILTER_WORD, FILTERS, MASK_WORD } from '../../src/babylon/base/layout.js';
import * as culling from '../../src/culling/layout.js';
import { COOKIE_TILE, RESAMPLE_OPTIONS } from '../../src/effects/cookies/layout.js';
import * as profiles from '../../src/effects/ies/layout.js';
import * as shadows from '../../src/effects/shadows/layout.js';
import { BONES_PER_ROW, FIRST_PAIR_LOCATION, PAIR } from '../../src/engine/casters/layout.js';
import * as fog from '../../src/fog/layout.js';
import { computeStructLayout, declareBindings, type StructMembers } from '../../src/gpu/layout.js';
import { LIGHT_TYPES, UNSET } from '../../src/lights/fields.js';
import * as lights from '../../src/lights/layout.js';
import { OGRE_TABLE } from '../../src/lights/ogre.js';
import { LIGHT_SCHEMA } from '../../src/lights/schema.js';
import { ANGLE_TOLERANCE } from '../../src/sets/fields.js';
import * as sets from '../../src/sets/header.js';
import { VOLUME_RECORDS, VOLUME_SHAPES } from '../../src/volumes/fields.js';
import { VOLUME_SCHEMA } from '../../src/volumes/schema.js';
import { generateAccessors, generateLoaders, generateSetters, type ItemTypeDescription } from './fields.js';
import {
  declareFloats,
  declareIndices,
  declareIntegers,
  declarePackedWords,
  declareRecordLoaders,
  declareStruct,
} from './wgsl.js';

export const ITEM_TYPES = {
  lights: { schema: LIGHT_SCHEMA, recordLayout: lights.LIGHT_RECORDS, nameInfix: '' },
  volumes: { schema: VOLUME_SCHEMA, recordLayout: VOLUME_RECORDS, nameInfix: 'Volume' },
} as unknown as Record<'lights' | 'volumes', ItemTypeDescription>;

/** Declares a constant for each number that `module` exports: a `u32` for an integer, otherwise an `f32`. */
function declareExportedNumbers(module: object): string {
  return Object.entries(module)
    .filter(([, value]) => typeof value === 'number')
    .map(([name, value]) => (Number.isInteger(value) ? declareIntegers : declareFloats)({ [name]: value }))
    .join('');
}

function generateCullingLayout(): string {
  const counters = Object.keys(culling.COUNTERS).map((name) => `${name}: atomic<u32>`);
  const { optionalRecords } = culling.HEADER.offsets;
  return `import item_type::host::loadRecord;
import item_type::layout::Settings;
import package::culling::cascade_statistics::CascadeStatistics;
import package::culling::interval::Range;
${declareExportedNumbers(culling)}${declareFloats({ ANGLE_TOLERANCE })}${declarePackedWords(culling.PACKED_WORDS)}
${declareIntegers({ optionalRecordsIndex: optionalRecords / 4, sumsPerCascade: culling.CASCADE_SUMS.length })}
${declareIntegers({ cellsBinding: Object.keys(culling.PASS_BINDINGS).indexOf('cells') })}
${declareIndices(culling.CASCADE_SUMS, 'SUM_')}${declareStruct('View', culling.VIEW_MEMBERS)}
${declareStruct('Slot', culling.SLOT_MEMBERS)}struct State { ${counters}, statistics: CascadeStatistics }
${declareBindings(culling.PASS_BINDINGS, 0, 0)}${declareRecordLoaders('header', culling.HEADER_MEMBERS, 0)}`;
}

/**
 * Declares an item type's `Settings`, padded to the size of `HEADER_MEMBERS.settings`. The padding is a member, because
 * wgpu miscomputes the offsets after a member with `@size`.
 */
function declareSettings(members: StructMembers): string {
  const paddingRecords = (culling.HEADER_MEMBERS.settings[1] - computeStructLayout(members).wordCount) / 4;
  if (paddingRecords < 0)
    throw new RangeError(
      `declareSettings: members take ${computeStructLayout(members).wordCount} words; ` +
        `expected at most ${culling.HEADER_MEMBERS.settings[1]}. Enlarge HEADER_MEMBERS.settings.`,
    );
  return declareStruct(
    'Settings',
    paddingRecords ? { ...members, padding: [`array<vec4u, ${paddingRecords}>`, 4 * paddingRecords] } : members,
  );
}

function generateLightsLayout(): string {
  return `import item_type::host::loadRecord;
${declareIntegers({ ...LIGHT_TYPES, engineRect: lights.ENGINE_RECT })}
${declareIntegers(lights.CUTOFF_FALLOFFS, 'FALLOFF_')}
${declareFloats({ UNSET })}
${declarePackedWords({ LightTag: lights.LIGHT_TAG, EffectWord: lights.EFFECT_WORD })}
${declareSettings(lights.LIGHT_SETTINGS)}
${declareRecordLoaders('header', lights.LIGHT_SETTINGS, culling.HEADER.offsets.settings)}`;
}

function generateEffectsLayout(): string {
  const effects = { ...profiles, ...shadows };
  const { SHADOW_ENTRY, SHADOW_RESOLUTION, SHADOW_TILE, SHADOW_WORD, PROFILE_FORMAT, PROFILE_HEADER, PROFILE_TYPES } =
    effects;
  const header = computeStructLayout(PROFILE_HEADER);
  return `import package::effects::host::clusteredLoadTableRecord;
${declareRecordLoaders('entry', SHADOW_ENTRY, undefined, 'clusteredLoadTableRecord')}
${declareExportedNumbers(effects)}
${declareIntegers(PROFILE_TYPES, 'TYPE_')}${declareIntegers(shadows.AREA_SHAPES, 'AREA_')}
${declareIntegers({ ...header.offsets, table: header.wordCount }, 'PROFILE_OFFSET_')}
${declarePackedWords({ CookieTile: COOKIE_TILE, ResampleOptions: RESAMPLE_OPTIONS, ShadowResolution: SHADOW_RESOLUTION })}
${declarePackedWords({ ShadowTile: SHADOW_TILE, ShadowWord: SHADOW_WORD, ProfileFormat: PROFILE_FORMAT })}`;
}

/**
 * Generates `computeOgreTerms(logRange)`: Ogre's linear and quadratic attenuation terms for log2 of a range. In log-log space
 * `OGRE_TABLE` is piecewise linear, so a sum of clamped ramps evaluates it without a search. Outside the table the
 * terms are proportional to 1 / range and 1 / range².
 */
function generateOgreTerms(): string {
  const logs = OGRE_TABLE.map((row) => row.map(Math.log2));
  // An f32 has about 7 significant digits.
  const formatNumbers = (...values: number[]): string => values.map((value) => Number(value.toPrecision(7))).join();
  const [first, last] = [logs[0], logs[logs.length - 1]];
  const ramps = logs.slice(1).map(([to, linear, quadratic], index) => {
    const [from, linearFrom, quadraticFrom] = logs[index];
    const slopes = formatNumbers((linear - linearFrom) / (to - from), (quadratic - quadraticFrom) / (to - from));
    return `vec2f(${slopes}) * clamp(logRange - ${formatNumbers(from)}, 0.0, ${formatNumbers(to - from)})`;
  });
  return `fn computeOgreTerms(logRange: f32) -> vec2f {
  let beyond = logRange - clamp(logRange, ${formatNumbers(first[0], last[0])});
  return exp2(vec2f(${formatNumbers(first[1], first[2])}) - vec2f(1.0, 2.0) * beyond + ${ramps.join(' + ')});
}\n`;
}

/** Returns WGSL by module path. A module is named after the TypeScript file with its table, or after its contents. */
export function generateModules(): Record<string, string> {
  const fieldModules = Object.entries(ITEM_TYPES).flatMap(([name, itemType]) => [
    [`package::${name}::fields`, generateLoaders(itemType)],
    [`package::${name}::accessors`, generateAccessors(itemType)],
    [`package::${name}::setters`, generateSetters(itemType)],
  ]);
  return {
    ...Object.fromEntries(fieldModules),
    'package::culling::layout': generateCullingLayout(),
    'package::lights::layout': generateLightsLayout(),
    'package::lights::ogre': generateOgreTerms(),
    'package::volumes::layout': declareIntegers(VOLUME_SHAPES) + declareSettings({}),
    'package::effects::layout': generateEffectsLayout(),
    'package::fog::layout': `import package::fog::host::loadSettingsRecord;
${declareExportedNumbers(fog)}${declareRecordLoaders('fog', fog.FOG_MEMBERS, 0, 'loadSettingsRecord')}`,
    'package::engine::layout': declareStruct('Pair', PAIR, FIRST_PAIR_LOCATION) + declareIntegers({ BONES_PER_ROW }),
    'package::babylon::layout':
      declarePackedWords({ FilterWord: FILTER_WORD, MaskWord: MASK_WORD }) + declareIntegers(FILTERS, 'FILTER_'),
    'package::sets::header': `${declareExportedNumbers(sets)}
${declareBindings(sets.SCATTER_BINDINGS, 0, 0)}
${declareBindings(sets.WRITE_FORWARDING_BINDINGS, 0, 0)}`,
  };
}

/**
 * A table of fields describes the items of a set (lights or volumes). Their TypeScript types, input validation and
 * streams are derived from the table. The GPU layout is a structure of arrays with one stream per field, so an update
 * uploads only the changed fields and preserves the others, which a compute shader may have written.
 */

/** Maximum magnitude of a coordinate, chosen so that squared coordinates are finite in f32. */
export const MAX_COORDINATE = 1e17;
/** Tolerance on angle limits, in radians. Exporters round pi/2 to f32 or to a few decimals, which can exceed pi/2. */
export const ANGLE_TOLERANCE = 1e-5;
const MAX_F32 = 3.4028234e38;

export type FloatArray = Float32Array | Float64Array;

/** Describes one field. `Single` is its input type in `add` and `update`, and `Bulk` its input type in bulk calls. */
export interface Field<Single = unknown, Bulk = unknown> {
  /** Phantom property that carries the two input types. Never assigned. */
  types?: [Single, Bulk];
  /** The default value. Its length is the field's component count. */
  defaultValue: number[];
  /** The inclusive range of each component. `rule` describes the range in error messages. */
  min: number;
  max: number;
  rule: string;
  /** Space-separated names that other engines use for the field. Using one throws an error that names the field. */
  aliases?: string;
  /** Whether the stream is allocated only once an item has a non-default value. Until then, `setter` has no effect. */
  isOptional?: boolean;
  /** Whether the components are `u32` on the GPU instead of `f32`. */
  isInteger?: boolean;
  /** Whether the f32 rounding error is stored in a second, optional stream named `<field>Low`. */
  isPrecise?: boolean;
  /** Maps the non-numeric values that the field accepts, such as `true` or "spot", to their stored numbers. */
  enumValues?: Map<unknown, number>;
  /** Whether the vector is normalized when stored. A zero vector leaves the item's value unchanged. */
  isUnit?: boolean;
  /** Whether shaders can read the field by id, with `clustered<Field>(id)`. The fields of a group share one record. */
  isInRecord?: boolean;
  /** Compute shaders write the field with the WGSL function `clusteredSet<setter>`. Several fields may share one. */
  setter?: string;
  /** Whether the `setter` function is defined in writer.wgsl instead of generated. */
  hasCustomSetter?: boolean;
  /** Converts one input component to its stored value. */
  toStored?(value: number): number;
}

/** Fields by name. A nested table is a group, such as `spot` in `spot.innerConeAngle`. */
export interface FieldTable {
  [name: string]: Field | FieldTable;
}

/** The input type for the fields of `Table`. `FormIndex` is 0 for a single item and 1 for a bulk call. */
export type Input<Table, FormIndex extends 0 | 1> = {
  -readonly [Name in keyof Table]?: Table[Name] extends Field
    ? NonNullable<Table[Name]['types']>[FormIndex]
    : Input<Table[Name], FormIndex>;
};

type FieldOptions = Partial<Omit<Field, 'types'>>;
export type ScalarField = Field<number, number | ArrayLike<number>>;
export type VectorField = Field<ArrayLike<number>, ArrayLike<number>>;

export function createVectorField(defaultValue: number[], options?: FieldOptions): VectorField {
  return { defaultValue, min: -MAX_F32, max: MAX_F32, rule: 'expected a number that is finite in f32', ...options };
}

export function createScalarField(defaultValue: number, options?: FieldOptions): ScalarField {
  return createVectorField([defaultValue], options) as Field<never, never>;
}

/** Creates a 32-bit mask field, with all bits set by default. */
export function createLayersField(options?: FieldOptions): ScalarField {
  return createScalarField(2 ** 32 - 1, {
    min: -(2 ** 31),
    max: 2 ** 32 - 1,
    rule: 'expected a 32-bit integer',
    aliases: 'mask layerMask cullingMask',
    isInteger: true,
    isOptional: true,
    isInRecord: true,
    ...options,
  });
}

/** Creates a world-space position field that preserves f64 precision. */
export function createPositionField(options?: FieldOptions): VectorField {
  const rule = `expected coordinates within ±${MAX_COORDINATE.toExponential()}`;
  return createVectorField([0, 0, 0], { min: -MAX_COORDINATE, max: MAX_COORDINATE, rule, isPrecise: true, ...options });
}

/** Creates a direction or quaternion field. Input of any length is accepted and normalized. */
export function createUnitField(defaultValue: number[], options?: FieldOptions): VectorField {
  const max = Number.MAX_VALUE;
  return createVectorField(defaultValue, {
    min: -max,
    max,
    rule: 'expected finite components',
    isUnit: true,
    ...options,
  });
}

export function createBooleanField(
  defaultValue: boolean,
  options?: FieldOptions,
): Field<boolean, boolean | ArrayLike<boolean> | ArrayLike<number>> {
  const enumValues = new Map([false, true].map((flag) => [flag, Number(flag)]));
  const rule = 'expected true or false';
  return createScalarField(Number(defaultValue), {
    min: 0,
    max: 1,
    rule,
    isInteger: true,
    enumValues,
    ...options,
  }) as Field<never, never>;
}

/** Creates an enum field. `codes` must be consecutive from 1. The field has no default: 0 marks an unused id. */
export function createEnumField<Name extends string>(
  codes: Record<Name, number>,
  options?: FieldOptions,
): Field<Name, Name | ArrayLike<Name> | ArrayLike<number>> {
  const enumValues = new Map<unknown, number>(Object.entries(codes));
  const names = Object.keys(codes).map((name) => `"${name}"`);
  const rule = `expected ${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
  return createScalarField(0, { min: 1, max: enumValues.size, rule, isInteger: true, enumValues, ...options }) as Field<
    never,
    never
  >;
}

/** Flattens `table` into a list of fields, each with its property path. */
export function listFields(table: FieldTable, parentPath: string[] = []): { path: string[]; field: Field }[] {
  return Object.entries(table).flatMap(([name, entry]) =>
    Array.isArray(entry.defaultValue)
      ? { path: [...parentPath, name], field: entry as Field }
      : listFields(entry as FieldTable, [...parentPath, name]),
  );
}

/** Maps each field or group with `isInRecord` to the names of the streams that a view copies into its record. */
export function getCopiedRecords(table: FieldTable): Record<string, string[]> {
  const records: Record<string, string[]> = {};
  for (const { path, field } of listFields(table)) {
    if (field.isInRecord) records[path[0]] = [...(records[path[0]] ?? []), path[path.length - 1]];
  }
  return records;
}

/** The union of the field names in `Table`, without group prefixes. */
export type FieldName<Table> = {
  [Name in keyof Table & string]: Table[Name] extends Field ? Name : keyof Table[Name] & string;
}[keyof Table & string];

import type { LightStream } from '../lights/fields.js';
import type { IdRange } from '../lights/light-clusters.js';
import { MAX_COORDINATE } from '../sets/fields.js';
import { getLowPart, type Stream } from '../sets/stream.js';

/** A change uploads the aligned block of this many ids around it, since one more `writeBuffer` costs more than its bytes. */
const UPLOAD_BLOCK_SIZE = 128;

/** Whether `value`, which may be a sum of magnitudes, is valid in a `LightSet`. Engines do not validate lights. */
export function isInRange(value: number): boolean {
  return Math.abs(value) < MAX_COORDINATE;
}

/** Returns `min` if `value` is NaN. */
export const clamp = (value: number, min: number, max: number): number => (value > min ? Math.min(value, max) : min);

/**
 * Writes one field directly into its stream, and marks a light as changed only if the value differs, because
 * engines do not report changes. The adapter must validate the values.
 */
export class FieldWriter {
  readonly #stream: Stream;
  readonly #allocateStream: () => void;
  /** For a high-precision field, the writer of the residual that rounding to f32 discards. */
  readonly #lowPartWriter: FieldWriter | undefined;
  readonly #ids: IdRange;

  constructor(stream: Stream, ids: IdRange, allocateStream: () => void, lowPartWriter?: FieldWriter) {
    this.#stream = stream;
    this.#ids = ids;
    this.#allocateStream = allocateStream;
    this.#lowPartWriter = lowPartWriter;
  }

  /** Returns one component of the stored value of light `id`, including any low part. */
  get(id: number, component = 0): number {
    const { values, width, field, isInUse } = this.#stream;
    return (
      (isInUse ? values[id * width + component] : field.defaultValue[component]) +
      (this.#lowPartWriter?.get(id, component) ?? 0)
    );
  }

  /** Allocates an optional stream now. Otherwise the first non-default value allocates it. */
  allocate(): void {
    if (!this.#stream.isInUse) this.#allocateStream();
  }

  setInteger(id: number, value: number, component = 0): void {
    const { words, width } = this.#stream;
    if (words[id * width + component] !== value) this.#store(id, component, value);
  }

  set(id: number, value: number, component = 0): void {
    const { floats, width, field } = this.#stream;
    const storedValue = field.toStored ? field.toStored(value) : value;
    if (floats[id * width + component] !== Math.fround(storedValue)) this.#store(id, component, storedValue);
  }

  /** Sets the first three components. */
  set3(id: number, x: number, y: number, z: number): void {
    const { floats, width } = this.#stream;
    const offset = id * width;
    if (
      floats[offset] === Math.fround(x) &&
      floats[offset + 1] === Math.fround(y) &&
      floats[offset + 2] === Math.fround(z)
    )
      return;
    if (!this.#stream.isInUse) {
      const { defaultValue } = this.#stream.field;
      if (x === defaultValue[0] && y === defaultValue[1] && z === defaultValue[2]) return;
      this.#allocateStream();
    }
    const target = this.#stream.floats;
    target[offset] = x;
    target[offset + 1] = y;
    target[offset + 2] = z;
    this.#markChanged(id);
  }

  setPosition(id: number, x: number, y: number, z: number): void {
    this.set3(id, x, y, z);
    this.#lowPartWriter?.set3(id, getLowPart(x), getLowPart(y), getLowPart(z));
  }

  /**
   * `setPosition` for a position that is known to have changed, from `values` at `offset`. It compares and boxes no
   * number, which saves about 6% of an adapter's time when every light moves.
   */
  overwritePosition(id: number, values: Float64Array, offset: number): void {
    const low = this.#lowPartWriter as FieldWriter;
    const lowStream = low.#stream;
    for (let axis = 0; axis < 3; axis++) {
      this.#stream.floats[3 * id + axis] = values[offset + axis];
      const lowPart = getLowPart(values[offset + axis]);
      if (lowPart !== 0) low.allocate();
      if (!lowStream.isInUse || lowStream.floats[3 * id + axis] === Math.fround(lowPart)) continue;
      lowStream.floats[3 * id + axis] = lowPart;
      low.#markChanged(id);
    }
    this.#markChanged(id);
  }

  /** Stores the normalized vector. (`x`, `y`, `z`) must be nonzero. */
  setUnit(id: number, x: number, y: number, z: number): void {
    const scale = 1 / Math.sqrt(x * x + y * y + z * z);
    this.set3(id, x * scale, y * scale, z * scale);
  }

  #store(id: number, component: number, value: number): void {
    const stream = this.#stream;
    if (!stream.isInUse) {
      if (value === stream.field.defaultValue[component]) return;
      this.#allocateStream();
    }
    stream.values[id * stream.width + component] = value;
    this.#markChanged(id);
  }

  #markChanged(id: number): void {
    const { changed } = this.#stream;
    if (changed.has(id)) return;
    const { first, count } = this.#ids;
    const start = id - ((id - first) % UPLOAD_BLOCK_SIZE);
    changed.fill(start, Math.min(UPLOAD_BLOCK_SIZE, first + count - start), true);
  }
}

/** One writer for each light stream. */
export type LightWriters = Record<LightStream, FieldWriter>;

/** Creates writers for the lights in `ids`. `allocateStream` must allocate the optional stream `name`. */
export function createLightWriters(
  streams: Record<LightStream, Stream>,
  ids: IdRange,
  allocateStream: (name: LightStream) => void,
): LightWriters {
  const createWriter = (name: LightStream): FieldWriter => {
    const lowName = `${name}Low` as LightStream;
    return new FieldWriter(
      streams[name],
      ids,
      () => allocateStream(name),
      lowName in streams ? createWriter(lowName) : undefined,
    );
  };
  return Object.fromEntries(
    (Object.keys(streams) as LightStream[]).map((name) => [name, createWriter(name)]),
  ) as LightWriters;
}

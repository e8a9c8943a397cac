import { computeStructLayout, packBitFields } from '../../gpu/layout.js';
import type { Stream } from '../../sets/stream.js';
import { TABLE_UNIT_WORDS } from '../ies/layout.js';
import type { Tables } from '../storage/tables.js';
import type { ShadowAtlas } from './atlas.js';
import { MIN_TILE_LEVEL, SHADOW_ENTRY, SHADOW_RESOLUTION, SHADOW_TILE, SHADOW_WORD } from './layout.js';
import type { Face, Shadow } from './shadow.js';
import { getViewport } from './tiles.js';

const { offsets: OFFSETS, wordCount: ENTRY_WORDS } = computeStructLayout(SHADOW_ENTRY);
/** Relative depth bias for engine shadows, which covers rounding error: about 1 mm at 10 m. */
const ENGINE_DEPTH_EPSILON = 2 ** -13;
/** Scratch space for `packEntry`. */
const words = new Uint32Array(ENTRY_WORDS);
const floats = new Float32Array(words.buffer);

/** The array of `SHADOW_ENTRY` structs, indexed by `Shadow.slot` and stored in the table buffer. */
export class ShadowTable {
  readonly #tables: Tables;
  readonly #softShadows: boolean;
  #words = new Uint32Array(0);
  #allocation: [address: number, units: number] = [0, 0];

  constructor(tables: Tables, softShadows: boolean) {
    this.#tables = tables;
    this.#softShadows = softShadows;
  }

  /** Grows the table to hold every allocated slot. */
  reserve({ slots }: ShadowAtlas): void {
    if (slots.end * ENTRY_WORDS <= this.#words.length) return;
    const oldAllocation = this.#allocation;
    this.#words = new Uint32Array(2 * slots.end * ENTRY_WORDS);
    this.#allocation = this.#tables.add('LightEffects.set', this.#words);
    this.#tables.remove(...oldAllocation);
  }

  /** Uploads the changed entries, and writes each entry's record index to its light's `effectAddresses`. */
  write({ shadows }: ShadowAtlas, effectAddresses: Stream): void {
    const tableWords = this.#words;
    const tableOffset = this.#allocation[0] * TABLE_UNIT_WORDS;
    let [first, end] = [tableWords.length, 0];
    for (const shadow of shadows.values()) {
      const entryOffset = shadow.slot * ENTRY_WORDS;
      if (effectAddresses.words[effectAddresses.width * shadow.id] !== (tableOffset + entryOffset) / 4) {
        effectAddresses.words[effectAddresses.width * shadow.id] = (tableOffset + entryOffset) / 4;
        effectAddresses.changed.fill(shadow.id, 1, true);
      }
      packEntry(shadow, this.#softShadows);
      let equalCount = 0;
      while (equalCount < ENTRY_WORDS && words[equalCount] === tableWords[entryOffset + equalCount]) equalCount++;
      if (equalCount === ENTRY_WORDS) continue;
      tableWords.set(words, entryOffset);
      first = Math.min(first, entryOffset);
      end = Math.max(end, entryOffset + ENTRY_WORDS);
    }
    if (first < end) this.#tables.write(tableOffset + first, tableWords.subarray(first, end));
  }
}

function packTile(face: Face, fullLevel: number): number {
  const { x, y } = getViewport(face);
  const downscaleShift = fullLevel - face.level;
  return packBitFields(SHADOW_TILE, {
    x: x >> MIN_TILE_LEVEL,
    y: y >> MIN_TILE_LEVEL,
    downscaleShift,
    isRendered: true,
  });
}

/** Writes a shadow's entry to `words`. An unrendered shadow gets all zeros: `far` is 0, so nothing is shadowed. */
function packEntry(
  { renderedCamera: camera, faces, settings, roundingError, areaShape }: Shadow,
  softShadows: boolean,
): void {
  words.fill(0);
  if (!camera) return;
  const { position, projection, near } = camera.frusta[0];
  const isCube = faces.length > 1;
  let coarsestLevel = camera.level;
  for (const face of faces) {
    if (!face.isRendered) continue;
    const index = isCube ? face.index : 2;
    words[(index < 3 ? OFFSETS.positiveTiles : OFFSETS.negativeTiles) + (index % 3)] = packTile(face, camera.level);
    coarsestLevel = Math.min(coarsestLevel, face.level);
  }
  for (let c = 0; c < 3; c++) {
    floats[OFFSETS.positionHigh + c] = position[c];
    floats[OFFSETS.positionLow + c] = position[c] - floats[OFFSETS.positionHigh + c];
    floats[OFFSETS.right + c] = projection.right[c] / projection.tangentX;
    floats[OFFSETS.down + c] = -projection.up[c] / projection.tangentY;
    floats[OFFSETS.forward + c] = projection.forward[c];
  }

  // The angular size of a texel at full resolution, and in the coarsest tile.
  const fullTexelAngle = 2 * Math.max(projection.tangentX / camera.width, projection.tangentY / camera.height);
  const texelAngle = fullTexelAngle * 2 ** (camera.level - coarsestLevel);
  const { blurX, blurY, isFromEngine, isNearest } = settings;
  const blur = Math.max(blurX, blurY);
  // Four bilinear taps at ±0.5 texels cover 3 x 3 texels, like a disc with a radius of one texel, but without noise.
  const isSoftened = softShadows && blur < 1.01 * texelAngle;
  const filter = isSoftened ? 'grid' : settings.filter;
  const taps = isSoftened ? 2 : settings.taps;
  floats[OFFSETS.filterRadius] = (isSoftened ? texelAngle / 2 : blurX) / projection.tangentX;
  floats[OFFSETS.filterRadius + 1] = (isSoftened ? texelAngle / 2 : blurY) / projection.tangentY;
  words[OFFSETS.resolution] = packBitFields(SHADOW_RESOLUTION, { maxX: camera.width - 1, maxY: camera.height - 1 });
  words[OFFSETS.shadowWord] = packBitFields(SHADOW_WORD, {
    isCube,
    areaShape,
    isNearest: isNearest && !isSoftened,
    isGrid: filter !== 'disc',
    isVariance: filter === 'variance',
    tapCount: filter === 'disc' ? taps : taps * taps,
    strength: Math.round(0xffff * settings.strength),
  });

  // The casters' slope bias covers one tap on a sloped surface. A relative bias of `texelAngle / 2` covers rounding on
  // a surface that faces the light.
  floats[OFFSETS.depthScale] =
    near * settings.depthScale * (1 + (isFromEngine ? ENGINE_DEPTH_EPSILON : texelAngle / 2));
  floats[OFFSETS.depthOffset] = settings.depthOffset;
  // An engine user's bias already covers a disc filter at full resolution, so only the extra size of a coarser texel is
  // added. A grid extends √2 times its radius, at the corners.
  const filterBiasAngle =
    filter !== 'disc' ? Math.SQRT2 * (isSoftened ? texelAngle / 2 : blur) : isFromEngine ? 0 : blur;
  floats[OFFSETS.slopeBiasAngle] =
    filterBiasAngle + (isFromEngine ? texelAngle - fullTexelAngle : 0) + settings.slopeBiasTexels * texelAngle;
  floats[OFFSETS.unbiasedFraction] = filter === 'disc' ? settings.unbiasedFraction : 0;
  floats[OFFSETS.roundingError] = roundingError;
  floats[OFFSETS.normalBias] = settings.normalBias;
  floats[OFFSETS.far] = Math.min(settings.far, 3e38);
  words[OFFSETS.engineWord] = settings.engineWord;
  floats.set(settings.engineTerms, OFFSETS.engineTerms);
}

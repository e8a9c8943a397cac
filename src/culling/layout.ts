/*
 * The memory layout of one view. docs/how-it-works.md defines the terms. Shaders read two buffers:
 *
 *   records (vec4u): | header | list lengths | cascades | item records | optional records, by field and then by id |
 *   indices (u32):   | visible list -> <- global list | extra jobs | pool | block owners | cells |
 *
 * Before the cells, the index buffer is an array of slots. A slot is two words: an entry and a payload.
 *
 *   region                     entry                                      payload
 *   visible list, extra jobs   `Entry`                                    `Job`
 *   global list                `Entry`                                    unused
 *   pool                       `Entry`, or a sorted `SliceRange`          `SliceRange`; after `mask`, a slice mask
 *   block owners               the index of the cell that has the block   the queue of cells with long lists
 *
 * Entries and payloads are interleaved because `fill` writes both, and a slot is in one cache line. Only item types
 * with ordered lists have sorted slice ranges and block owners.
 *
 * The build generates the WGSL module package::culling::layout from the tables in this file.
 */
import { type Bindings, computeStructLayout, READ_ONLY, READ_WRITE, type StructMembers } from '../gpu/layout.js';

export const WORKGROUP_SIZE = 64;
/** Each cascade is twice as deep as the previous one, so 32 cover a wider range than an f32 depth buffer resolves. */
export const CASCADE_COUNT = 32;
/** Slots per block. A slice mask has one bit per slot, and each slot stores the mask of one slice of the cell. */
export const BLOCK_SIZE = 32;
export const SLICES_PER_CELL = BLOCK_SIZE;
/** The capacities for cells and for extra jobs, per block of the pool. */
export const CELLS_PER_BLOCK = 4;
export const JOBS_PER_BLOCK = 2;
/** The grid layout's memory estimate may use at most this fraction of the pool, to allow for estimation error. */
export const MAX_POOL_OCCUPANCY = 0.95;
/** `binSmallSet` runs `BLOCK_SIZE` invocations per cell, so cells are limited. This allows 64-pixel tiles at 1080p. */
export const MAX_SMALL_SET_CELLS = 1024;
/** The maximum number of items per invocation of `prepare`. */
export const MAX_ITEMS_PER_THREAD = 32;
export const MAX_OPTIONAL_RECORDS = 16;
/** A flag in a cell's `end`. It is set during the `count` pass, and stays set if the cell's list overflows the pool. */
export const UNALLOCATED = 2 ** 31;

export const ID_BITS = 22;
const SLICE_BITS = /* @__PURE__ */ Math.log2(SLICES_PER_CELL);

export const PACKED_WORDS = {
  /** An item in a list. The item type defines `tag`: what shading needs before it loads any record. */
  Entry: { id: ID_BITS, tag: 10 },
  /** The slices of a cell that item `id` overlaps, both ends inclusive. */
  SliceRange: { id: ID_BITS, firstSlice: SLICE_BITS, lastSlice: SLICE_BITS },
  /**
   * Part `partIndex` of `partCount` equal parts of an item's tiles in `cascade`. If `partCount` is 0, all of the item's
   * tiles in `cascade` and in later cascades. A job with `isSmall` is never split.
   */
  Job: { partIndex: 10, partCount: 10, cascade: 6, isSmall: 1 },
  TilePair: { x: 16, y: 16 },
  /** A cascade's tiles are 2^tileShift pixels square, and the cascade has 2^sliceGroupShift slice groups. */
  CascadeCells: { firstCell: 24, tileShift: 4, sliceGroupShift: 4 },
};

/** The view parameters that shading reads. Positions are in view space, scaled to world units. */
export const HEADER_MEMBERS = {
  /** Matrix rows that map a position to its pixel coordinate (from the top left) times w, and to its view depth. */
  pixelX: 'vec4f',
  pixelY: 'vec4f',
  depth: 'vec4f',
  sizePx: 'vec2f',
  /** The depth of every visible point is in [near, far]. */
  near: 'f32',
  far: 'f32',
  /** World units per unit of the application's view space. */
  worldScale: 'f32',
  /** 1 if w is the depth; 0 if the view is orthographic, where w is 1. */
  perspective: 'f32',
  /** A depth's cascade is floor(log2(depth * cascadeScale + cascadeOffset)). */
  cascadeScale: 'f32',
  cascadeOffset: 'f32',
  /** Offsets in the index buffer: `cellsOffset` in words, `poolOffset` and `ownersOffset` in slots. */
  cellsOffset: 'u32',
  poolOffset: 'u32',
  ownersOffset: 'u32',
  /** The index of the slot after the global list, which is the first slot of the extra jobs. */
  listsEnd: 'u32',
  /** The eye's world position, as the nearest f32 and the rounding remainder. */
  eyeHigh: 'vec3f',
  eyeLow: 'vec3f',
  /** Always 0. The shader compiler cannot constant-fold this value, so it serves as an optimization barrier. */
  zero: 'u32',
  /** The columns of the matrix that maps a position to its world-space offset from the eye. */
  toWorldX: 'vec3f',
  toWorldY: 'vec3f',
  toWorldZ: 'vec3f',
  /** The point at pixel (x, y) and depth z is rayOrigin + z rayForward + w (x rayX + y rayY). */
  rayForward: 'vec3f',
  /** Every point in the view at depth z is within maxRayOffset + |z| maxRaySlope of the view-space origin. */
  maxRayOffset: 'f32',
  rayX: 'vec3f',
  maxRaySlope: 'f32',
  rayY: 'vec3f',
  rayOrigin: 'vec3f',
  /** The matrix row that maps a position to its value in the depth buffer, times w. */
  clipZ: 'vec4f',
  /** For each optional record, the index of item 0's record, or 0 if the set does not use that record. */
  optionalRecords: ['array<vec4u, 4>', MAX_OPTIONAL_RECORDS],
  /** Defined by the item type. */
  settings: ['Settings', 8],
} satisfies StructMembers;

/** The passes' uniform. Its first members are the header, which `prepare` copies to the record buffer. */
export const VIEW_MEMBERS = {
  ...HEADER_MEMBERS,
  /** `rotationX`, `rotationY` and `rotationZ` are the rows of the world-to-view rotation. */
  rotationX: 'vec3f',
  idLimit: 'u32',
  rotationY: 'vec3f',
  itemsPerThread: 'u32',
  rotationZ: 'vec3f',
  poolBlocks: 'u32',
  /** The frustum's side planes, with inward unit normals, one pixel outside the viewport. */
  left: 'vec4f',
  right: 'vec4f',
  top: 'vec4f',
  bottom: 'vec4f',
  /** From the options `tileSize` and `depthSlices`. 0 selects the automatic value. */
  fixedTileShift: 'u32',
  fixedSliceGroups: 'u32',
  /** 1 if `binSmallSet` builds the lists, otherwise 0. */
  isSmallSet: 'u32',
} satisfies StructMembers;

export const HEADER = computeStructLayout(HEADER_MEMBERS);
export const VIEW = computeStructLayout(VIEW_MEMBERS);

/** Record indices. The header is followed by the lengths of the visible and global lists, then by the cascades. */
export const LIST_LENGTHS_INDEX = HEADER.wordCount / 4;
export const CASCADE_RECORDS_INDEX = LIST_LENGTHS_INDEX + 1;
export const RECORDS_PER_CASCADE = 2;
export const ITEM_RECORDS_INDEX = CASCADE_RECORDS_INDEX + RECORDS_PER_CASCADE * CASCADE_COUNT;

/** The sums that `prepare` accumulates per cascade. cascade-statistics.wgsl defines them. */
export const CASCADE_SUMS = [
  'count',
  'halfPerimeter',
  'area',
  'areaOverHalfPerimeter',
  'chord',
  'chordTimesHalfPerimeter',
  'chordTimesArea',
];
/** The words of statistics per cascade: two for each sum, and one for each face of the bounding box. */
export const STATISTICS_WORDS = 2 * CASCADE_SUMS.length + 6;

/** The counters that the passes share and `readStats` reads. In the state buffer, the cascade statistics follow. */
export const COUNTER_MEMBERS = {
  visibleCount: 'u32',
  globalCount: 'u32',
  /** The cascade whose depth range contains the distance to the farthest visible item's center. */
  farthestCascade: 'u32',
  /** The extra jobs requested, and the slots left unwritten by the first request that exceeded the capacity. */
  extraJobCount: 'u32',
  unusedJobSlots: 'u32',
  /** The maximum number of tiles that one invocation tested. */
  maxTilesPerThread: 'u32',
  cellCount: 'u32',
  /** The blocks that the cells requested, which may exceed `poolBlocks`. */
  requestedBlocks: 'u32',
  /** The estimated blocks for the chosen grid layout, and the pool size that the uncoarsened layout would need. */
  estimatedBlocks: 'u32',
  idealBlocks: 'u32',
  /**
   * Written by `checkOverflow`: flags that skip the retry's dispatches, and the `requestedBlocks` and `estimatedBlocks`
   * of a first attempt that overflowed.
   */
  skipsBinning: 'u32',
  skipsAllocating: 'u32',
  firstAttemptBlocks: 'u32',
  firstAttemptEstimate: 'u32',
  listCount: 'u32',
  entryCount: 'u32',
  maxListLength: 'u32',
  overflowedCells: 'u32',
  /** The number of lists that `sortLists` queued for `sortLongLists`. */
  longListCount: 'u32',
} satisfies StructMembers;

export const COUNTERS = computeStructLayout(COUNTER_MEMBERS).offsets;
export const STATE_WORDS = Object.keys(COUNTERS).length + CASCADE_COUNT * STATISTICS_WORDS;

export const SLOT_MEMBERS = { entry: 'u32', payload: 'u32' } satisfies StructMembers;

export const PASS_BINDINGS = {
  /** The encode's uniform slot, bound twice: as a struct, and as the header's raw records. */
  view: ['View', { buffer: { hasDynamicOffset: true } }],
  header: [`array<vec4u, ${LIST_LENGTHS_INDEX}>`, { buffer: { hasDynamicOffset: true } }],
  /** The set's buffer. */
  source: ['array<u32>', READ_ONLY],
  state: ['State', READ_WRITE],
  records: ['array<vec4u>', READ_WRITE],
  /** The index buffer, bound as two ranges: the slots, and each cell's list as a start and an end slot index. */
  slots: ['array<Slot>', READ_WRITE],
  cells: ['array<Range>', READ_WRITE],
} satisfies Bindings;

/** The record and index buffers as shading binds them, under names that start with `prefix`. */
export function createShadingBindings(prefix: string): Bindings {
  return { [`${prefix}Records`]: ['array<vec4u>', READ_ONLY], [`${prefix}Indices`]: ['array<u32>', READ_ONLY] };
}

/** An item type's records in a view, and the culling features that the item type needs. */
export interface RecordLayout {
  recordsPerItem: number;
  /** Each optional record, with the streams that require it. A record exists while one of its streams is in use. */
  optionalRecords: Record<string, string[]>;
  /** Whether every list is sorted by `loadSortOrder` and then id. An ordered item type has no tags and no global list. */
  isOrdered: boolean;
  hasBoxes: boolean;
}

/** For each of `optionalRecords`, whether one of `streams` requires it. */
export function findRecordsInUse({ optionalRecords }: RecordLayout, streams: string[]): boolean[] {
  return Object.values(optionalRecords).map((requiredStreams) =>
    requiredStreams.some((name) => streams.includes(name)),
  );
}

export function countRecordsPerItem(layout: RecordLayout, streams: string[]): number {
  return layout.recordsPerItem + findRecordsInUse(layout, streams).filter(Boolean).length;
}

/** The maximum item count whose records fit in a binding of `bytes`, and whose ids fit in `ID_BITS`. */
export function getMaxItemsPerView(layout: RecordLayout, bytes: number, streams: string[]): number {
  return Math.min((bytes / 16 - ITEM_RECORDS_INDEX) / countRecordsPerItem(layout, streams), 2 ** ID_BITS);
}

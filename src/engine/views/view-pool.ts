import type { ClustersOptions } from '../../culling/options.js';
import type { ClusterView } from '../../culling/view.js';
import type { IdRange } from '../../lights/light-clusters.js';
import type { LightSet } from '../../lights/light-set.js';
import { CulledView } from './culled-view.js';

/** A view that `cull` has not used for this many frames is freed. */
const MAX_IDLE_FRAMES = 300;

interface Entry {
  view: CulledView;
  passId: number;
  /** The engine's command encoder, and its frame, at the last `cull`. Draws in that encoder read `view`. */
  encoder: object;
  frameId: number;
  cameras: ClusterView[];
}

/** The views of an engine that submits a whole frame at once, so that no two passes of a frame can share one. */
export class ViewPool {
  readonly #lights: LightSet;
  readonly #options: ClustersOptions;
  #entries: Entry[] = [];
  #lastEntry: Entry | undefined;
  #hasReplacedBuffers = false;

  constructor(lights: LightSet, options: ClustersOptions = {}) {
    this.#options = options;
    this.#lights = lights;
  }

  /** The view of the last `cull`. */
  get lastView(): CulledView | undefined {
    return this.#lastEntry?.view;
  }

  /** Whether the last `cull` was for draws in `encoder`. */
  isReadBy(encoder: object): boolean {
    return this.#lastEntry?.encoder === encoder;
  }

  hasPass(passId: number): boolean {
    return this.#entries.some((entry) => entry.passId === passId);
  }

  /** The cameras that were culled for in frame `frameId` or later. */
  getCamerasSince(frameId: number): ClusterView[] {
    return this.#entries.flatMap((entry) => (entry.frameId >= frameId ? entry.cameras : []));
  }

  /**
   * Culls into the first view of `passId` that no draw in `encoder` reads, so every frame uses the views in the same
   * order.
   */
  cull(passId: number, encoder: object, frameId: number, cameras: ClusterView[], unculledIds: IdRange): CulledView {
    let entry = this.#entries.find((candidate) => candidate.passId === passId && candidate.encoder !== encoder);
    const isNew = !entry;
    if (entry) Object.assign(entry, { encoder, frameId, cameras });
    else {
      entry = { view: new CulledView(this.#lights, this.#options), passId, encoder, frameId, cameras };
      this.#entries.push(entry);
    }
    const hasReplacedBuffers = cullEntry(entry, unculledIds);
    this.#hasReplacedBuffers ||= hasReplacedBuffers && !isNew;
    this.#lastEntry = entry;
    return entry.view;
  }

  /** Culls every view again for its last cameras. Returns whether any buffers were replaced since the last call. */
  cullAll(unculledIds: IdRange): boolean {
    let hasReplacedBuffers = this.#hasReplacedBuffers;
    for (const entry of this.#entries) if (cullEntry(entry, unculledIds)) hasReplacedBuffers = true;
    this.#hasReplacedBuffers = false;
    return hasReplacedBuffers;
  }

  freeIdleViews(frameId: number): void {
    this.#entries = this.#entries.filter((entry) => {
      const isIdle = frameId - entry.frameId > MAX_IDLE_FRAMES;
      if (isIdle) entry.view.destroy();
      return !isIdle;
    });
  }

  destroy(): void {
    for (const { view } of this.#entries) view.destroy();
  }
}

/** Returns whether the view's buffers were replaced. */
function cullEntry({ view, cameras }: Entry, unculledIds: IdRange): boolean {
  const [oldRecords] = view.buffers;
  view.cull(cameras, unculledIds);
  return view.buffers[0] !== oldRecords;
}

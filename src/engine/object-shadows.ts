import type { ClusterView } from '../culling/view.js';
import type { BoundsIndex } from '../effects/shadows/bounds-index.js';
import type { ScheduleLimits } from '../effects/shadows/schedule.js';
import { ShadowSettings } from '../effects/shadows/shadow.js';
import type { Shadows } from '../effects/shadows/shadows.js';
import { ResourceTracker } from '../gpu/resource-tracker.js';
import type { LightSet } from '../lights/light-set.js';
import { CasterBatcher } from './casters/caster-batcher.js';
import { type CasterFilter, passesFilter } from './casters/caster-filter.js';
import { type CasterSource, CasterTracker } from './casters/caster-tracker.js';
import { ShadowPass } from './casters/shadow-pass.js';

/**
 * The largest spot half angle, in radians, for which an engine's shadow uses one face. Wider spots use a cube map,
 * because the texel density at the center of a single face tends to 0 as the angle approaches pi/2.
 */
export const MAX_SINGLE_FACE_ANGLE = 1.5;

/** The settings of a shadow whose casters are an engine's. For a light object, the adapter rewrites them in each render. */
export class ObjectShadow extends ShadowSettings {
  /** The caster filters of the current render and of the previous render. */
  readonly casterFilter: CasterFilter;
  readonly lastCasterFilter: CasterFilter;
  /** Whether to re-render the shadow even if `isFrozen` is set. `ObjectShadows.update` resets this flag. */
  isForced = false;

  /** The shadows that `LightEffects.set` creates share `bulkCasterFilter`, and keep the core's automatic bias. */
  constructor(bulkCasterFilter?: CasterFilter) {
    super();
    this.isFromEngine = !bulkCasterFilter;
    this.casterFilter = bulkCasterFilter ?? { layers: 0, meshes: undefined };
    this.lastCasterFilter = { ...this.casterFilter };
  }
}

/** The arguments of `ObjectShadows.update` for one render. */
export interface ShadowsUpdate<Mesh> {
  views: ClusterView[];
  limits: ScheduleLimits;
  /** Calls `tracker.visit` for each caster of the scene. */
  traverse(tracker: CasterTracker<Mesh>): void;
  /** Whether to skip `traverse`, and reuse the casters of the previous update. */
  reusesCasters: boolean;
}

/** Invalidates the shadow faces whose casters have changed, and builds the `ShadowPass` for each render. */
export class ObjectShadows<Mesh> {
  readonly #device: GPUDevice;
  readonly #shadows: Shadows;
  readonly #resources: ResourceTracker;
  readonly #tracker: CasterTracker<Mesh>;
  readonly #batcher: CasterBatcher;
  #hasTraversed = false;

  constructor({ device, timeline }: LightSet, shadows: Shadows, source: CasterSource<Mesh>) {
    this.#device = device;
    this.#shadows = shadows;
    this.#resources = new ResourceTracker(timeline);
    this.#tracker = new CasterTracker(source);
    this.#batcher = new CasterBatcher(device, this.#resources);
  }

  /** Returns the pass that the adapter must draw, or undefined if no face needs rendering. */
  update({ views, limits, traverse, reusesCasters }: ShadowsUpdate<Mesh>): ShadowPass<Mesh> | undefined {
    const { atlas } = this.#shadows;
    const { store } = this.#tracker;
    const hasShadows = atlas.shadows.size > 0;
    // If no light has a shadow, `endTraversal` runs without `traverse`, which releases every caster.
    if (!reusesCasters || !hasShadows || !this.#hasTraversed) {
      if (hasShadows) traverse(this.#tracker);
      this.#tracker.endTraversal();
      this.#hasTraversed = hasShadows;
    }
    const getSettings = (id: number): ObjectShadow => atlas.shadows.get(id)?.settings as ObjectShadow;

    const intersectsChange = this.#tracker.changes.take();
    if (intersectsChange)
      atlas.invalidate((frustum, id) => intersectsChange(frustum, getSettings(id).lastCasterFilter));
    // A changed filter invalidates the faces that intersect a caster which the change adds or removes. Shadows often
    // share the same old and new filters, so the index of those casters is cached for each pair of filters.
    const filterChanges: { from: CasterFilter; to: CasterFilter; index: BoundsIndex }[] = [];
    for (const shadow of atlas.shadows.values()) {
      const settings = shadow.settings as ObjectShadow;
      const { casterFilter, lastCasterFilter } = settings;
      shadow.isForced ||= settings.isForced;
      settings.isForced = false;
      if (areFiltersEqual(casterFilter, lastCasterFilter)) continue;
      for (const face of shadow.faces) {
        if (!face.isRendered) continue;
        let filterChange = filterChanges.find(
          ({ from, to }) => areFiltersEqual(from, lastCasterFilter) && areFiltersEqual(to, casterFilter),
        );
        if (!filterChange) {
          filterChange = {
            from: { ...lastCasterFilter },
            to: casterFilter,
            index: this.#indexFilterDifference(lastCasterFilter, casterFilter),
          };
          filterChanges.push(filterChange);
        }
        face.isStale ||= filterChange.index.some(face.frustum, () => true);
      }
      Object.assign(lastCasterFilter, casterFilter);
    }

    const plan = this.#shadows.plan(views, limits);
    if (plan.faces.length === 0) return undefined;
    return new ShadowPass(
      this.#device,
      plan,
      this.#shadows.texture,
      store,
      this.#batcher,
      (id) => getSettings(id).casterFilter,
    );
  }

  destroy(): void {
    this.#resources.destroy();
  }

  /** Returns an index of the casters that pass exactly one of the filters `a` and `b`. */
  #indexFilterDifference(a: CasterFilter, b: CasterFilter): BoundsIndex {
    const { owners, layers } = this.#tracker.store;
    const isIncluded = (casterFilter: CasterFilter, id: number): boolean =>
      passesFilter(casterFilter, owners[id]?.mesh, layers[id]);
    return this.#tracker.store.createIndex((id) => isIncluded(a, id) !== isIncluded(b, id));
  }
}

const areFiltersEqual = (a: CasterFilter, b: CasterFilter): boolean => a.layers === b.layers && a.meshes === b.meshes;

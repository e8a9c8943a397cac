import passesWgsl from '../../shaders/lights/cull.wgsl?linked';
import { Clusters, compileAsync } from '../culling/clusters.js';
import type { ClustersOptions } from '../culling/options.js';
import type { ViewStats } from '../culling/stats.js';
import { computeStructLayout } from '../gpu/layout.js';
import { getCutoffFalloff } from './falloff.js';
import { LIGHT_RECORDS, LIGHT_SETTINGS } from './layout.js';
import type { LightSet } from './light-set.js';
import { LIGHT_SCHEMA } from './schema.js';
import { createShadingWgsl, type WgslOptions } from './shading.js';

/** Statistics of the last submitted encode. */
export interface ClusterStats extends ViewStats {
  /** Number of lights that may reach the view, including `globalLights`. */
  visibleLights: number;
  /** Number of lights that every point tests: directional lights, and point lights that reach the whole view. */
  globalLights: number;
  /** GPU memory of the `LightSet`, in bytes. Other views may share the set. */
  lightBytes: number;
}

/** @internal Consecutive light ids. */
export interface IdRange {
  first: number;
  count: number;
}

/** @internal */
export const NO_IDS: IdRange = { first: 0, count: 0 };

const ITEM_TYPE = { name: 'LightClusters', schema: LIGHT_SCHEMA, recordLayout: LIGHT_RECORDS, passesWgsl };
const SETTINGS_OFFSETS = computeStructLayout(LIGHT_SETTINGS).offsets;

/** @internal Equivalent to `LightClusters.compileAsync`, for an adapter that has no view yet. */
export function compileCulling(lights: LightSet): Promise<void> {
  return compileAsync(lights, ITEM_TYPE);
}

/** Assigns the lights of a `LightSet` to the clusters of one view. */
export class LightClusters extends Clusters {
  /** @internal A range of ids whose records are written even if culled, for shaders that read lights by id. */
  unculledIds = NO_IDS;
  readonly #lights: LightSet;

  constructor(device: GPUDevice, lights: LightSet, options: ClustersOptions = {}) {
    super(device, lights, ITEM_TYPE, options);
    this.#lights = lights;
  }

  /** Returns the bindings and functions to prepend to your shader. */
  wgsl(options: WgslOptions = {}): string {
    return createShadingWgsl(this.assertAlive('wgsl'), this.#lights.device, this.#lights.falloff, options);
  }

  /** Reads back the statistics of the last submitted encode, without stalling rendering. */
  async readStats(): Promise<ClusterStats> {
    const { view, visible, global, setBytes } = await this.readViewStats();
    return { ...view, visibleLights: visible + global, globalLights: global, lightBytes: setBytes };
  }

  /** @internal */
  protected override writeSettings(words: Uint32Array, floats: Float32Array, offset: number): void {
    const { ambient, cutoff, falloff } = this.#lights;
    floats.set(ambient, offset + SETTINGS_OFFSETS.ambient);
    floats[offset + SETTINGS_OFFSETS.cutoff] = cutoff;
    words[offset + SETTINGS_OFFSETS.cutoffFalloff] = getCutoffFalloff(falloff);
    words[offset + SETTINGS_OFFSETS.firstUnculledId] = this.unculledIds.first;
    words[offset + SETTINGS_OFFSETS.unculledIdCount] = this.unculledIds.count;
    words[offset + SETTINGS_OFFSETS.isLeftHanded] = Number(this.#lights.isLeftHanded);
  }
}

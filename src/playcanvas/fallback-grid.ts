import type { AppBase, Light } from 'playcanvas';
import { createGrid, type Grid } from './base/internals.js';

/** PlayCanvas's own grid, for materials that cannot read the library's clusters. It grows until it drops no light. */
export class FallbackGrid {
  readonly grid: Grid;
  readonly #app: AppBase;
  #maxLights = 1;
  #maxLightsPerCell = 1;

  constructor(app: AppBase) {
    this.grid = createGrid(app);
    this.#app = app;
  }

  /** `visibleCount` of `lights` are visible. */
  update(lights: Set<Light>, visibleCount: number): void {
    const { cells, cookiesEnabled, shadowsEnabled, areaLightShapes } = this.#app.scene.lighting;
    const { maxTextureSize } = this.#app.graphicsDevice;
    // The grid has one texture row for each light, and one texel for each entry of a cell.
    const capacityLimit = Math.min(maxTextureSize / 2, maxTextureSize ** 2 / (2 * cells.x * cells.y * cells.z));
    if (visibleCount > this.#maxLights) this.#maxLights = Math.min(2 * visibleCount, maxTextureSize - 1);
    for (;;) {
      const [maxLights, maxLightsPerCell] = [this.#maxLights, this.#maxLightsPerCell];
      this.grid.update(lights, { cells, cookiesEnabled, shadowsEnabled, areaLightShapes, maxLights, maxLightsPerCell });
      if (!this.grid.counts.includes(maxLightsPerCell) || 2 * maxLightsPerCell > capacityLimit) return;
      this.#maxLightsPerCell *= 2;
    }
  }
}

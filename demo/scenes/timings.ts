import type { LightClusters } from 'webgpu-clustered-lights';
import { formatNumber } from '../../scenes/text.js';
import type { DemoScene } from './demo-scene.js';

/** Displays the mean frame time, the mean CPU time and the `LightClusters` statistics, updated every 500 ms. */
export class TimingsPanel {
  readonly #output: HTMLElement;
  #intervalStartMs = performance.now();
  #frameCount = 0;
  #totalCpuMs = 0;

  constructor(output: HTMLElement) {
    this.#output = output;
  }

  recordFrame(
    cpuMs: number,
    clusters: LightClusters,
    { lights, effects }: DemoScene,
    extraLines: Record<string, string> = {},
  ): void {
    this.#frameCount++;
    this.#totalCpuMs += cpuMs;
    const elapsedMs = performance.now() - this.#intervalStartMs;
    if (elapsedMs < 500) return;
    const [meanFrameMs, meanCpuMs] = [elapsedMs / this.#frameCount, this.#totalCpuMs / this.#frameCount];
    [this.#intervalStartMs, this.#frameCount, this.#totalCpuMs] = [performance.now(), 0, 0];
    const atlasBytes = effects?.atlasBytes ?? 0;
    clusters.readStats().then(
      ({ passMs, visibleLights, viewBytes, lightBytes }) => {
        const lines = {
          lights: `${formatNumber(lights.count)} (${formatNumber(visibleLights)} in view)`,
          frame: `${meanFrameMs.toFixed(1)} ms`,
          culling: passMs
            ? `${Object.values(passMs)
                .reduce((a, b) => a + b)
                .toFixed(2)} ms`
            : 'no timestamps on this GPU',
          CPU: `${meanCpuMs.toFixed(2)} ms`,
          memory: `${((viewBytes + lightBytes + atlasBytes) / 2 ** 20).toFixed(1)} MiB`,
          ...extraLines,
        };
        this.#output.textContent = Object.entries(lines)
          .map(([name, value]) => name.padEnd(9) + value)
          .join('\n');
      },
      // `readStats` rejects if a scene change destroys `clusters` before the readback completes.
      () => {},
    );
  }
}

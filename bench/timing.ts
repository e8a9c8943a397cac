import { quantile } from 'd3-array';
import { getLitFraction } from '../scenes/gpu.js';

/** A renderer configuration whose frames are timed. */
export interface BenchmarkTarget {
  device: GPUDevice;
  /** Animates the scene to frame number `frame`, then encodes and submits the frame. */
  draw(frame: number): void;
  /** Reads back the last frame as RGBA8. */
  readPixels(): Promise<Uint8Array>;
  destroy(): void;
}

export interface ShadowBenchmarkTarget extends BenchmarkTarget {
  /** Returns the number of shadow views rendered in the last frame. */
  getShadowViewCount(): number;
  /** Gives the light objects their shadows, in a scene with `startsWithoutShadows`. */
  addShadows(): void;
  /** Forces the next frame to render every shadow. */
  invalidateShadows(): void;
}

/** The median and quartiles of a set of timing samples, in milliseconds. */
export interface TimingStats {
  median: number;
  lowerQuartile: number;
  upperQuartile: number;
  sampleCount: number;
}

export interface FrameTimings {
  /** Wall time per frame, from the first `draw` call until the GPU queue is idle. */
  frame: TimingStats;
  /** Time per frame spent inside `draw`. */
  cpu: TimingStats;
}

/** Approximate duration of one timed batch of frames. Batching amortizes the queue's latency on a fast GPU. */
const BATCH_DURATION_MS = 40;

export function computeTimingStats(samples: number[]): TimingStats {
  const [lowerQuartile, median, upperQuartile] = [0.25, 0.5, 0.75].map((fraction) => quantile(samples, fraction) ?? 0);
  return { median, lowerQuartile, upperQuartile, sampleCount: samples.length };
}

type Drawable = Pick<BenchmarkTarget, 'device' | 'draw'>;

export async function timeFrames(
  target: Drawable,
  firstFrame: number,
  frameCount: number,
): Promise<{ frame: number; cpu: number }> {
  const start = performance.now();
  for (let frame = firstFrame; frame < firstFrame + frameCount; frame++) target.draw(frame);
  const cpu = performance.now() - start;
  await target.device.queue.onSubmittedWorkDone();
  return { frame: (performance.now() - start) / frameCount, cpu: cpu / frameCount };
}

/** Takes one sample of each target per round, so that transient machine load affects all targets equally. */
export async function timeInterleaved<Name extends string>(
  targets: Partial<Record<Name, Drawable>>,
  rounds: number,
): Promise<Record<Name, FrameTimings>> {
  const runs = [];
  for (const [name, target] of Object.entries(targets) as [Name, Drawable | undefined][]) {
    if (!target) continue;
    await timeFrames(target, 0, 1);
    const batchSize = Math.min(Math.ceil(BATCH_DURATION_MS / (await timeFrames(target, 1, 1)).frame), 32);
    runs.push({ name, target, batchSize, samples: [] as { frame: number; cpu: number }[] });
  }
  for (let round = 0; round < rounds; round++) {
    for (const { target, batchSize, samples } of runs)
      samples.push(await timeFrames(target, round * batchSize, batchSize));
  }
  const times = runs.map(({ name, samples }) => [
    name,
    {
      frame: computeTimingStats(samples.map(({ frame }) => frame)),
      cpu: computeTimingStats(samples.map(({ cpu }) => cpu)),
    },
  ]);
  return Object.fromEntries(times);
}

/** V8 optimizes a function that runs once per frame only after some hundreds of frames. */
const WARM_UP = { frameCount: 600, maxMs: 1500 };
/** A sample is the mean of this many frames, so that it includes a share of the garbage collection. */
const FRAMES_PER_SAMPLE = 12;

/**
 * Returns, for each round, the time inside `draw`. The targets alternate in every frame, and the GPU is idle at each
 * frame's start, so the CPU's caches are as cold as between an application's frames.
 */
export async function timeMainThread<Name extends string>(
  targets: Record<Name, Drawable>,
  rounds: number,
): Promise<Record<Name, number[]>> {
  const runs = Object.entries<Drawable>(targets).map(([name, target]) => ({
    name,
    target,
    samples: Array(rounds).fill(0),
  }));
  for (const { target } of runs) {
    const deadline = performance.now() + WARM_UP.maxMs;
    for (let frame = 0; frame < WARM_UP.frameCount && performance.now() < deadline; frame += 4)
      await timeFrames(target, frame, 4);
  }
  for (let frame = 0; frame < rounds * FRAMES_PER_SAMPLE; frame++) {
    for (const { target, samples } of runs)
      samples[Math.floor(frame / FRAMES_PER_SAMPLE)] += (await timeFrames(target, frame, 1)).cpu / FRAMES_PER_SAMPLE;
  }
  return Object.fromEntries(runs.map(({ name, samples }) => [name, samples])) as never;
}

/** Draws frame 0, in which every object is at its initial position, and returns the image. */
export async function captureImage(target: BenchmarkTarget): Promise<Uint8Array> {
  await timeFrames(target, 0, 1);
  return target.readPixels();
}

/** Throws if less than `minFraction` of `image` is lit. `label` identifies the image in the error message. */
export function assertLit(label: string, image: Uint8Array, minFraction = 0.01): void {
  const fraction = getLitFraction(image);
  if (fraction < minFraction)
    throw new Error(`${label}: lit pixel fraction is ${fraction}; expected at least ${minFraction}.`);
}

/** Target duration of a GPU timing sample. Browsers quantize timestamps to 0.1 ms, which is 1% of this. */
const GPU_SAMPLE_MS = 10;

/**
 * Measures the GPU time of the commands that `encodeCommands` records, including idle time between passes. Requires the
 * `timestamp-query` feature.
 */
export async function timeOnGpu(
  device: GPUDevice,
  encodeCommands: (encoder: GPUCommandEncoder) => void,
  rounds: number,
): Promise<TimingStats> {
  const querySet = device.createQuerySet({ type: 'timestamp', count: 2 });
  const [resolveBuffer, readbackBuffer] = [
    GPUBufferUsage.QUERY_RESOLVE | GPUBufferUsage.COPY_SRC,
    GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST,
  ].map((usage) => device.createBuffer({ size: 16, usage }));
  const timeRepeats = async (repeatCount: number): Promise<number> => {
    const encoder = device.createCommandEncoder();
    encoder.beginComputePass({ timestampWrites: { querySet, endOfPassWriteIndex: 0 } }).end();
    for (let repeat = 0; repeat < repeatCount; repeat++) encodeCommands(encoder);
    encoder.beginComputePass({ timestampWrites: { querySet, endOfPassWriteIndex: 1 } }).end();
    encoder.resolveQuerySet(querySet, 0, 2, resolveBuffer, 0);
    encoder.copyBufferToBuffer(resolveBuffer, 0, readbackBuffer, 0, 16);
    device.queue.submit([encoder.finish()]);
    await readbackBuffer.mapAsync(GPUMapMode.READ);
    const [start, end] = new BigInt64Array(readbackBuffer.getMappedRange());
    readbackBuffer.unmap();
    return Number(end - start) / 1e6 / repeatCount;
  };
  const repeatCount = Math.ceil(GPU_SAMPLE_MS / Math.max(await timeRepeats(4), GPU_SAMPLE_MS / 200));
  const samples = [];
  for (let round = 0; round < rounds; round++) samples.push(await timeRepeats(repeatCount));
  for (const resource of [querySet, resolveBuffer, readbackBuffer]) resource.destroy();
  return computeTimingStats(samples);
}

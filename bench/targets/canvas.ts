import type { Size } from '../../scenes/gpu.js';
import { readPixels } from '../../scenes/gpu.js';

/** A canvas that renders to a readable texture, without presentation or vsync. Works in browsers and in Node. */
export class OffscreenTarget {
  readonly element: HTMLCanvasElement;
  #configuration: GPUCanvasConfiguration | undefined;
  #texture: GPUTexture | undefined;

  constructor({ width, height }: Size) {
    const noop = (): void => {};
    const elementStub = {
      id: '',
      style: {},
      clientWidth: width,
      clientHeight: height,
      addEventListener: noop,
      removeEventListener: noop,
      setAttribute: noop,
      getBoundingClientRect: () => ({ x: 0, y: 0, left: 0, top: 0, width, height }),
    };
    const context = {
      configure: (configuration: GPUCanvasConfiguration): void => {
        if (configuration.device !== this.#configuration?.device) this.#texture = undefined;
        this.#configuration = configuration;
      },
      unconfigure: noop,
      getConfiguration: () => this.#configuration,
      getCurrentTexture: () => this.#getCurrentTexture(),
    };
    const element = globalThis.document?.createElement?.('canvas') ?? elementStub;
    this.element = Object.assign(element, { width, height, getContext: () => context }) as HTMLCanvasElement;
    Object.assign(context, { canvas: this.element });
  }

  get device(): GPUDevice {
    if (!this.#configuration)
      throw new Error('OffscreenTarget.device: the context is unconfigured; expected a prior call to configure().');
    return this.#configuration.device;
  }

  readPixels(): Promise<Uint8Array> {
    return readPixels(this.device, this.#getCurrentTexture());
  }

  #getCurrentTexture(): GPUTexture {
    const { width, height } = this.element;
    if (this.#texture?.width !== width || this.#texture.height !== height) {
      const { format, usage = 0, viewFormats } = this.#configuration as GPUCanvasConfiguration;
      const requiredUsage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
      this.#texture = this.device.createTexture({
        size: [width, height],
        format,
        viewFormats,
        usage: usage | requiredUsage,
      });
    }
    return this.#texture;
  }
}

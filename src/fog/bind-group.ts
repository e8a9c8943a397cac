import { createBindGroup, LABEL } from '../gpu/device.js';
import { type Bindings, createLayoutEntries } from '../gpu/layout.js';

type Resource = GPUBuffer | GPUTexture;

/** A bind group layout, and a bind group that is recreated when its resources change. */
export class CachedBindGroup {
  readonly bindings: Bindings;
  readonly layout: GPUBindGroupLayout;
  readonly #device: GPUDevice;
  #resources: Resource[] = [];
  #group: GPUBindGroup | undefined;

  constructor(device: GPUDevice, bindings: Bindings, visibility: number) {
    this.bindings = bindings;
    this.layout = device.createBindGroupLayout({ label: LABEL, entries: createLayoutEntries(bindings, visibility) });
    this.#device = device;
  }

  /** `resources` are in the order of `bindings`. */
  get(resources: Resource[]): GPUBindGroup {
    if (this.#group && resources.every((resource, index) => resource === this.#resources[index])) return this.#group;
    const bindingResources = Object.values(this.bindings).map(([, { buffer, texture }], index) => {
      if (buffer) return { buffer: resources[index] as GPUBuffer };
      const source = resources[index] as GPUTexture;
      const aspect = source.format.startsWith('depth') ? 'depth-only' : 'all';
      return source.createView({ aspect, dimension: texture?.viewDimension ?? '2d' });
    });
    this.#resources = resources;
    this.#group = createBindGroup(this.#device, this.layout, bindingResources);
    return this.#group;
  }
}

import { cachePerDevice, createBindGroup, createComputeLayout } from '../gpu/device.js';
import { type Bindings, READ_WRITE } from '../gpu/layout.js';
import {
  checkPrefix,
  checkPrefixedOptions,
  declareBindingsAt,
  type PrefixedOptions,
  replacePrefix,
} from '../gpu/wgsl.js';
import type { AnySet } from './item-set.js';
import type { SetBuffer } from './upload.js';

const createWriterBindings = (namePrefix: string): Bindings => ({
  [`${namePrefix}Source`]: ['array<u32>', READ_WRITE],
});
const getWriterLayout = cachePerDevice((device) => createComputeLayout(device, createWriterBindings('')));

/** Returns the WGSL load and store functions that setters call. `arrayExpression` is the set's `array<u32>`. */
export function createSourceAccessors(namePrefix: string, arrayExpression: string): string {
  return `fn ${namePrefix}LoadSource(index: u32) -> u32 { return ${arrayExpression}[index]; }
fn ${namePrefix}StoreSource(index: u32, word: u32) { ${arrayExpression}[index] = word; }\n`;
}

/** The bindings and WGSL with which a compute shader updates existing items, without readback. */
export class SetWriter {
  readonly #set: AnySet;
  readonly #namePrefix: string;
  readonly #setterCode: string;
  readonly #streams: string[];
  #cachedBinding: { items: SetBuffer; group: GPUBindGroup } | undefined;

  /**
   * @internal `namePrefix` starts the names of the binding and of the two accessors that `setterCode` calls. Binding the
   * writer allocates the optional `streams`, because a setter cannot.
   */
  constructor(set: AnySet, namePrefix: string, setterCode: string, streams: string[] = []) {
    this.#streams = streams;
    this.#set = set;
    this.#namePrefix = namePrefix;
    this.#setterCode = setterCode;
  }

  /** One storage buffer, visible to the compute stage. The layout never changes. */
  get bindGroupLayout(): GPUBindGroupLayout {
    return getWriterLayout(this.#set.device);
  }

  /** Read this for each pass: the getter uploads pending CPU changes, and returns a new group after a reallocation. */
  get bindGroup(): GPUBindGroup {
    return this.#uploadAndBind().group;
  }

  /** The entry, at binding `first`, for your own bind group or `layout: 'auto'`. Call this for each pass. */
  bindGroupEntries(first = 0): { binding: number; resource: { buffer: GPUBuffer } }[] {
    return [{ binding: first, resource: { buffer: this.#uploadAndBind().items.buffer } }];
  }

  /** Returns the binding and the `clusteredSet…` functions, to prepend to your compute shader. */
  wgsl(options: PrefixedOptions = {}): string {
    const [call, namePrefix] = [`${this.#set.schema.owner}.writer.wgsl`, this.#namePrefix];
    checkPrefixedOptions(call, 'options', options);
    const binding = declareBindingsAt(call, this.#set.device, createWriterBindings(namePrefix), options);
    const code = binding + createSourceAccessors(namePrefix, `${namePrefix}Source`) + this.#setterCode;
    return replacePrefix(code, checkPrefix(call, options.prefix));
  }

  #uploadAndBind(): { items: SetBuffer; group: GPUBindGroup } {
    const set = this.#set;
    const call = `${set.schema.owner}.writer`;
    set.assertAlive(call);
    set.reserve(
      call,
      0,
      this.#streams.filter((name) => !set.streams[name].isInUse),
    );
    const items = set.upload();
    if (this.#cachedBinding?.items !== items) {
      items.isGpuWritable = true;
      this.#cachedBinding = {
        items,
        group: createBindGroup(set.device, this.bindGroupLayout, [{ buffer: items.buffer }]),
      };
    }
    return this.#cachedBinding;
  }
}

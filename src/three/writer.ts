import { storage, wgsl, wgslFn } from 'three/tsl';
import { type Node, type NodeFrame, NodeUpdateType, type Renderer, StorageBufferAttribute } from 'three/webgpu';
import setterFunctions from '../../shaders/lights/writer.wgsl?linked';
import type { LightSet } from '../lights/light-set.js';
import { listSetters } from '../sets/setters.js';
import { createSourceAccessors } from '../sets/writer.js';
import { removeFromStats, wrapBuffer } from './base/resources.js';

type Input = Node | number | boolean;

/** TSL statements for a compute function, matching the core's `clusteredSet…` functions. `id` is a `uint`. */
export interface TslLightWriter {
  setPosition(id: Input, position: Input): void;
  setDirection(id: Input, direction: Input): void;
  setUp(id: Input, up: Input): void;
  setSize(id: Input, width: Input, height: Input): void;
  setColor(id: Input, color: Input, intensity: Input): void;
  setRange(id: Input, range: Input): void;
  setCone(id: Input, inner: Input, outer: Input): void;
  /** A `LIGHT_TYPES` number. */
  setType(id: Input, type: Input): void;
  setEnabled(id: Input, enabled: Input): void;
}

/** Lets `renderer.compute` write the lights of a set from `ClusteredLighting.getLightSet`. */
export function lightWriter(renderer: Renderer, lights: LightSet): TslLightWriter {
  const source = storage(new StorageBufferAttribute(1, 1), 'uint').setName('clusteredSource');
  let wrappedBuffer: GPUBuffer | undefined;
  const wrapCurrentBuffer = (_?: NodeFrame): undefined => {
    const { buffer } = lights.writer.bindGroupEntries()[0].resource;
    if (buffer === wrappedBuffer) return;
    wrappedBuffer = buffer;
    // A compute node compares its attributes before each dispatch, so assigning a new attribute forces a rebind.
    source.value = new StorageBufferAttribute(new Uint32Array(1), 1);
    wrapBuffer(renderer, source.value, buffer);
  };
  wrapCurrentBuffer();
  source.updateBeforeType = NodeUpdateType.OBJECT;
  source.updateBefore = wrapCurrentBuffer;
  source.updateAfterType = NodeUpdateType.OBJECT;
  source.updateAfter = () => void removeFromStats(renderer, source.value);
  const library = wgsl(createSourceAccessors('clustered', 'clusteredSource.value') + setterFunctions, [
    source,
  ] as never);

  const setters = listSetters(lights.schema).map(({ name, parameters }) => {
    const names = parameters.map((_, index) => `value${index}`);
    const declarations = parameters.map(({ type }, index) => `${names[index]}: ${type}`);
    const signature = `fn callSet${name}(id: u32, ${declarations.join(', ')}) -> void`;
    const code = `${signature} { clusteredSet${name}(id, ${names}); }`;
    const call = wgslFn(code, [library]);
    return [`set${name}`, (...inputs: Input[]): void => void (call(...(inputs as [Node])) as Node).toStack()];
  });
  return Object.fromEntries(setters);
}

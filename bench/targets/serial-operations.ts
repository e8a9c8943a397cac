/**
 * Measures each compute entry point's critical path: the most operations that one invocation executes, where a barrier
 * makes an invocation wait for the slowest of its workgroup. An operation is an operator, a call or an index in the WGSL
 * source. The count does not depend on the adapter, and so ignores memory latency and divergence.
 */
import { interceptCalls } from '../../src/common/patch.js';
import { observeResults } from './commands.js';

/** The capacity of the buffer of results. */
const MAX_ENTRY_POINTS = 32;

const DECLARATIONS = `
@group(1) @binding(0) var<storage, read_write> maxOperations: array<atomic<u32>>;
var<private> operations: u32;
var<workgroup> workgroupOperations: atomic<u32>;
fn waitForSlowest() {
  atomicMax(&workgroupOperations, operations);
  workgroupBarrier();
  operations = atomicLoad(&workgroupOperations);
  workgroupBarrier();
}`;

/** A statement, or the text before a brace. Semicolons in a `for` header do not end it. */
const STATEMENT = /\s*for\s*\([^{]*\{|[^;{}]*[;{}]/g;
const OPERATION = /<<|>>|&&|\|\||[<>=!]=|\+\+|[-+*/%&|^<>[]|\w\(/g;

/**
 * Returns `code`, which must have no comments, with an increment of `operations` before each statement. Each entry point
 * is appended to `entryPoints`, and stores its result at the same index of `maxOperations`.
 */
export function instrumentWgsl(code: string, entryPoints: string[]): string {
  // For each open brace, whether it encloses statements, unlike a struct's or a switch's.
  const scopes: boolean[] = [];
  let storeResult = '';
  const instrumented = code.replace(STATEMENT, (statement) => {
    const isInBlock = scopes.at(-1) && !/^\s*(else|continuing)\b/.test(statement);
    if (scopes.length === 0) {
      const name = statement.match(/@compute.*\bfn\s+(\w+)/s)?.[1];
      storeResult = name ? `atomicMax(&maxOperations[${entryPoints.push(name) - 1}], operations);` : '';
    }
    if (statement.endsWith('{')) scopes.push(!/^\s*(struct|switch)\b/.test(statement));
    if (statement.endsWith('}')) scopes.pop();
    if (!isInBlock) return statement;
    if (statement.endsWith('}')) return scopes.length === 0 ? storeResult + statement : statement;
    const increment = `operations += ${statement.match(OPERATION)?.length ?? 0}u;`;
    // A loop's header runs in every iteration.
    if (/^\s*(for|while)\b/.test(statement)) return statement + increment;
    const wait = /Barrier\(|workgroupUniformLoad\(/.test(statement) ? 'waitForSlowest();' : '';
    return increment + wait + (/^\s*return\b/.test(statement) ? storeResult : '') + statement;
  });
  return instrumented + DECLARATIONS;
}

/**
 * Instruments every later shader of `device` that has a compute entry point. Returns a function that runs the commands
 * of `encodeCommands`, and resolves to the critical path of each entry point that they dispatch.
 */
export function instrumentDevice(
  device: GPUDevice,
): (encodeCommands: (encoder: GPUCommandEncoder) => void) => Promise<Record<string, number>> {
  const entryPoints: string[] = [];
  const size = 4 * MAX_ENTRY_POINTS;
  const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const results = device.createBuffer({ size, usage: STORAGE | COPY_SRC | COPY_DST });
  const readback = device.createBuffer({ size, usage: MAP_READ | COPY_DST });
  const layout = device.createBindGroupLayout({
    entries: [{ binding: 0, visibility: GPUShaderStage.COMPUTE, buffer: { type: 'storage' } }],
  });
  const bindGroup = device.createBindGroup({ layout, entries: [{ binding: 0, resource: { buffer: results } }] });
  interceptCalls(device, 'createShaderModule', (callOriginal, { code }: GPUShaderModuleDescriptor) =>
    callOriginal({ code: code.includes('@compute') ? instrumentWgsl(code, entryPoints) : code }),
  );
  interceptCalls(device, 'createPipelineLayout', (callOriginal, { bindGroupLayouts }: GPUPipelineLayoutDescriptor) =>
    callOriginal({ bindGroupLayouts: [...bindGroupLayouts, layout] }),
  );

  return async (encodeCommands) => {
    const encoder = device.createCommandEncoder();
    observeResults(encoder, 'beginComputePass', (pass: GPUComputePassEncoder) => pass.setBindGroup(1, bindGroup));
    encoder.clearBuffer(results);
    encodeCommands(encoder);
    encoder.copyBufferToBuffer(results, 0, readback, 0, size);
    device.queue.submit([encoder.finish()]);
    await readback.mapAsync(GPUMapMode.READ);
    const counts = [...new Uint32Array(readback.getMappedRange())];
    readback.unmap();
    return Object.fromEntries(entryPoints.flatMap((name, index) => (counts[index] ? [[name, counts[index]]] : [])));
  };
}

import type { ClusterView } from 'webgpu-clustered-lights';
import { mat4 } from 'wgpu-matrix';
import { createBoxMesh, type Mesh } from './geometry.js';
import type { Size } from './gpu.js';
import { createBindGroup, readPixels, uploadBuffer } from './gpu.js';
import { CAMERA, MATERIAL, type Scene } from './scenes.js';
import forwardCode from './shaders/forward.wgsl?raw';
import ggxCode from './shaders/ggx.wgsl?raw';

export const MESH_LAYOUT: GPUVertexBufferLayout[] = [0, 1].map((shaderLocation) => ({
  arrayStride: 12,
  attributes: [{ shaderLocation, offset: 0, format: 'float32x3' }],
}));

export class GpuMesh {
  readonly #queue: GPUQueue;
  readonly #buffers: GPUBuffer[];

  constructor(device: GPUDevice, { positions, normals, indices }: Mesh) {
    this.#queue = device.queue;
    const { VERTEX, INDEX } = GPUBufferUsage;
    this.#buffers = [
      uploadBuffer(device, positions, VERTEX),
      uploadBuffer(device, normals, VERTEX),
      uploadBuffer(device, indices, INDEX),
    ];
  }

  /** Overwrites the start of the position buffer with `positions`. */
  move(positions: Mesh['positions']): void {
    this.#queue.writeBuffer(this.#buffers[0], 0, positions);
  }

  draw(pass: GPURenderPassEncoder): void {
    const [positions, normals, indices] = this.#buffers;
    pass.setVertexBuffer(0, positions);
    pass.setVertexBuffer(1, normals);
    pass.setIndexBuffer(indices, 'uint32');
    pass.drawIndexed(indices.size / 4);
  }

  destroy(): void {
    for (const buffer of this.#buffers) buffer.destroy();
  }
}

export function createClusterView({ eye, target }: Scene, { width, height }: Size): ClusterView {
  const projection = mat4.perspective(CAMERA.fovY, width / height, CAMERA.near, CAMERA.far);
  return { view: mat4.lookAt(eye, target, [0, 1, 0]), projection, width, height };
}

/**
 * A minimal forward renderer for one scene. `shadeCode` is WGSL that defines the function `shade`. Its bind groups
 * start at index 1 and have the layouts `lightLayouts`.
 */
export class ForwardRenderer {
  readonly view: ClusterView;
  readonly color: GPUTexture;
  readonly depth: GPUTexture;
  readonly #device: GPUDevice;
  readonly #mesh: GpuMesh;
  readonly #cameraBuffer: GPUBuffer;
  readonly #cameraBindGroup: GPUBindGroup;
  readonly #pipeline: GPURenderPipeline;

  constructor(
    device: GPUDevice,
    scene: Scene,
    size: Size,
    shadeCode: string,
    lightLayouts: GPUBindGroupLayout[] = [],
    format: GPUTextureFormat = 'rgba8unorm-srgb',
  ) {
    this.#device = device;
    this.view = createClusterView(scene, size);
    this.#mesh = new GpuMesh(device, createBoxMesh(scene.boxes));
    const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC | GPUTextureUsage.TEXTURE_BINDING;
    this.color = device.createTexture({ size, format, usage });
    this.depth = device.createTexture({ size, format: 'depth32float', usage });
    const matrices = [...Array.from(this.view.view), ...Array.from(this.view.projection)];
    const uniforms = new Float32Array([...matrices, MATERIAL.albedo, MATERIAL.roughness, 0, 0]);
    this.#cameraBuffer = uploadBuffer(device, uniforms, GPUBufferUsage.UNIFORM);
    const visibility = GPUShaderStage.VERTEX | GPUShaderStage.FRAGMENT;
    const cameraLayout = device.createBindGroupLayout({ entries: [{ binding: 0, visibility, buffer: {} }] });
    this.#cameraBindGroup = createBindGroup(device, cameraLayout, [{ buffer: this.#cameraBuffer }]);

    const module = device.createShaderModule({ code: shadeCode + ggxCode + forwardCode });
    this.#pipeline = device.createRenderPipeline({
      layout: device.createPipelineLayout({ bindGroupLayouts: [cameraLayout, ...lightLayouts] }),
      vertex: { module, buffers: MESH_LAYOUT },
      fragment: { module, targets: [{ format }] },
      primitive: { cullMode: 'back' },
      depthStencil: { format: 'depth32float', depthWriteEnabled: true, depthCompare: 'less-equal' },
    });
  }

  encodePass(encoder: GPUCommandEncoder, lightBindGroups: GPUBindGroup[] = []): void {
    const view = this.depth.createView();
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view: this.color.createView(), loadOp: 'clear', storeOp: 'store' }],
      depthStencilAttachment: { view, depthLoadOp: 'clear', depthClearValue: 1, depthStoreOp: 'store' },
    });
    pass.setPipeline(this.#pipeline);
    for (const [index, bindGroup] of [this.#cameraBindGroup, ...lightBindGroups].entries())
      pass.setBindGroup(index, bindGroup);
    this.#mesh.draw(pass);
    pass.end();
  }

  readPixels(): Promise<Uint8Array> {
    return readPixels(this.#device, this.color);
  }

  destroy(): void {
    for (const resource of [this.#mesh, this.color, this.depth, this.#cameraBuffer]) resource.destroy();
  }
}

/** Wraps `statements` in the WGSL `shade` function that `ForwardRenderer` calls. */
export function createShadeFunction(statements: string): string {
  return `fn shade(surface: Surface, position: vec3f, pixel: vec2u) -> vec4f {\n${statements}\n}\n`;
}

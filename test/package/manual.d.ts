// What the manual's code takes from the reader's own program.
declare const device: GPUDevice;
declare const encoder: GPUCommandEncoder;
declare const pass: GPURenderPassEncoder;
declare const pipeline: GPURenderPipeline;
declare const depthTexture: GPUTexture;
declare const lights: import('webgpu-clustered-lights').LightSet;
declare const clusters: import('webgpu-clustered-lights').LightClusters;
declare const view: Float32Array;
declare const projection: Float32Array;
declare const width: number;
declare const height: number;
declare const seconds: number;
declare const bytes: ArrayBuffer;
declare const image: ImageBitmap;
declare const renderer: import('three/webgpu').WebGPURenderer;
declare const scene: import('three/webgpu').Scene;
declare const babylonScene: import('@babylonjs/core').Scene;
declare function drawCasters(pass: GPURenderPassEncoder, viewProjection: Float32Array, index: number): void;

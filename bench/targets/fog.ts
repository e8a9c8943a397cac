/** Fog in the core and in its peers. Surfaces are black, so that the image is the fog's radiance. */
import * as lite from '@babylonjs/lite';
import * as pc from 'playcanvas';
import { LightClusters, LightSet } from 'webgpu-clustered-lights';
import { VolumetricFog } from 'webgpu-clustered-lights/fog';
import { createShadeFunction, ForwardRenderer } from '../../scenes/forward.js';
import { readFloats, type Size } from '../../scenes/gpu.js';
import { CAMERA, type Scene } from '../../scenes/scenes.js';
import { type BenchmarkTarget, timeFrames } from '../timing.js';
import { createLiteScene } from './babylon-lite.js';
import { observeResults } from './commands.js';
import { EffectFixture } from './effect-fixture.js';
import { createBoxEntity, createLightEntities, createPlayCanvasApp } from './playcanvas.js';

export const FOG = { density: 0.02, anisotropy: 0.6 };

/** PlayCanvas applies a gamma to an intensity below 1, so its lights are scaled up and its fog is scaled down. */
const INTENSITY_SCALE = 1e4;

export interface FogVariant {
  hasFog: boolean;
  /** Gives every light a shadow, which is rendered once. */
  hasShadows: boolean;
}

/** The lights are static. */
export interface FogTarget extends Omit<BenchmarkTarget, 'readPixels'> {
  /** Draws a frame, and reads it back as linear RGBA. */
  readRadiance(): Promise<Float32Array>;
}

export function createCoreFog(
  device: GPUDevice,
  scene: Scene,
  size: Size,
  { hasFog, hasShadows }: FogVariant,
): FogTarget & { renderer: ForwardRenderer } {
  const lights = new LightSet(device);
  lights.addMany(scene.count, scene.lights);
  const clusters = new LightClusters(device, lights);
  const shadows = hasShadows ? new EffectFixture(lights, scene, 'shadow') : undefined;
  const fog = new VolumetricFog(device, clusters, { ...FOG, effects: shadows?.effects });
  const renderer = new ForwardRenderer(device, scene, size, createShadeFunction('return vec4f();'), [], 'rgba16float');
  const draw = (): void => {
    const encoder = device.createCommandEncoder();
    shadows?.encodeShadows(encoder, renderer.view);
    clusters.encode(encoder, renderer.view);
    renderer.encodePass(encoder);
    if (hasFog) fog.encode(encoder, { colorTexture: renderer.color, depthTexture: renderer.depth });
    device.queue.submit([encoder.finish()]);
  };
  return {
    device,
    renderer,
    draw,
    readRadiance() {
      draw();
      return readFloats(device, renderer.color);
    },
    destroy() {
      for (const resource of [renderer, shadows, lights]) resource?.destroy();
    },
  };
}

export async function createPlayCanvasFog(
  scene: Scene,
  size: Size,
  { hasFog, hasShadows }: FogVariant,
): Promise<FogTarget> {
  const { app, canvas, camera, material } = await createPlayCanvasApp(scene, size, {});
  Object.assign(app.scene.lighting, { shadowsEnabled: hasShadows, shadowAtlasResolution: 4096 });
  Object.assign(material, { diffuse: pc.Color.BLACK, useLighting: false, useMetalness: false }).update();
  const lights = createLightEntities(scene);
  for (const { light } of lights)
    Object.assign(light ?? {}, {
      intensity: (light?.intensity ?? 0) * INTENSITY_SCALE,
      castShadows: hasShadows,
      shadowUpdateMode: pc.SHADOWUPDATE_THISFRAME,
    });
  for (const entity of [createBoxEntity(app, scene, material, hasShadows), ...lights]) app.root.addChild(entity);
  const frame = new pc.CameraFrame(app, camera.camera as pc.CameraComponent);
  frame.rendering.renderFormats = [pc.PIXELFORMAT_RGBA16F];
  const defaults = { localOmniLights: true, localSpotLights: true, heightFalloff: 0, ambientIntensity: 0 };
  Object.assign(frame.volumetricFog, FOG, defaults, {
    enabled: hasFog,
    localIntensity: 1 / INTENSITY_SCALE,
    maxDistance: CAMERA.far,
  });
  frame.update();
  const draw = (): void => {
    app.update(0);
    app.render();
  };
  return {
    device: canvas.device,
    draw,
    readRadiance() {
      draw();
      const { colorBuffer } = Reflect.get(frame.renderPassCamera as object, 'rt');
      return readFloats(canvas.device, colorBuffer.impl.gpuTexture);
    },
    destroy: () => canvas.device.destroy(),
  };
}

export async function createLiteFog(scene: Scene, size: Size, { hasFog }: FogVariant): Promise<FogTarget> {
  const { engine, liteScene, container, canvas } = await createLiteScene(scene, size, { zSlices: 256 }, true);
  const { device } = canvas;
  // The HDR target is private, and lacks the usage for a readback.
  const createTexture = device.createTexture.bind(device);
  device.createTexture = (descriptor) =>
    createTexture({ ...descriptor, usage: descriptor.usage | GPUTextureUsage.COPY_SRC });
  let target: GPUTexture;
  observeResults(device, 'createTexture', (texture: GPUTexture) => {
    if (texture.format === 'rgba16float' && texture.width === size.width) target ??= texture;
  });
  const fog = lite.enableVolumetricFog(liteScene, engine, { ...FOG, ambientRadiance: [0, 0, 0], maxDistance: 120 });
  // With the glTF falloff, Babylon Lite scales for every light at zero distance, and its half floats underflow to black.
  lite.enableVolumetricFogClusteredLights(fog, container, { falloff: 'standard' });
  await lite.registerScene(liteScene);
  fog.enabled = hasFog;
  const drawable = { device, draw: () => lite.renderFrame(engine, 0) };
  return {
    ...drawable,
    async readRadiance() {
      await timeFrames(drawable, 0, 1);
      return readFloats(device, target);
    },
    destroy: () => lite.disposeEngine(engine),
  };
}

import { onTestFinished } from 'vitest';
import { VolumetricFog } from 'webgpu-clustered-lights/fog';
import { mat4d, vec3d } from 'wgpu-matrix';
import { integrateFog } from '../../scenes/fog-reference.js';
import { readFloats } from '../../scenes/gpu.js';
import { submitCommands } from '../support/gpu.js';
import { createCamera, createLightFixture, recordProbe, toViewSpace } from '../support/probe.js';
import { computeConeFactor, computeDistanceFactor } from '../support/reference.js';

/** Converts a point or spot descriptor for `integrateFog`, which then gives the red channel. */
export function toFogLight(light, falloff, getTint = () => 1) {
  const { type, position, range, direction = [0, 0, -1], spot, intensity = 1, fogIntensity = 1, color = [1] } = light;
  const cone = type === 'spot' && { axis: vec3d.normalize(direction), angle: spot?.outerConeAngle ?? Math.PI / 4 };
  const getIlluminance = (distance, cosine, point) =>
    color[0] *
    intensity *
    fogIntensity *
    getTint(point) *
    computeDistanceFactor(light, distance, falloff) *
    (cone ? computeConeFactor(light, cosine, falloff) : 1);
  return { position, range: range || Infinity, cone: cone || undefined, getIlluminance };
}

/** The reference for the fog between the world-space points `origin` and `point`. */
export function computeReference(
  lights,
  origin,
  point,
  { density = 0.02, anisotropy = 0, getDensity = () => density } = {},
) {
  const ray = {
    origin,
    direction: vec3d.normalize(vec3d.subtract(point, origin)),
    length: vec3d.distance(point, origin),
  };
  return integrateFog(ray, lights, { getDensity, anisotropy });
}

/** Returns the world-space point at `distance` in front of a camera at the origin, in the pixel (`x`, `y`). */
export function getPixelPoint({ projection, width, height }, x, y, distance) {
  const ndc = [(2 * (x + 0.5)) / width - 1, 1 - (2 * (y + 0.5)) / height, 0.5];
  const point = vec3d.transformMat4(ndc, mat4d.inverse(projection));
  return vec3d.scale(point, -distance / point[2]);
}

/**
 * Draws the depth that the WGSL expression `distance` gives for `pixel` and `sample`, as a distance along -Z, and clears
 * the color to `background`.
 */
function drawBackground(device, encoder, { projection }, textures, distance, background) {
  const { colorTexture, depthTexture } = textures;
  const { sampleCount: count, format } = depthTexture;
  const code = `@vertex fn vertex(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
      return vec4f(array(vec2f(-1, -1), vec2f(3, -1), vec2f(-1, 3))[i], 0, 1);
    }
    override sample: f32;
    @fragment fn fragment(@builtin(position) pixel: vec4f) -> @builtin(frag_depth) f32 {
      let clip = mat4x4f(${[...projection]}) * vec4f(0, 0, -(${distance}), 1);
      return clip.z / clip.w + 0 * sample;
    }`;
  const module = device.createShaderModule({ code });
  const depthStencilAttachment = {
    view: depthTexture.createView(),
    depthLoadOp: 'clear',
    depthClearValue: 0,
    depthStoreOp: 'store',
  };
  if (format.includes('stencil'))
    Object.assign(depthStencilAttachment, { stencilLoadOp: 'clear', stencilStoreOp: 'store' });
  const pass = encoder.beginRenderPass({ colorAttachments: [], depthStencilAttachment });
  for (let sample = 0; sample < count; sample++) {
    const fragment = { module, targets: [], constants: { sample } };
    const depthStencil = { format, depthWriteEnabled: true, depthCompare: 'always' };
    const multisample = { count, mask: 1 << sample };
    pass.setPipeline(
      device.createRenderPipeline({ layout: 'auto', vertex: { module }, fragment, depthStencil, multisample }),
    );
    pass.draw(3);
  }
  pass.end();
  const attachment = { view: colorTexture.createView(), loadOp: 'clear', clearValue: background, storeOp: 'store' };
  encoder.beginRenderPass({ colorAttachments: [attachment] }).end();
}

/** `createOptions` returns the fog's options. It receives `lights` and may set `beforeEncode`. */
export function createFogFixture(device, descriptors, createOptions = {}, setOptions, clusterOptions) {
  const fixture = createLightFixture(device, descriptors, setOptions, clusterOptions);
  const { clusters } = fixture;
  const options = typeof createOptions === 'function' ? createOptions(fixture) : createOptions;
  const fog = new VolumetricFog(device, clusters, options);
  onTestFinished(() => fog.destroy());
  const encodeViews = (encoder, camera) => {
    fixture.beforeEncode?.(encoder, camera);
    options.volumes?.encode(encoder, camera);
    clusters.encode(encoder, camera);
  };

  /** Resolves to the red radiance and the transmittance of `clusteredIntegrateFog` at each world-space point. */
  const sampleFog = (points, camera = createCamera()) =>
    submitCommands(device, (encoder) => {
      encodeViews(encoder, camera);
      const { effects } = options;
      const library = {
        bindGroupEntries: () => clusters.bindGroupEntries(),
        wgsl: (wgsl) => clusters.wgsl(wgsl) + fog.wgsl({ group: 2 }),
      };
      const statements =
        'let fog = clusteredIntegrateFog(position); out[offset] = fog.radiance.r; out[offset + 1] = fog.transmittance;';
      const groups = [fog.bindGroupEntries(), ...(effects ? [effects.bindGroupEntries()] : [])];
      return recordProbe(
        device,
        encoder,
        library,
        toViewSpace(camera, points),
        statements,
        2,
        { effects: effects?.wgsl({ group: 3 }) },
        ...groups,
      );
    })();

  /** Resolves to the RGBA image after `fog.encode`. */
  const renderFog = async (
    camera,
    distance,
    { depthSamples = 1, colorSamples = 1, depthFormat = 'depth32float', background = [0, 0, 0, 1] } = {},
  ) => {
    const { RENDER_ATTACHMENT, TEXTURE_BINDING, COPY_SRC } = GPUTextureUsage;
    const createTexture = (format, sampleCount, usage) =>
      device.createTexture({
        size: [camera.width, camera.height],
        format,
        sampleCount,
        usage: RENDER_ATTACHMENT | usage,
      });
    const output = createTexture('rgba16float', 1, COPY_SRC);
    const colorTexture = colorSamples > 1 ? createTexture('rgba16float', colorSamples, 0) : output;
    const textures = { colorTexture, depthTexture: createTexture(depthFormat, depthSamples, TEXTURE_BINDING) };
    submitCommands(device, (encoder) => {
      encodeViews(encoder, camera);
      drawBackground(device, encoder, camera, textures, distance, background);
      fog.encode(encoder, textures);
      const attachment = {
        view: colorTexture.createView(),
        resolveTarget: output.createView(),
        loadOp: 'load',
        storeOp: 'discard',
      };
      if (colorSamples > 1) encoder.beginRenderPass({ colorAttachments: [attachment] }).end();
    });
    const image = await readFloats(device, output);
    for (const texture of [output, ...Object.values(textures)]) texture.destroy();
    return image;
  };
  return { ...fixture, fog, sampleFog, renderFog };
}

/** Returns the sorted relative errors. `floor` is added to each divisor, as a fraction of the mean of `expected`. */
export function computeErrors(actual, expected, floor = 0.01) {
  const offset = (floor * expected.reduce((sum, value) => sum + Math.abs(value), 0)) / expected.length;
  return expected
    .map(
      (value, i) =>
        Math.abs(actual[i] - value) / (Math.abs(value) + offset) || (Number.isFinite(actual[i]) ? 0 : Infinity),
    )
    .sort((a, b) => a - b);
}

import * as pc from 'playcanvas';
import { onTestFinished, vi } from 'vitest';
import { ClusteredLighting } from 'webgpu-clustered-lights/playcanvas';
import { OffscreenTarget } from '../../bench/targets/canvas.js';
import { createRandom } from '../../scenes/random.js';
import { installDeviceProfile } from '../support/device-profile.js';
import { compareImages } from '../support/images.js';

installDeviceProfile({ isPooled: false });

export function addEntity({ app }, type, properties, position = [0, 0, 0], scale = [1, 1, 1]) {
  const entity = new pc.Entity();
  entity.addComponent(type, properties);
  entity.setLocalPosition(...position);
  entity.setLocalScale(...scale);
  app.root.addChild(entity);
  return entity;
}

export function createMaterial(properties) {
  const material = Object.assign(new pc.StandardMaterial(), {
    useMetalness: true,
    metalness: 0,
    gloss: 0.6,
    ...properties,
  });
  material.update();
  return material;
}

/** A floor, a wall and two shapes. The reference's grid has enough capacity to drop no light. */
export async function createFixture({ clustered = true, lightCount = 12, options } = {}) {
  const canvas = new OffscreenTarget({ width: 201, height: 113 });
  const graphicsDevice = await pc.createGraphicsDevice(canvas.element, { deviceTypes: ['webgpu'], antialias: false });
  const app = new pc.AppBase(canvas.element);
  const componentSystems = [pc.RenderComponentSystem, pc.CameraComponentSystem, pc.LightComponentSystem];
  app.init(Object.assign(new pc.AppOptions(), { graphicsDevice, componentSystems, lightmapper: pc.Lightmapper }));
  const errors = [];
  canvas.device.addEventListener('uncapturederror', ({ error }) => errors.push(error.message));
  // The engine's debug build, which Vitest resolves, logs its failed assertions.
  const errorSpy = vi.spyOn(console, 'error').mockImplementation((...parts) => errors.push(parts.join(' ')));
  onTestFinished(() => {
    errorSpy.mockRestore();
    app.fire('destroy');
    canvas.device.destroy();
    if (errors.length > 0) throw new Error(errors[0]);
  });
  if (!clustered)
    Object.assign(app.scene.lighting, { maxLights: 4000, maxLightsPerCell: 255, cells: new pc.Vec3(24, 6, 24) });
  const fixture = { app, canvas, lighting: clustered ? new ClusteredLighting(app, options) : undefined };
  const camera = addEntity(fixture, 'camera', { clearColor: pc.Color.BLACK, fov: 60 }, [1, 3, 7]);
  camera.lookAt(0, 0.5, 0);
  const material = createMaterial();
  const meshes = [
    ['box', [0, 0, 0], [30, 0.1, 30]],
    ['box', [0, 0, -5], [30, 12, 0.1]],
    ['sphere', [-2, 1, 0], [2, 2, 2]],
    ['cylinder', [2, 1, 1], [1, 2, 1]],
  ].map(([type, position, scale]) => addEntity(fixture, 'render', { type, material }, position, scale));
  const random = createRandom(5);
  const addLights = (count, rangeScale = 1) =>
    Array.from({ length: count }, (_, i) => {
      const outerConeAngle = random(10, 89);
      const properties = {
        type: i % 2 ? 'spot' : 'omni',
        color: new pc.Color(random(), random(), random()),
        range: rangeScale * random(4, 8),
        falloffMode: i % 3 ? pc.LIGHTFALLOFF_LINEAR : pc.LIGHTFALLOFF_INVERSESQUARED,
        outerConeAngle,
        innerConeAngle: outerConeAngle * random(0, 0.9),
        shadowBias: 0.2,
        normalOffsetBias: 0.05,
      };
      const light = addEntity(fixture, 'light', properties, [
        random(-6, 6),
        rangeScale * random(1.5, 3.5),
        random(-4, 4),
      ]);
      light.setLocalEulerAngles(random(-50, 50), 0, random(-50, 50));
      return light;
    });
  const draw = () => {
    app.update(0);
    app.render();
  };
  const captureFrame = () => {
    draw();
    return canvas.readPixels();
  };
  return Object.assign(fixture, {
    camera,
    material,
    meshes,
    lights: addLights(lightCount),
    addLights,
    draw,
    captureFrame,
  });
}

/** Compares PlayCanvas's own clusters with the adapter's. */
export const expectSameImages = (script, options = {}) =>
  compareImages([() => createFixture({ ...options, clustered: false }), () => createFixture(options)], script, options);

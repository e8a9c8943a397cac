/** Renders a floor under six lights, with PlayCanvas's binning or ours, using only the two script tags' globals. */
globalThis.draw = async (clustered) => {
  const canvas = Object.assign(document.createElement('canvas'), { width: 96, height: 64 });
  const graphicsDevice = await pc.createGraphicsDevice(canvas, { deviceTypes: ['webgpu'], antialias: false });
  const app = new pc.Application(canvas, { graphicsDevice });
  const addEntity = (position, componentName, componentData) => {
    const entity = new pc.Entity();
    entity.addComponent(componentName, componentData);
    entity.setPosition(...position);
    app.root.addChild(entity);
    return entity;
  };
  const colorBuffer = new pc.Texture(graphicsDevice, { width: 96, height: 64, mipmaps: false });
  const renderTarget = new pc.RenderTarget({ colorBuffer });
  addEntity([0, 8, 4], 'camera', { clearColor: pc.Color.BLACK, renderTarget }).lookAt(0, 0, 0);
  addEntity([0, 0, 0], 'render', { type: 'plane' }).setLocalScale(20, 1, 20);
  for (let i = 0; i < 6; i++) addEntity([3 * Math.cos(i), 1, 3 * Math.sin(i)], 'light', { type: 'omni', range: 3 });
  const lighting = clustered ? new WebGPUClusteredLights.ClusteredLighting(app) : undefined;
  app.update(0);
  app.render();
  const pixels = Array.from(await colorBuffer.read(0, 0, 96, 64, { immediate: true }));
  const stats = await lighting?.clusters.readStats();
  app.destroy();
  return { pixels, visibleLights: stats?.visibleLights };
};

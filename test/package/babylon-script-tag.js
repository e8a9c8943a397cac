/** Renders a floor under six lights, clustered or not, using only the globals that the two script tags define. */
globalThis.draw = async (clustered) => {
  const canvas = Object.assign(document.createElement('canvas'), { width: 96, height: 64 });
  const engine = new BABYLON.WebGPUEngine(canvas, { antialias: false, enableAllFeatures: true });
  await engine.initAsync();
  const scene = new BABYLON.Scene(engine);
  scene.clearColor.set(0, 0, 0, 1);
  new BABYLON.ArcRotateCamera('camera', 1, 0.6, 9, BABYLON.Vector3.Zero(), scene);
  const floor = BABYLON.MeshBuilder.CreateGround('floor', { width: 20, height: 20 }, scene);
  floor.material = Object.assign(new BABYLON.StandardMaterial('floor', scene), { maxSimultaneousLights: 6 });
  const lights = Array.from({ length: 6 }, (_, i) => {
    const light = new BABYLON.PointLight('lamp', new BABYLON.Vector3(3 * Math.cos(i), 1, 3 * Math.sin(i)), scene);
    return Object.assign(light, { range: 3, diffuse: BABYLON.Color3.FromHSV(60 * i, 1, 1) });
  });
  if (clustered) new WebGPUClusteredLights.ClusteredLightContainer('lights', lights, scene);
  await scene.whenReadyAsync();
  engine.beginFrame();
  scene.render();
  const pixelsPromise = engine.readPixels(0, 0, canvas.width, canvas.height);
  engine.endFrame();
  const result = { pixels: Array.from(await pixelsPromise), sceneLights: scene.lights.length };
  engine.dispose();
  return result;
};

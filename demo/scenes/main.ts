import GUI from 'lil-gui';
import { LightClusters } from 'webgpu-clustered-lights';
import { type IesProfile, readIes } from 'webgpu-clustered-lights/effects';
import { mat4 } from 'wgpu-matrix';
import { requestDevice } from '../../scenes/gpu.js';
import { CAMERA } from '../../scenes/scenes.js';
import {
  addDropListener,
  configureCanvas,
  createElement,
  hideMessage,
  isNarrowViewport,
  queryElement,
  resizeCanvas,
  runFrameLoop,
  showMessage,
  startPage,
} from '../site/site.js';
import { CameraController } from './camera-controller.js';
import { type DemoScene, destroyDemoScene, getFalloffGain } from './demo-scene.js';
import { addLightCountControl } from './light-count-control.js';
import { createPolarPlot } from './polar-plot.js';
import { HEAT_MAP_MAX_LIGHTS, Renderer } from './renderer.js';
import {
  ENUM_OPTIONS,
  getPresetDefaults,
  getSliderRanges,
  PRESETS,
  readSettingsFromUrl,
  writeSettingsToUrl,
} from './settings.js';
import { TimingsPanel } from './timings.js';

startPage(async () => {
  const device = await requestDevice(true);
  const canvas = queryElement<HTMLCanvasElement>('canvas');
  const { context, format } = configureCanvas(canvas, device);
  const renderer = new Renderer(device, format);
  const camera = new CameraController(canvas);
  const timings = new TimingsPanel(queryElement('#timings'));
  const settings = readSettingsFromUrl();
  let profile: IesProfile | undefined;
  let demoScene: DemoScene;
  let clusters: LightClusters;
  let ambient: readonly number[];

  const applyEffects = (): void => demoScene.applyEffects?.({ ...settings, profile });
  const resetView = (): void => camera.reset(demoScene);
  const rebuildScene = (): void => {
    clusters?.destroy();
    if (demoScene) destroyDemoScene(demoScene);
    demoScene = PRESETS[settings.scene].create(device, settings.lights);
    clusters = new LightClusters(device, demoScene.lights, { timing: true });
    ambient = demoScene.lights.ambient;
    camera.setBounds(demoScene.cameraBounds);
    applyEffects();
  };
  const setProfile = (newProfile?: IesProfile): void => {
    profile = newProfile;
    if (settings.scene === 'lamps') applyEffects();
    else sceneController.setValue('lamps');
    updateUi();
  };
  const loadProfile = async (file?: File): Promise<void> => {
    if (!file) return;
    try {
      const parsedProfile = readIes(await file.arrayBuffer());
      queryElement('#profile').replaceChildren(createElement('summary', {}, file.name), createPolarPlot(parsedProfile));
      setProfile(parsedProfile);
      hideMessage();
    } catch (error) {
      showMessage(`${file.name}: ${(error as Error).message}`);
    }
  };
  const fileInput = createElement('input', { type: 'file', accept: '.ies' });
  fileInput.addEventListener('change', () => {
    loadProfile(fileInput.files?.[0]);
    // Clear the value, or selecting the same file again would not fire 'change'.
    fileInput.value = '';
  });
  addDropListener((transfer) => loadProfile(transfer.files[0]));

  const gui = new GUI({ title: 'Settings' }).open(!isNarrowViewport());
  const addButton = (name: string, onClick: () => void) => gui.add({ onClick }, 'onClick').name(name);
  const ranges = getSliderRanges(settings.scene);
  const sceneController = gui.add(settings, 'scene', ENUM_OPTIONS.scene).onChange(() => {
    Object.assign(settings, getPresetDefaults(settings.scene));
    rebuildScene();
    resetView();
  });
  const displayLightCount = addLightCountControl(gui, settings, () => {
    rebuildScene();
    updateUi();
  });
  gui.add(settings, 'falloff', [...ENUM_OPTIONS.falloff]);
  gui.add(settings, 'display', [...ENUM_OPTIONS.display]).name('show');
  gui.add(settings, 'exposure', ...ranges.exposure);
  gui.add(settings, 'haze', ...ranges.haze);
  const movingController = gui.add(settings, 'moving');
  const stageControllers = (['gobos', 'shadows'] as const).map((name) =>
    gui.add(settings, name).onChange(applyEffects),
  );
  addButton('Reset the view', resetView);
  addButton('Drop or choose an .ies file', () => fileInput.click());
  const unloadButton = addButton('Unload the .ies file', () => setProfile());

  /** Synchronizes the settings panel, the legends and the URL with `settings` and `profile`. */
  const updateUi = (): void => {
    const isProfileVisible = !!profile && settings.scene === 'lamps';
    for (const controller of gui.controllers) controller.updateDisplay();
    for (const controller of stageControllers) controller.show(settings.scene === 'stage');
    displayLightCount();
    movingController.show(PRESETS[settings.scene].isAnimated);
    unloadButton.show(isProfileVisible);
    queryElement('#profile').hidden = !isProfileVisible;
    queryElement('#legend').hidden = settings.display !== 'heat map';
    writeSettingsToUrl(settings);
  };
  gui.onFinishChange(updateUi);
  queryElement('#legend div').append(
    ...[1, HEAT_MAP_MAX_LIGHTS / 2, `${HEAT_MAP_MAX_LIGHTS}+`].map((tick) => createElement('span', {}, `${tick}`)),
  );
  rebuildScene();
  resetView();
  updateUi();

  let timeSeconds = 0;
  await runFrameLoop(device, (frameSeconds) => {
    const cpuStartMs = performance.now();
    const deltaSeconds = settings.moving ? frameSeconds : 0;
    timeSeconds += deltaSeconds;
    camera.move(frameSeconds);
    const size = resizeCanvas(canvas);
    const projection = mat4.perspectiveReverseZ(CAMERA.fovY, size.width / size.height, CAMERA.near);
    const view = { ...size, view: camera.viewMatrix, projection };
    renderer.resize(size);
    // The gain is for the falloff only, so the ambient light must cancel it.
    const gain = getFalloffGain(demoScene, settings.falloff);
    demoScene.lights.ambient = ambient.map((channel) => channel / gain);

    const encoder = device.createCommandEncoder();
    const extraLines = demoScene.animate?.({ encoder, view, timeSeconds, deltaSeconds });
    clusters.encode(encoder, view);
    const { materialPreset } = PRESETS[settings.scene];
    renderer.draw(encoder, context.getCurrentTexture(), {
      ...settings,
      ...view,
      exposure: settings.exposure * gain,
      timeSeconds,
      materialPreset,
      clusters,
      demoScene,
    });
    device.queue.submit([encoder.finish()]);
    timings.recordFrame(performance.now() - cpuStartMs, clusters, demoScene, extraLines);
  });
});

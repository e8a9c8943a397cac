import GUI from 'lil-gui';
import * as THREE from 'three/webgpu';
import { ClusteredLighting } from 'webgpu-clustered-lights/three';
import { formatNumber } from '../../scenes/text.js';
import {
  addDropListener,
  createElement,
  hideMessage,
  isNarrowViewport,
  queryElement,
  runFrameLoop,
  showDeviceLostMessage,
  showMessage,
  startPage,
} from '../site/site.js';
import { type ClipSelection, hasActiveLights } from './animation-player.js';
import { CameraController } from './camera-controller.js';
import { ExposureMeter } from './exposure-meter.js';
import { type FileEntries, listSelectedFiles, readDroppedFiles } from './files.js';
import { type GltfAsset, listModelPaths, loadGltfAsset } from './load.js';
import { disposeObjectTree, LoadedModel } from './loaded-model.js';
import { isLitMesh, MAX_SCATTERED_LIGHTS } from './scatter.js';

const AMBIENT_INTENSITY = 0.04;
const DEFAULT_SCATTERED_LIGHTS = 400;
const NO_CAMERA_INDEX = -1;
/** The interval between checks for a view in which no surface is lit. */
const UNLIT_CHECK_SECONDS = 1;

/** Creates the model that is displayed until a file is opened. */
function createPlaceholder(): THREE.Object3D {
  const material = new THREE.MeshStandardMaterial({ roughness: 0.3 });
  const geometries = [
    new THREE.TorusKnotGeometry(1, 0.35, 160, 24).translate(0, 2, 0),
    new THREE.CircleGeometry(4, 64).rotateX(-Math.PI / 2),
  ];
  return new THREE.Group().add(...geometries.map((geometry) => new THREE.Mesh(geometry, material)));
}

function showAssetSummary({ name, files, gltf, lights: { lights } }: GltfAsset, scatteredCount: number): void {
  const { scene, scenes } = gltf;
  let hasLitMeshes = false;
  scene.traverse((object) => {
    hasLitMeshes ||= isLitMesh(object);
  });
  const modelCount = listModelPaths(files).length;
  const lightCountText =
    lights.length === 1 ? '1 light' : `${lights.length ? formatNumber(lights.length) : 'no'} lights`;
  queryElement('#loaded').textContent = [
    `${name}${scenes.length > 1 ? `, scene ${scenes.indexOf(scene) + 1} of ${scenes.length},` : ''} has ${lightCountText} of its own.`,
    scatteredCount > 0 ? ` The page has added ${formatNumber(scatteredCount)}.` : '',
    hasLitMeshes ? '' : ' None of its surfaces takes light.',
    modelCount > 1 ? ` It is one of ${modelCount} models; choose another in Settings.` : '',
  ].join('');
  const items = lights.slice(0, 100).map(({ nodeName, name, node, type, intensity, enabled }) => {
    const intensityText = `${formatNumber(intensity)} ${type === 'directional' ? 'lx' : 'cd'}`;
    const stateText = enabled === false ? ', hidden' : '';
    return createElement('li', {}, `${nodeName || name || `node ${node}`}: ${type}, ${intensityText}${stateText}`);
  });
  queryElement('#lights').replaceChildren(...items);
}

/** Maps drop-down labels to indices in `list`. Each label includes its ordinal, so duplicate names stay distinct. */
const createIndexedOptions = (list: { name: string }[], kind: string): Record<string, number> =>
  Object.fromEntries(list.map(({ name }, index) => [`${kind} ${index + 1}${name && `: ${name}`}`, index]));

startPage(async () => {
  const canvas = queryElement<HTMLCanvasElement>('canvas');
  const renderer = await new THREE.WebGPURenderer({ canvas, antialias: true }).init();
  const lighting = new ClusteredLighting();
  renderer.lighting = lighting;
  renderer.toneMapping = THREE.ACESFilmicToneMapping;
  const ambient = new THREE.AmbientLight(0xffffff, AMBIENT_INTENSITY);
  const scene = new THREE.Scene().add(ambient);
  const lights = lighting.getLightSet(renderer, scene);
  const [cameraController, meter] = [new CameraController(canvas), new ExposureMeter(renderer)];

  let asset: GltfAsset | undefined;
  let model: LoadedModel;
  /** The files of the `model` control, which may differ from those of `asset` after a failed load. */
  let listedFiles: FileEntries = [];
  const settings = {
    modelPath: '',
    scene: 0,
    view: NO_CAMERA_INDEX,
    frameModel(): void {
      viewController.setValue(NO_CAMERA_INDEX);
      applyView();
    },
    animation: 'none' as ClipSelection,
    scatteredLightCount: 0,
    exposureStops: 0,
    isExposureHeld: false,
  };
  const applyView = (): void =>
    cameraController.setView(
      { root: model.root, bounds: model.computeBounds(settings.animation) },
      model.cameras[settings.view],
    );
  const updateScatteredLights = (): void => {
    const scatteredCount = model.setScatteredLightCount(settings.scatteredLightCount, settings.animation);
    if (asset) showAssetSummary(asset, scatteredCount);
  };
  const gui = new GUI({ title: 'Settings' }).open(!isNarrowViewport());
  const modelController = gui
    .add(settings, 'modelPath', [])
    .name('model')
    .onChange(() => openFiles([...listedFiles], settings.modelPath))
    .hide();
  const sceneController = gui
    .add(settings, 'scene', [])
    .onChange(() => asset && openFiles([...asset.files], asset.path, settings.scene));
  const viewController = gui.add(settings, 'view', []).onChange(applyView);
  gui.add(settings, 'frameModel').name('Frame the model');
  const animationController = gui.add(settings, 'animation', []);
  gui
    .add(settings, 'scatteredLightCount', 0, MAX_SCATTERED_LIGHTS, 1)
    .name('more lights')
    .onChange(updateScatteredLights);
  gui.add(settings, 'exposureStops', -6, 6, 0.1).name('exposure, stops');
  gui.add(settings, 'isExposureHeld').name('hold exposure');

  const showAsset = (newAsset?: GltfAsset): void => {
    const previousModel = model;
    model = new LoadedModel(
      lights,
      lighting.getLightEffects(renderer, scene),
      newAsset?.gltf.scene ?? createPlaceholder(),
      newAsset,
    );
    previousModel?.dispose();
    asset = newAsset;
    scene.add(model.root);
    const clips = asset?.lights.animations ?? [];
    // Default to the asset's first camera, if any.
    settings.view = model.cameras.length > 0 ? 0 : NO_CAMERA_INDEX;
    settings.animation = model.player?.defaultSelection ?? 'none';
    settings.scatteredLightCount = asset && hasActiveLights(asset) ? 0 : DEFAULT_SCATTERED_LIGHTS;
    [settings.exposureStops, settings.isExposureHeld] = [0, false];
    const gltfScenes = asset?.gltf.scenes ?? [];
    settings.scene = gltfScenes.indexOf(model.root as THREE.Group);
    sceneController.options(createIndexedOptions(gltfScenes, 'scene')).show(gltfScenes.length > 1);
    viewController
      .options({ 'whole model': NO_CAMERA_INDEX, ...createIndexedOptions(model.cameras, 'camera') })
      .show(settings.view === 0);
    animationController
      .options({ all: 'all', ...createIndexedOptions(clips, 'clip'), none: 'none' })
      .show(clips.length > 0);
    for (const controller of gui.controllers) controller.updateDisplay();
    applyView();
    updateScatteredLights();
  };
  showAsset();

  // The `files` of the latest `openFiles` call. Results of earlier calls are discarded.
  let latestRequest: Promise<FileEntries> | FileEntries | undefined;
  let isDeviceLost = false;
  const openFiles = async (
    files: Promise<FileEntries> | FileEntries,
    path?: string,
    sceneIndex?: number,
  ): Promise<void> => {
    if (isDeviceLost) return;
    latestRequest = files;
    queryElement('progress').hidden = false;
    try {
      const entries = await files;
      if (latestRequest !== files) return;
      const modelPaths = listModelPaths(entries);
      [listedFiles, settings.modelPath] = [entries, path ?? modelPaths[0]];
      modelController.options(modelPaths).show(modelPaths.length > 1);
      const loadedAsset = await loadGltfAsset(entries, settings.modelPath, renderer, sceneIndex);
      if (latestRequest !== files) return disposeObjectTree(loadedAsset.gltf.scene);
      showAsset(loadedAsset);
      const [warning, ...otherWarnings] = loadedAsset.warnings;
      if (warning)
        showMessage(
          `${loadedAsset.name}: ${warning}${otherWarnings[0] ? `. ${otherWarnings.length} more problems were found` : ''}.`,
        );
      else hideMessage();
    } catch (error) {
      if (latestRequest !== files) return;
      showMessage(error);
    }
    queryElement('progress').hidden = true;
  };
  addDropListener((transfer) => openFiles(readDroppedFiles(transfer)));
  for (const input of document.querySelectorAll<HTMLInputElement>('input[type=file]')) {
    input.addEventListener('change', () => {
      openFiles(listSelectedFiles(input.files as FileList));
      input.value = '';
    });
  }
  queryElement<HTMLDetailsElement>('#file').open = innerHeight > 400;
  lights.device.lost.then(({ message }) => {
    [isDeviceLost, latestRequest] = [true, undefined];
    queryElement('#file').hidden = true;
    showDeviceLostMessage(message);
  });

  const measureWhitePoint = (): Promise<number> => {
    cameraController.update(canvas.clientWidth / canvas.clientHeight);
    ambient.intensity = 0;
    const whitePoint = meter.measureWhitePoint(scene, cameraController.camera);
    ambient.intensity = AMBIENT_INTENSITY;
    return whitePoint;
  };
  let secondsSinceUnlitCheck = 0;
  await runFrameLoop(lights.device, async (deltaSeconds) => {
    const updatedModel = model;
    await updatedModel.update(
      deltaSeconds,
      settings.animation,
      settings.isExposureHeld ? undefined : measureWhitePoint,
    );
    // Skip the frame if `model` was replaced during metering: the new model has no exposure yet.
    if (updatedModel !== model) return;
    secondsSinceUnlitCheck += deltaSeconds;
    if (asset && secondsSinceUnlitCheck > UNLIT_CHECK_SECONDS) {
      secondsSinceUnlitCheck = 0;
      // `measureWhitePoint` rejects only on device loss, which has its own message.
      measureWhitePoint().then(
        (whitePoint) => queryElement('#unlit').toggleAttribute('hidden', whitePoint > 0),
        () => {},
      );
    }
    renderer.setDrawingBufferSize(canvas.clientWidth, canvas.clientHeight, Math.min(devicePixelRatio, 2));
    cameraController.update(canvas.clientWidth / canvas.clientHeight);
    renderer.toneMappingExposure = 2 ** settings.exposureStops;
    renderer.render(scene, cameraController.camera);
  });
});

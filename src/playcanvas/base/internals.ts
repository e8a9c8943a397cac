/** The private state of PlayCanvas. docs/engine-hooks.md lists the private names used in this directory. */
import {
  type AppBase,
  type GraphicsDevice,
  type Layer,
  type Light,
  type LightingParams,
  version,
  WorldClusters,
} from 'playcanvas';
import { ApiCheck, findInSource, findMembers } from '../../engine/api-check.js';

export const API_CHECK = new ApiCheck('playcanvas', `PlayCanvas ${version}`, 'PlayCanvas 2.24');

/** What a render step uses of a `WorldClusters`. Index 0 of `usedLights` is reserved. */
export interface StepClusters {
  usedLights: { light: Light | null }[];
  activate(): void;
}

export interface Grid extends StepClusters {
  /** The number of lights in each cell. */
  counts: Int32Array;
  lightsBuffer: LightsBuffer;
  update(lights: Set<Light>, parameters: Partial<LightingParams>): void;
  destroy(): void;
}

export interface LightsBuffer {
  lightsTexture: { width: number };
  addLightData(light: Light, index: number): void;
}

export interface RenderStep {
  layer: Layer & { clusteredLightsSet: Set<Light>; getLightIdHash(): number };
  lightClusters: StepClusters | null;
}

interface PrivateRenderer {
  worldClustersAllocator: {
    _requestedSteps: RenderStep[];
    empty: Grid;
    reset(): void;
    upload(parameters: LightingParams): void;
  };
  viewProjId: { value: Float32Array };
  _emptyMeshBindGroupBound: boolean;
}

interface PrivateDevice {
  wgpu: GPUDevice;
  submit(): void;
  submitVersion: number;
  xrCurrentViewIndex: number;
}

export const getRenderer = (app: AppBase): PrivateRenderer => app.renderer as never;
export const getDevice = (app: AppBase): PrivateDevice & GraphicsDevice => app.graphicsDevice as never;
export const createGrid = (app: AppBase): Grid => new WorldClusters(app.graphicsDevice) as never;

/** The steps of the current frame. */
export const getRenderSteps = (app: AppBase): RenderStep[] => getRenderer(app).worldClustersAllocator._requestedSteps;

const bufferProxies = new WeakMap<GPUBuffer, object>();

/** Binds `buffer` wherever a shader declares the storage buffer `name`. */
export function bindBuffer(app: AppBase, name: string, buffer: GPUBuffer): void {
  // The engine's debug build checks `usageFlags`, whose bits are WebGPU's.
  if (!bufferProxies.has(buffer)) bufferProxies.set(buffer, { impl: { buffer, usageFlags: buffer.usage } });
  app.graphicsDevice.scope.resolve(name).setValue(bufferProxies.get(buffer));
}

export function checkApp(app: AppBase): void {
  const renderer = getRenderer(app);
  const allocator = renderer.worldClustersAllocator;
  API_CHECK.requireAll({
    ...findMembers('device', getDevice(app), 'wgpu', 'submit', 'submitVersion', 'xrCurrentViewIndex'),
    ...findMembers(
      'renderer',
      renderer,
      'renderForward',
      'renderForwardLayer',
      'setupMeshUniformBuffers',
      'viewProjId',
    ),
    ...findMembers('worldClustersAllocator', allocator, '_requestedSteps', 'upload', 'reset', 'empty'),
    ...findMembers('WorldClusters', allocator?.empty, 'counts', 'usedLights', 'activate'),
    ...findInSource(allocator, 'lightClusters', 'clusteredLightsSet', 'getLightIdHash'),
    ...findInSource(allocator?.empty.lightsBuffer, 'addLightData', 'lightsFloat', 'lightsUint', 'areaLightShapes'),
    ...findInSource(allocator?.empty, 'visibleThisFrame', '_outerConeAngle'),
    ...findInSource(
      renderer,
      '_emptyMeshBindGroupBound',
      'meshBindGroupFormat',
      'shaderParams',
      'xrViews',
      'projViewOffMat',
    ),
  });
}

/** In degrees. The field is faster than its getter, which matters for thousands of lights. */
export const getOuterConeAngle = (light: Light): number => light._outerConeAngle;

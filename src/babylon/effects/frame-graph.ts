/** The shadow tasks of `scene.frameGraph`. With a frame graph, Babylon.js draws no other shadow. */
import type { Camera } from '@babylonjs/core/Cameras/camera.js';
import type { FrameGraphTask } from '@babylonjs/core/FrameGraph/frameGraphTask.js';
import type { FrameGraphObjectRendererTask } from '@babylonjs/core/FrameGraph/Tasks/Rendering/objectRendererTask.js';
import type { FrameGraphShadowGeneratorTask } from '@babylonjs/core/FrameGraph/Tasks/Rendering/shadowGeneratorTask.js';
import type { Light } from '@babylonjs/core/Lights/light.js';
import type { Scene } from '@babylonjs/core/scene.js';

export interface GraphShadow {
  task: FrameGraphShadowGeneratorTask;
  /** Whether any object renderer shows the shadow. */
  isShown: boolean;
  /** Why the shadow cannot be clustered, or undefined if it can. */
  reason: string | undefined;
}

const shadowsByScene = new WeakMap<Scene, Map<Light, GraphShadow>>();

function getObjectRenderers({ frameGraph }: Scene): FrameGraphObjectRendererTask[] {
  const isRenderer = (task: FrameGraphTask): boolean => task.getClassName() === 'FrameGraphObjectRendererTask';
  return (frameGraph?.tasks.filter((task) => isRenderer(task) && !task.disabled) ?? []) as never;
}

/** The cameras of the graph's object renderers, in order. */
export function getGraphCameras(scene: Scene): Camera[] {
  return [...new Set(getObjectRenderers(scene).flatMap(({ camera }) => camera ?? []))];
}

/** Reads the graph's tasks, which change without notification. Call it before the lights are classified. */
export function updateGraphShadows(scene: Scene): void {
  if (!scene.frameGraph) return;
  const { tasks } = scene.frameGraph;
  const [camera] = getGraphCameras(scene);
  const shownTasks = getObjectRenderers(scene).map(
    (renderer) => new Set(renderer.disableShadows ? [] : renderer.shadowGenerators),
  );
  const computedLists = new Set(tasks.map((task) => Reflect.get(task, 'outputObjectList')));
  const shadows = new Map<Light, GraphShadow>();
  for (const task of tasks as FrameGraphShadowGeneratorTask[]) {
    const light = task.getClassName() === 'FrameGraphShadowGeneratorTask' && task.shadowGenerator?.getLight();
    if (!light) continue;
    const showCount = shownTasks.filter((shown) => shown.has(task)).length;
    let reason: string | undefined;
    if (shadows.has(light)) reason = 'several tasks of the frame graph draw its shadow';
    else if (showCount > 0 && showCount < shownTasks.length) reason = 'only some object renderers show its shadow';
    else if (computedLists.has(task.objectList)) reason = 'a task of the frame graph selects its casters';
    else if (showCount > 0 && task.camera !== camera) reason = "its shadow task's camera is not the first renderer's";
    shadows.set(light, { task, isShown: showCount > 0, reason });
    // The task does this too, but only after the container has drawn the shadow.
    const map = task.shadowGenerator.getShadowMap();
    if (map && task.objectList && map.renderList !== task.objectList.meshes) map.renderList = task.objectList.meshes;
  }
  shadowsByScene.set(scene, shadows);
}

/** Undefined if the scene has no frame graph, or the graph has no task for the shadow of `light`. */
export function getGraphShadow(light: Light): GraphShadow | undefined {
  const scene = light.getScene();
  return scene.frameGraph ? shadowsByScene.get(scene)?.get(light) : undefined;
}

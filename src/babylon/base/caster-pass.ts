/** Babylon.js's private API for drawing its shadow casters into the library's atlas. */

import type { Camera } from '@babylonjs/core/Cameras/camera.js';
import { Constants } from '@babylonjs/core/Engines/constants.js';
import type { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js';
import type { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import { FloatingOriginCurrentScene } from '@babylonjs/core/Materials/floatingOriginMatrixOverrides.js';
import type { Material } from '@babylonjs/core/Materials/material.js';
import type { BaseTexture } from '@babylonjs/core/Materials/Textures/baseTexture.js';
import type { RenderTargetTexture } from '@babylonjs/core/Materials/Textures/renderTargetTexture.js';
import type { AbstractMesh } from '@babylonjs/core/Meshes/abstractMesh.js';
import type { InstancedMesh } from '@babylonjs/core/Meshes/instancedMesh.js';
import { Mesh } from '@babylonjs/core/Meshes/mesh.js';
import type { SubMesh } from '@babylonjs/core/Meshes/subMesh.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { runWithProperties } from '../../common/patch.js';
import { requireMembers } from './api-check.js';
import { wrapTexture } from './resources.js';
import { getTargetBinding } from './writes.js';

interface PrivateGenerator {
  _shadersLoaded: boolean;
  _renderSubMeshForShadowMap(subMesh: SubMesh, isTransparent: boolean): void;
}

const asPrivateGenerator = (generator: ShadowGenerator): PrivateGenerator => generator as unknown as PrivateGenerator;

/** Like `runWithProperties`, but first throws if `owner` lacks any key of `values`. */
function runWithCheckedProperties(owner: object, values: object, action: () => void): void {
  requireMembers(owner.constructor.name, owner, ...Object.keys(values));
  runWithProperties(owner, values, action);
}

/** Whether `generator` has loaded its shaders, which its constructor fetches asynchronously. */
export function hasShaders(generator: ShadowGenerator): boolean {
  requireMembers('ShadowGenerator', generator, '_shadersLoaded', '_renderSubMeshForShadowMap');
  return asPrivateGenerator(generator)._shadersLoaded;
}

const lastQueryFrameIds = new WeakMap<RenderTargetTexture, number>();

/**
 * Whether the `refreshRate` of `map` schedules a render now. `_shouldRender` advances a counter, so it is called once
 * per frame, and later calls in the same frame return false.
 */
export function shouldRefresh(map: RenderTargetTexture, frameId: number): boolean {
  if (lastQueryFrameIds.get(map) === frameId) return false;
  lastQueryFrameIds.set(map, frameId);
  return map._shouldRender();
}

/** Returns the `Material.…SideOrientation` winding of `mesh`, before any mirroring. */
export function getOrientation(material: Material, mesh: Mesh): number {
  return material.sideOrientation ?? mesh.sideOrientation;
}

/** Returns the effective fill mode. The mesh and the scene can override `material.fillMode`. */
export function getFillMode(material: Material, mesh: Mesh): number {
  const { forcePointsCloud, forceWireframe } = mesh.getScene();
  if (forcePointsCloud) return Constants.MATERIAL_PointFillMode;
  return forceWireframe ? Constants.MATERIAL_WireFrameFillMode : (mesh.overrideRenderingFillMode ?? material.fillMode);
}

/** Whether a submesh's draw call runs the application's code, or takes its arguments from a GPU buffer. */
export function hasCustomDraw(subMesh: SubMesh, mesh: Mesh): boolean {
  return mesh.onBeforeDrawObservable.hasObservers() || !!subMesh._indirectDrawBuffers?.size;
}

/** Whether the class of `mesh` overrides `_draw`, as `LinesMesh` does. */
export function overridesDraw(mesh: Mesh): boolean {
  return mesh._draw !== Mesh.prototype._draw;
}

/** Returns a value that changes when the morph targets of `mesh` are uploaded to a new texture or vertex buffers. */
export function getMorphRevision(mesh: Mesh): number {
  const storage = mesh.morphTargetManager?._targetStoreTexture ?? mesh.getVertexBuffer('position0')?.getBuffer();
  return storage?.uniqueId ?? -1;
}

/**
 * Runs `draw` in a depth-only engine pass that loads `atlas`, and submits the pass. Call this between engine passes, or
 * before a pass's first draw. The pass is excluded from snapshots, which need the same passes in every frame.
 */
export function runInCasterPass(scene: Scene, atlas: GPUTexture, draw: (pass: GPURenderPassEncoder) => void): void {
  const engine = scene.getEngine() as WebGPUEngine;
  const privateEngine = engine as unknown as {
    _snapshotRendering: object;
    _getCurrentRenderPass(): GPURenderPassEncoder;
  };
  requireMembers('engine', engine, '_snapshotRendering', '_currentRenderTarget', '_getCurrentRenderPass');
  const target = engine.createRenderTargetTexture(atlas, { noColorAttachment: true, generateDepthBuffer: false });
  const binding = getTargetBinding(engine);
  const { currentViewport, _mrtAttachments: attachments } = engine;
  const { depthFunc, depthTest, depthMask } = engine.depthCullingState;
  runWithCheckedProperties(privateEngine._snapshotRendering, { _enabled: false, _play: false, _record: false }, () =>
    runWithCheckedProperties(target, { _depthStencilTexture: wrapTexture(engine, atlas).getInternalTexture() }, () =>
      runWithCheckedProperties(FloatingOriginCurrentScene, { eyeAtCamera: false }, () => {
        engine.bindFramebuffer(target, 0, undefined, undefined, true);
        try {
          runWithCheckedProperties(engine.depthCullingState, { depthFunc, depthTest, depthMask }, () =>
            draw(privateEngine._getCurrentRenderPass()),
          );
        } finally {
          engine.unBindFramebuffer(target, true);
          engine.flushFramebuffer();
          if (currentViewport) engine.setViewport(currentViewport);
          if (binding) engine.bindFramebuffer(...binding);
          if (attachments?.length) engine.bindAttachments(attachments);
        }
      }),
    ),
  );
  target.dispose();
}

/** Returns a function that restores the current view and projection matrices of `scene`. */
export function saveTransform(scene: Scene): () => void {
  const [view, projection] = [scene.getViewMatrix(), scene.getProjectionMatrix()];
  // Prefer `setTransformMatrix`: the camera would recompute its projection for a bound target's aspect ratio.
  if (view && projection && !scene._transformIsStereo) return () => scene.setTransformMatrix(view, projection);
  return () => scene.updateTransformMatrix();
}

/** Returns the scene properties that Babylon.js's shadow pass reads, and that mirrors and render targets change. */
export function getCasterState(scene: Scene, activeCamera: Camera | null): object {
  const { clipPlane, clipPlane2, clipPlane3, clipPlane4, clipPlane5, clipPlane6 } = scene;
  return { _activeCamera: activeCamera, clipPlane, clipPlane2, clipPlane3, clipPlane4, clipPlane5, clipPlane6 };
}

/** Whether `instance` is mirrored relative to `mesh`, its source or LOD mesh, and so cannot share that mesh's draw. */
export function isMirroredInstance(instance: AbstractMesh, mesh: Mesh): boolean {
  return instance.getWorldMatrix().determinant() < 0 !== mesh.getWorldMatrix().determinant() < 0;
}

/**
 * Runs `draw` with `mesh` set up to draw only `instances`, plus itself if `includesSelf`. The selection applies to the
 * current render id and render pass id. If `instances` is empty, `mesh` may be an instance that is drawn alone.
 */
export function runWithInstances(
  mesh: AbstractMesh,
  instances: InstancedMesh[],
  includesSelf: boolean,
  draw: () => void,
): void {
  const info = mesh._internalAbstractMeshDataInfo;
  if (instances.length === 0) {
    runWithCheckedProperties(info, { _actAsRegularMesh: true }, draw);
    return;
  }
  const source = mesh as Mesh;
  for (const instance of instances) source._registerInstanceForRenderId(instance, mesh.getScene().getRenderId());
  const flags = {
    _actAsRegularMesh: false,
    _onlyForInstances: !includesSelf,
    _onlyForInstancesIntermediate: !includesSelf,
  };
  // A frozen mesh would reuse the instances of the last face.
  runWithCheckedProperties(info, flags, () =>
    runWithProperties(source._instanceDataStorage, { isFrozen: false }, draw),
  );
}

/** Draws `subMesh` with `generator`, using the scene's current matrices. Returns false if the shader is not ready. */
export function drawCaster(generator: ShadowGenerator, subMesh: SubMesh, isTransparent: boolean): boolean {
  const scene = subMesh.getMesh().getScene();
  // Shading applies the biases and the filter.
  runWithCheckedProperties(generator, { bias: 0, normalBias: 0, _filter: 0 }, () =>
    // `asynchronousPipelineCreation` silently skips a draw with a pending pipeline, which would leave a gap in the
    // face.
    runWithProperties(scene.getEngine(), { _drawsMayWait: false }, () =>
      asPrivateGenerator(generator)._renderSubMeshForShadowMap(subMesh, isTransparent),
    ),
  );
  return subMesh._renderId === scene.getRenderId();
}

/** The texture whose red channel an `OpenPBRMaterial`'s alpha test reads. Babylon.js 9.37 has none. */
export function getRedAlphaTestTexture(material: Material): BaseTexture | null {
  return material._getRedChannelAlphaTestTexture?.() ?? null;
}

/** The factor applied to the texture in an `OpenPBRMaterial`'s alpha test. Babylon.js 9.37 has no such factor. */
export function getAlphaTestFactor(material: Material): number {
  return material._getAlphaTestFactor?.() ?? 1;
}

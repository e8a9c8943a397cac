import { Constants } from '@babylonjs/core/Engines/constants.js';
import type { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import type { UniformBuffer } from '@babylonjs/core/Materials/uniformBuffer.js';
import { Matrix } from '@babylonjs/core/Maths/math.vector.js';
import type { AbstractMesh } from '@babylonjs/core/Meshes/abstractMesh.js';
import type { InstancedMesh } from '@babylonjs/core/Meshes/instancedMesh.js';
import type { Scene } from '@babylonjs/core/scene.js';
import type { Face } from '../../effects/shadows/shadow.js';
import { getViewport } from '../../effects/shadows/tiles.js';
import { writeProjection, writeView } from '../../effects/shadows/view.js';
import type { ShadowPass } from '../../engine/casters/shadow-pass.js';
import {
  drawCaster,
  isMirroredInstance,
  runInCasterPass,
  runWithInstances,
  saveTransform,
} from '../base/caster-pass.js';
import type { MeshCaster } from './caster-lists.js';
import { getCasterMaterial, getDrawnMesh } from './caster-properties.js';

const matrixElements = Array<number>(16).fill(0);

/** Schedules `face` to be redrawn in the next frame, even if its shadow is frozen. */
export function deferFace(face: Face): void {
  face.isStale = true;
  face.shadow.isForced ||= face.shadow.settings.isFrozen;
}

/** Draws a `ShadowPass`. The casters that the library cannot draw are drawn by their lights' own generators. */
export class ShadowDrawer {
  readonly #scene: Scene;
  readonly #view = new Matrix();
  readonly #projection = new Matrix();
  /** A separate scene uniform buffer, because the scene's would treat each face as a camera movement. */
  readonly #uniforms: UniformBuffer;

  constructor(scene: Scene) {
    this.#scene = scene;
    this.#uniforms = scene.createSceneUniformBuffer('clustered shadows', { forceMono: true });
  }

  /** Call this between the engine's passes. */
  draw(pass: ShadowPass<MeshCaster>, getGenerator: (id: number) => ShadowGenerator): void {
    const scene = this.#scene;
    const engine = scene.getEngine();
    const castersByFace = new Map<Face, MeshCaster[]>();
    for (const [caster, faces] of pass.engineCasters) {
      for (const face of faces) if (!castersByFace.get(face)?.push(caster)) castersByFace.set(face, [caster]);
    }
    const [uniforms, { currentRenderPassId }] = [scene.getSceneUniformBuffer(), engine];
    const restoreTransform = saveTransform(scene);
    // Babylon.js clears depth to its own far value.
    pass.plan.clearsAtlas = false;
    try {
      runInCasterPass(scene, pass.atlas, (encoder) => {
        pass.drawBatchedCasters(encoder);
        engine.setDepthFunction(Constants.GREATER);
        engine.setDepthBuffer(true);
        engine.setDepthWrite(true);
        scene.setSceneUniformBuffer(this.#uniforms);
        // A mesh has one instance buffer per generator, so pending draws are submitted before the buffer is rewritten.
        const pendingGenerators = new Set<ShadowGenerator>();
        for (const [face, casters] of castersByFace) {
          const generator = getGenerator(face.shadow.id);
          if (casters.some(({ mesh }) => mesh.isAnInstance)) {
            if (pendingGenerators.has(generator)) {
              engine.flushFramebuffer();
              pendingGenerators.clear();
            }
            pendingGenerators.add(generator);
          }
          this.#drawFace(face, casters, generator);
        }
      });
    } catch (error) {
      for (const face of pass.plan.faces) deferFace(face);
      throw error;
    } finally {
      engine.currentRenderPassId = currentRenderPassId;
      scene.setSceneUniformBuffer(uniforms);
      restoreTransform();
      scene.resetCachedMaterial();
    }
  }

  destroy(): void {
    this.#uniforms.dispose();
  }

  #drawFace(face: Face, casters: MeshCaster[], generator: ShadowGenerator): void {
    const scene = this.#scene;
    const engine = scene.getEngine();
    const { x, y, width, height } = getViewport(face);
    engine.setViewport({ x, y, width, height }, 1, 1);
    engine.currentRenderPassId = generator.getShadowMap()?.renderPassId ?? 0;
    // Babylon.js draws a submesh once per render id.
    scene.incrementRenderId();
    writeView(face.frustum, [0, 0, 0], matrixElements);
    this.#view.fromArray(matrixElements);
    writeProjection(face.frustum, matrixElements);
    // Babylon.js flips Y in a render target. Undoing the flip also gives a right-handed view the expected winding.
    matrixElements[5] *= -1;
    scene.setTransformMatrix(this.#view, this.#projection.fromArray(matrixElements));
    this.#uniforms.unbindEffect();
    scene.finalizeSceneUbo();
    for (const [mesh, batch] of Map.groupBy(casters, getBatchMesh)) {
      if (!mesh) continue;
      const instances = batch.flatMap((caster) =>
        caster.mesh.isAnInstance && caster.mesh !== mesh ? caster.mesh : [],
      );
      runWithInstances(mesh, instances as InstancedMesh[], instances.length < batch.length, () => {
        for (const subMesh of mesh.subMeshes) {
          const material = getCasterMaterial(subMesh, batch[0]);
          if (material && !drawCaster(generator, subMesh, material.needAlphaBlendingForMesh(mesh))) deferFace(face);
        }
      });
    }
  }
}

/**
 * Returns the mesh whose draw call includes a caster. Instances share the draw call and instance buffers of their
 * source or LOD mesh.
 */
function getBatchMesh({ mesh }: MeshCaster): AbstractMesh | undefined {
  const drawnMesh = getDrawnMesh(mesh);
  return drawnMesh && mesh.isAnInstance && isMirroredInstance(mesh, drawnMesh) ? mesh : drawnMesh;
}

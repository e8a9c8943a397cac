import { Light } from '@babylonjs/core/Lights/light.js';
import type { Effect } from '@babylonjs/core/Materials/effect.js';
import type { Scene } from '@babylonjs/core/scene.js';
import { getEffects, getShader } from './base/internals.js';
import { getSlots } from './shading/shaders.js';
import type { Library } from './shading/slot-code.js';

const [PHYSICAL_CONES, UNBOUNDED_FALLOFF, CATCHERS] = [1, 2, 4];

function getFlags({ falloffType, isCatcher }: Library): number {
  return (
    (falloffType === Light.FALLOFF_PHYSICAL ? PHYSICAL_CONES : 0) |
    (falloffType === Light.FALLOFF_STANDARD ? UNBOUNDED_FALLOFF : 0) |
    (isCatcher ? CATCHERS : 0)
  );
}

/** The requirements that a scene's current shaders place on culling. Each makes the culling more conservative. */
export class ShaderRequirements {
  /** A bit for each of the three getters. */
  flags = 0;
  readonly #scene: Scene;
  #isStale = true;
  #meshCount = 0;
  #frameId = -1;
  /** The flags of the slots bound so far in this frame, and in the previous frame. */
  #boundFlags = 0;
  #lastBoundFlags = 0;

  constructor(scene: Scene) {
    this.#scene = scene;
  }

  /** Whether any material uses the physical falloff, whose cones extend beyond the light's `angle`. */
  get hasPhysicalCones(): boolean {
    return !!(this.flags & PHYSICAL_CONES);
  }

  /** Whether any material uses the standard falloff, which does not attenuate a light without a range. */
  get hasUnboundedFalloff(): boolean {
    return !!(this.flags & UNBOUNDED_FALLOFF);
  }

  /** Whether any material reads shadows outside their light's range. */
  get hasCatchers(): boolean {
    return !!(this.flags & CATCHERS);
  }

  /** Call this when a submesh's shader may be about to change. */
  invalidate(): void {
    this.#isStale = true;
  }

  /** Adds the requirements of a slot that is being bound. Returns whether any is new. */
  addSlot(slot: Library): boolean {
    const oldFlags = this.flags;
    this.#boundFlags |= getFlags(slot);
    this.flags |= this.#boundFlags;
    return this.flags !== oldFlags;
  }

  /** Recomputes `flags` if the meshes' shaders may have changed. Call this before a frame. */
  update(): void {
    const { meshes } = this.#scene;
    if (this.#frameId !== this.#scene.getFrameId()) {
      this.#frameId = this.#scene.getFrameId();
      // A material that becomes unlit requests no defines, so it is detected by its slot no longer being bound.
      this.#isStale ||= !!(this.#lastBoundFlags & ~this.#boundFlags);
      [this.#lastBoundFlags, this.#boundFlags] = [this.#boundFlags, 0];
    }
    if (!this.#isStale && meshes.length === this.#meshCount) return;
    this.#meshCount = meshes.length;
    const effects = new Set<Effect>();
    for (const { subMeshes } of meshes) {
      for (const subMesh of subMeshes ?? []) for (const effect of getEffects(subMesh)) effects.add(effect);
    }
    this.flags = 0;
    this.#isStale = false;
    for (const effect of effects) {
      const shader = getShader(effect);
      if (!shader) this.#isStale = true;
      else for (const slot of getSlots(shader) ?? []) this.flags |= getFlags(slot);
    }
  }
}

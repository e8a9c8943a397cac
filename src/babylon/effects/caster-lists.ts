import type { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js';
import type { RenderTargetTexture } from '@babylonjs/core/Materials/Textures/renderTargetTexture.js';
import type { AbstractMesh } from '@babylonjs/core/Meshes/abstractMesh.js';
import { ChangeDetector } from '../../common/change-detector.js';

/** A mesh combined with the generator settings that affect how it is drawn. */
export interface MeshCaster {
  mesh: AbstractMesh;
  /** The generators' `forceBackFacesOnly`, `transparencyShadow` and `enableSoftTransparentShadow`. */
  isBackFacesOnly: boolean;
  includesTransparent: boolean;
  isDithered: boolean;
  /** The generators' `useOpacityTextureForTransparentShadow`. */
  usesOpacityTexture: boolean;
}

/** The meshes shared by one or more equal render lists, and their casters, indexed by `getSettingsKey`. */
interface RenderList {
  meshes: AbstractMesh[];
  casters: ReadonlySet<MeshCaster>[];
}

/** Packs the generator settings that `MeshCaster` stores into a 4-bit key. */
function getSettingsKey(generator: ShadowGenerator): number {
  return (
    Number(generator.forceBackFacesOnly) |
    (Number(generator.transparencyShadow) << 1) |
    (Number(generator.enableSoftTransparentShadow) << 2) |
    (Number(generator.useOpacityTextureForTransparentShadow) << 3)
  );
}

function getRenderList(generator: ShadowGenerator, defaultMeshes: AbstractMesh[]): AbstractMesh[] {
  const { renderList, renderListPredicate, forceLayerMaskCheck } = generator.getShadowMap() as RenderTargetTexture;
  const { meshes, activeCamera } = generator.getLight().getScene();
  const listedMeshes = renderListPredicate
    ? meshes.filter(renderListPredicate)
    : renderList?.length
      ? renderList
      : defaultMeshes;
  return forceLayerMaskCheck && activeCamera
    ? listedMeshes.filter((mesh) => mesh?.layerMask & activeCamera.layerMask)
    : listedMeshes;
}

function areListsEqual(a: AbstractMesh[], b: AbstractMesh[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = a.length - 1; i >= 0; i--) if (a[i] !== b[i]) return false;
  return true;
}

/** Deduplicates the generators' render lists, which change without notification. Hundreds are often equal. */
export class CasterLists {
  readonly #castersByMesh = new WeakMap<AbstractMesh, MeshCaster[]>();
  /** The render lists requested in this frame and in the previous frame. */
  #lists = new Map<AbstractMesh[], RenderList>();
  #lastLists = this.#lists;
  readonly #casterSets = new Set<ReadonlySet<MeshCaster>>();
  readonly #setDetector = new ChangeDetector();
  #allCasters: MeshCaster[] = [];

  beginFrame(): void {
    this.#lastLists = this.#lists;
    this.#lists = new Map();
    this.#casterSets.clear();
  }

  /**
   * Returns the casters of `generator`, or `defaultMeshes` if its render list is empty. The same `Set` object is returned
   * while its contents are unchanged.
   */
  getCasters(generator: ShadowGenerator, defaultMeshes: AbstractMesh[] = []): ReadonlySet<MeshCaster> {
    const list = this.#getSharedList(getRenderList(generator, defaultMeshes));
    const settingsKey = getSettingsKey(generator);
    list.casters[settingsKey] ??= new Set(
      list.meshes.filter(Boolean).map((mesh) => this.#getCaster(mesh, settingsKey, generator)),
    );
    this.#casterSets.add(list.casters[settingsKey]);
    return list.casters[settingsKey];
  }

  /** Returns the union of the sets that `getCasters` has returned in this frame. */
  getAllCasters(): MeshCaster[] {
    for (const set of this.#casterSets) this.#setDetector.addIdentity(set);
    if (this.#setDetector.end()) this.#allCasters = [...new Set([...this.#casterSets].flatMap((set) => [...set]))];
    if (this.#allCasters.some(({ mesh }) => mesh.isDisposed()))
      for (const meshes of this.#lists.keys()) removeDisposed(meshes);
    return this.#allCasters;
  }

  #getSharedList(meshes: AbstractMesh[]): RenderList {
    let list = this.#lists.get(meshes);
    if (list) return list;
    list = this.#lastLists.get(meshes);
    if (!list || !areListsEqual(meshes, list.meshes)) {
      const cachedLists = new Set([...this.#lists.values(), ...this.#lastLists.values()]);
      list = [...cachedLists].find((candidate) => areListsEqual(meshes, candidate.meshes)) ?? {
        meshes: [...meshes],
        casters: [],
      };
    }
    this.#lists.set(meshes, list);
    return list;
  }

  #getCaster(mesh: AbstractMesh, settingsKey: number, generator: ShadowGenerator): MeshCaster {
    const casters = this.#castersByMesh.get(mesh) ?? [];
    this.#castersByMesh.set(mesh, casters);
    casters[settingsKey] ??= {
      mesh,
      isBackFacesOnly: generator.forceBackFacesOnly,
      includesTransparent: generator.transparencyShadow,
      isDithered: generator.enableSoftTransparentShadow,
      usesOpacityTexture: generator.useOpacityTextureForTransparentShadow,
    };
    return casters[settingsKey];
  }
}

/** A disposed mesh removes itself from the lists of `scene.lights`, but not from the lists of clustered lights. */
export function removeDisposed(meshes: AbstractMesh[]): void {
  for (let i = meshes.length - 1; i >= 0; i--) if (meshes[i]?.isDisposed()) meshes.splice(i, 1);
}

import { renderGroup, uniform } from 'three/tsl';
import type { Light } from 'three/webgpu';
import { LightLists } from '../engine/light-lists.js';
import { UNSET } from '../lights/fields.js';
import type { LightSet } from '../lights/light-set.js';
import type { ListFields } from './effects/light-source.js';

/** A list that is unused for this many renders is deactivated, and its lights are no longer read. */
const MAX_IDLE_RENDERS = 300;

const NO_LIGHTS: Light[] = [];

/** The clustered lights of a `material.lightsNode`, as they were when the material was built. */
export class LightList {
  readonly lights: Light[];
  /** Equal for lists of the same lights. */
  readonly key: string;
  /** Its address in the buffer of `LightLists`. */
  readonly address = uniform(0, 'uint').setGroup(renderGroup);
  idleRenderCount = 0;

  constructor(lights: Light[]) {
    this.lights = lights;
    this.key = lights.map(({ id }) => id).join();
  }
}

/**
 * The light lists of one lights node's materials.
 *
 * A material-only light is in some list but not among the render's lights. It must not light other materials, whose
 * shaders test no list. So its `color` is black, and its real color is in `specularColor`, which list shaders read.
 */
export class MaterialLightLists {
  readonly #materialOnlyLights = new Set<Light>();
  /** By key, in insertion order, so that adding one during a render changes no light number and no address. */
  readonly #activeLists = new Map<string, LightList[]>();
  #gpuLists: LightLists<Light> | undefined;
  #isStored = true;

  get buffer(): GPUBuffer | undefined {
    return this.#gpuLists?.buffer;
  }

  /**
   * Call it when a material is built or drawn with `list`. Returns true if `list` was inactive, in which case the
   * lights must be read again.
   */
  activate(list: LightList): boolean {
    list.idleRenderCount = 0;
    const equalLists = this.#activeLists.get(list.key) ?? [];
    if (equalLists.includes(list)) return false;
    this.#activeLists.set(list.key, [...equalLists, list]);
    this.#isStored = false;
    return true;
  }

  /** Call it after each render that has updated the nodes of all its materials. */
  deactivateIdleLists(): void {
    for (const [key, equalLists] of this.#activeLists) {
      const usedLists = equalLists.filter((list) => list.idleRenderCount++ < MAX_IDLE_RENDERS);
      this.#isStored &&= usedLists.length > 0;
      if (usedLists.length > 0) this.#activeLists.set(key, usedLists);
      else this.#activeLists.delete(key);
    }
  }

  /** Finds the listed lights that are not among `renderLights`. */
  findMaterialOnlyLights(renderLights: Light[]): Light[] {
    const lights = this.#materialOnlyLights;
    if (lights.size > 0) lights.clear();
    if (this.#activeLists.size === 0) return NO_LIGHTS;
    for (const [list] of this.#activeLists.values()) for (const light of list.lights) lights.add(light);
    for (const light of renderLights) lights.delete(light);
    return [...lights];
  }

  /** Uploads the active lists if they have changed. */
  store(set: LightSet): void {
    if (this.#isStored) return;
    const groups = [...this.#activeLists.values()];
    const lists = groups.map(([list]) => list.lights);
    this.#gpuLists ??= new LightLists(set);
    const addresses = this.#gpuLists.store(lists.flat(), lists);
    for (const [index, group] of groups.entries()) for (const { address } of group) address.value = addresses[index];
    this.#isStored = true;
  }

  /** Undefined if there is no list, and no light of `set` has ever been in one. */
  getListFields({ streams }: LightSet): ListFields | undefined {
    return this.#activeLists.size > 0 || streams.masks.isInUse ? this.#listFields : undefined;
  }

  /** Frees the lists. The materials that used them must be rebuilt. */
  clear(): void {
    this.#gpuLists?.destroy();
    this.#gpuLists = undefined;
    this.#activeLists.clear();
    this.#isStored = true;
  }

  readonly #listFields: ListFields = {
    getKey: (light) => 2 * (this.#gpuLists?.getNumber(light) ?? 0) + Number(this.#materialOnlyLights.has(light)),
    write: (fields, id, light) => {
      const isMaterialOnly = this.#materialOnlyLights.has(light);
      fields.masks.setInteger(id, this.#gpuLists?.getNumber(light) ?? 0);
      fields.masks.setInteger(id, Number(isMaterialOnly), 3);
      if (!isMaterialOnly) {
        fields.specularColor.set3(id, UNSET, 0, 0);
        return fields;
      }
      fields.color.set3(id, 0, 0, 0);
      return Object.create(fields, { color: { value: fields.specularColor } });
    },
  };
}

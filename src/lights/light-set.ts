import setterCode from '../../shaders/lights/writer.wgsl?linked';
import { throwInvalidArgument } from '../common/errors.js';
import { createNameValidator } from '../common/name-validator.js';
import { Column } from '../sets/column.js';
import { ANGLE_TOLERANCE, createVectorField } from '../sets/fields.js';
import { ItemSet } from '../sets/item-set.js';
import { SetWriter } from '../sets/writer.js';
import { checkFalloff, type Falloff } from './falloff.js';
import type { Light, LightArrays, LightStream } from './fields.js';
import { LIGHT_SCHEMA } from './schema.js';

export interface LightSetOptions {
  /** The falloff of shaders that do not specify one in `wgsl`. Default: `'gltf'`. */
  falloff?: Falloff;
  /** Limits each light without a `range` to where its brightest channel falls to this illuminance. Default: 0 (off). */
  cutoff?: number;
  /** Linear RGB that `clusteredAmbient` returns. Default: black. */
  ambient?: ArrayLike<number>;
}

const CLASS_NAME = 'LightSet';
const checkOptions = createNameValidator({
  falloff: 'attenuation',
  cutoff: 'threshold',
  ambient: 'ambientColor ambientLight',
});

/** The GPU-resident lights of a scene. Only changed fields are uploaded. */
export class LightSet extends ItemSet<Light, LightArrays, LightStream> {
  readonly falloff: Falloff;
  /** Lets your compute shaders update the lights. */
  readonly writer: SetWriter;
  /** @internal Set by an adapter whose engine's world is left-handed. */
  isLeftHanded = false;
  #ambient: readonly number[];
  #cutoff: number;

  constructor(device: GPUDevice, options: LightSetOptions = {}) {
    // Validate `options` before `super` allocates GPU memory, so that a throw leaks nothing.
    checkOptions(CLASS_NAME, 'options', options);
    const { falloff = 'gltf', cutoff = 0, ambient = [0, 0, 0] } = options;
    const validatedOptions = [
      checkFalloff(CLASS_NAME, falloff),
      checkCutoff(CLASS_NAME, cutoff),
      checkAmbient(ambient),
    ] as const;
    super(device, LIGHT_SCHEMA);
    [this.falloff, this.#cutoff, this.#ambient] = validatedOptions;
    this.writer = new SetWriter(this, 'clustered', setterCode);
  }

  /** The maximum number of lights on this device, given the optional fields that this set has used so far. */
  get maxLights(): number {
    return this.getMaxCount();
  }

  get ambient(): readonly number[] {
    return this.#ambient;
  }

  set ambient(color: ArrayLike<number>) {
    this.assertAlive('LightSet.ambient');
    this.#ambient = checkAmbient(color);
  }

  get cutoff(): number {
    return this.#cutoff;
  }

  set cutoff(illuminance: number) {
    this.assertAlive('LightSet.cutoff');
    this.#cutoff = checkCutoff(CLASS_NAME, illuminance);
  }

  /**
   * @internal Raises the limit of the cone angles to pi. glTF forbids such cones; Babylon.js and the passes allow them.
   */
  allowWideCones(): void {
    for (const name of ['innerConeAngle', 'outerConeAngle'] as const) {
      this.columns[name].field = { ...this.columns[name].field, max: Math.PI + ANGLE_TOLERANCE };
    }
  }
}

export function checkCutoff(call: string, illuminance: number): number {
  const isValid = Number.isFinite(illuminance) && illuminance >= 0;
  return isValid
    ? illuminance
    : throwInvalidArgument(call, 'cutoff', illuminance, 'expected a finite, positive illuminance, or 0 for no cutoff');
}

function checkAmbient(color: ArrayLike<number>): readonly number[] {
  const column = new Column('ambient', createVectorField([0, 0, 0]));
  column.read({ call: CLASS_NAME, first: 0, count: 1, ids: undefined, isNew: false }, color);
  return Object.freeze([...column.values]);
}

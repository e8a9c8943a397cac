/** The arguments of the shaders that read a container's lights outside a material: the readers and the fog. */
import { Light } from '@babylonjs/core/Lights/light.js';
import { requireInteger, throwInvalidArgument } from '../common/errors.js';
import { ClusteredLightContainer } from './container.js';
import { createBindingNames, type Library } from './shading/slot-code.js';

export function checkContainer(call: string, container: ClusteredLightContainer): void {
  if (!(container instanceof ClusteredLightContainer))
    throwInvalidArgument(call, 'container', container, "expected this package's container, on a WebGPUEngine");
}

export function createReaderLibrary(call: string, features: number, falloffType: number | undefined): Library {
  const { FALLOFF_PHYSICAL, FALLOFF_STANDARD } = Light;
  return {
    prefix: 'clustered',
    names: createBindingNames('clustered'),
    features,
    isPbr: true,
    isCatcher: false,
    falloffType: requireInteger(
      call,
      'falloffType',
      falloffType ?? FALLOFF_PHYSICAL,
      FALLOFF_PHYSICAL,
      FALLOFF_STANDARD,
    ),
  };
}

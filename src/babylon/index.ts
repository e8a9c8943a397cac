export type { UnclusteredLight } from './classify.js';
export { ClusteredLightContainer, type ContainerOptions } from './container.js';
export {
  ComputeLightReader,
  type ComputeLightReaderOptions,
  type LightReaderOptions,
  PostProcessLightReader,
} from './light-reader.js';

import { getMaxItemsPerView } from '../culling/layout.js';
import { createSchema } from '../sets/schema.js';
import { checkLights } from './checks.js';
import { EXTRA_FIELDS, LIGHT_FIELDS, type LightStream } from './fields.js';
import { LIGHT_RECORDS } from './layout.js';

export const LIGHT_SCHEMA = createSchema<LightStream>({
  owner: 'LightSet',
  noun: 'light',
  fields: LIGHT_FIELDS,
  extras: EXTRA_FIELDS,
  foreignAliases: {
    'the falloff option of LightSet': 'falloff',
    'shadow in LightEffects': 'castShadow castShadows',
    'addGltfLights, or profile in LightEffects': 'iesProfile',
  },
  checkBatch: checkLights,
  getMaxItemsPerView: (bytes, streams) => getMaxItemsPerView(LIGHT_RECORDS, bytes, streams),
});

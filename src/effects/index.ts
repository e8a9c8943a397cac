export type { CookieImage, CookieOptions } from './cookies/image.js';
export { candelaOf } from './ies/candela.js';
export { IesError, type IesProfile, readIes } from './ies/read-ies.js';
export type { ProfileOptions } from './ies/table.js';
export { LightEffects } from './light-effects.js';
export type { ShadowView } from './shadows/view.js';
export type {
  Cookie,
  Effects,
  EncodeShadowsOptions,
  LightEffectsOptions,
  Profile,
  ShadowOptions,
} from './types.js';

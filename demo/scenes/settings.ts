/** Scene presets, the page's settings, and their serialization to the URL query string. */

import type { DemoScene } from './demo-scene.js';
import { createLampsScene } from './presets/lamps.js';
import { createOfficeScene } from './presets/office.js';
import { createOrbitingLightsScene } from './presets/orbiting-lights.js';
import { createParticlesScene } from './presets/particles.js';
import { createStageScene } from './presets/stage.js';
import { DISPLAY_MODES, type FrameParams } from './renderer.js';

interface Preset {
  create(device: GPUDevice, lightCount: number): DemoScene;
  materialPreset: FrameParams['materialPreset'];
  isAnimated: boolean;
  maxLightCount: number;
  defaults: { lights: number; exposure: number; haze?: number };
}

export const PRESETS = {
  hall: {
    create: (device, lightCount) => createOrbitingLightsScene(device, lightCount, 'hall'),
    materialPreset: 'stone',
    isAnimated: true,
    maxLightCount: 2 ** 16,
    defaults: { lights: 4096, exposure: 1.5 },
  },
  // Every spot light casts a shadow, so `maxLightCount` must not exceed the atlas capacity of 10,922 shadows.
  stage: {
    create: createStageScene,
    materialPreset: 'stone',
    isAnimated: true,
    maxLightCount: 8192,
    defaults: { lights: 256, exposure: 6, haze: 0.008 },
  },
  city: {
    create: (device, lightCount) => createOrbitingLightsScene(device, lightCount, 'city'),
    materialPreset: 'city',
    isAnimated: true,
    maxLightCount: 2 ** 16,
    defaults: { lights: 8192, exposure: 2.5 },
  },
  office: {
    create: createOfficeScene,
    materialPreset: 'office',
    isAnimated: false,
    maxLightCount: 2 ** 14,
    defaults: { lights: 1024, exposure: 0.7 },
  },
  particles: {
    create: createParticlesScene,
    materialPreset: 'stone',
    isAnimated: true,
    maxLightCount: 2 ** 20,
    defaults: { lights: 65536, exposure: 2 },
  },
  lamps: {
    create: createLampsScene,
    materialPreset: 'stone',
    isAnimated: false,
    maxLightCount: 256,
    defaults: { lights: 16, exposure: 3 },
  },
} satisfies Record<string, Preset>;

export type PresetName = keyof typeof PRESETS;

export const ENUM_OPTIONS = {
  scene: Object.keys(PRESETS) as PresetName[],
  falloff: ['gltf', 'squared', 'three', 'ogre'] as const,
  display: DISPLAY_MODES,
};

export interface Settings {
  scene: PresetName;
  lights: number;
  falloff: (typeof ENUM_OPTIONS.falloff)[number];
  display: FrameParams['display'];
  exposure: number;
  haze: number;
  moving: boolean;
  gobos: boolean;
  shadows: boolean;
}

/** Returns `[min, max, step]` for each numeric setting. */
export function getSliderRanges(scene: PresetName): Record<'lights' | 'exposure' | 'haze', [number, number, number]> {
  return { lights: [4, PRESETS[scene].maxLightCount, 1], exposure: [0.1, 16, 0.1], haze: [0, 0.05, 0.001] };
}

/** Returns the defaults of the settings that are reset when the scene changes. */
export function getPresetDefaults(scene: PresetName): Pick<Settings, 'lights' | 'exposure' | 'haze'> {
  return { haze: 0, ...PRESETS[scene].defaults };
}

function getDefaultSettings(scene: PresetName): Settings {
  const moving = !matchMedia('(prefers-reduced-motion)').matches;
  return {
    scene,
    ...getPresetDefaults(scene),
    falloff: 'squared',
    display: 'picture',
    moving,
    gobos: true,
    shadows: true,
  };
}

/** Parses the URL query. Missing or invalid parameters get their defaults, and numbers are clamped to their ranges. */
export function readSettingsFromUrl(): Settings {
  const query = new URLSearchParams(location.search);
  const parseOption = <Option>(name: string, options: readonly Option[]): Option | undefined =>
    options.find((option) => `${option}` === query.get(name));
  const settings = getDefaultSettings(parseOption('scene', ENUM_OPTIONS.scene) ?? 'hall');
  for (const name of ['falloff', 'display', 'moving', 'gobos', 'shadows'] as const) {
    const options: readonly unknown[] = name === 'falloff' || name === 'display' ? ENUM_OPTIONS[name] : [true, false];
    Object.assign(settings, { [name]: parseOption(name, options) ?? settings[name] });
  }
  for (const [name, [min, max, step]] of Object.entries(getSliderRanges(settings.scene))) {
    const value = Math.min(Math.max(Number.parseFloat(query.get(name) ?? ''), min), max);
    if (!Number.isNaN(value)) Object.assign(settings, { [name]: step === 1 ? Math.round(value) : value });
  }
  return settings;
}

export function writeSettingsToUrl(settings: Settings): void {
  const defaults: Record<string, unknown> = { ...getDefaultSettings(settings.scene), scene: 'hall' };
  const overrides = Object.entries(settings).filter(([name, value]) => value !== defaults[name]);
  history.replaceState(null, '', Object.assign(new URL(location.href), { search: new URLSearchParams(overrides) }));
}

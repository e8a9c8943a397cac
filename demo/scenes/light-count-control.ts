import type GUI from 'lil-gui';
import type { StringController } from 'lil-gui';
import { formatNumber } from '../../scenes/text.js';
import { createElement } from '../site/site.js';
import { getSliderRanges, type Settings } from './settings.js';

const KEY_INCREMENTS: Record<string, number> = { ArrowUp: 1, ArrowDown: -1 };

/** Parses a count with any thousands separator, such as 10,000 or 10 000. Returns NaN for other text. */
const parseCount = (text: string): number => Number.parseFloat(text.replace(/[\s,.'](?=\d{3}\b)/g, ''));

/**
 * Adds a logarithmic slider and a text field for `settings.lights`, and calls `onChange` after each completed edit.
 * Returns a function that displays the current settings.
 */
export function addLightCountControl(gui: GUI, settings: Settings, onChange: () => void): () => void {
  const field = { text: '' };
  const controller = gui.add(field, 'text').name('lights') as StringController;
  const slider = createElement('input', { type: 'range', step: '0.25', ariaLabel: 'lights' });
  controller.$widget.prepend(slider);

  const updateDisplay = (): void => {
    const [min, max] = getSliderRanges(settings.scene).lights;
    Object.assign(slider, { min: Math.log2(min), max: Math.log2(max), value: Math.log2(settings.lights) });
    controller.setValue(formatNumber(settings.lights));
  };
  const setCount = (requestedCount: number): void => {
    const [min, max] = getSliderRanges(settings.scene).lights;
    const count = Math.min(Math.max(Math.round(requestedCount), min), max);
    if (!Number.isNaN(count) && count !== settings.lights) {
      settings.lights = count;
      onChange();
    }
    updateDisplay();
  };
  // The panel's `onFinishChange` runs before the controller's, and would have restored the old count.
  controller.$input.addEventListener('change', () => setCount(parseCount(field.text)));
  controller.$input.addEventListener('keydown', ({ key }) => {
    if (KEY_INCREMENTS[key]) setCount(parseCount(field.text) + KEY_INCREMENTS[key]);
  });
  slider.addEventListener('input', () => controller.setValue(formatNumber(Math.round(2 ** slider.valueAsNumber))));
  slider.addEventListener('change', () => setCount(2 ** slider.valueAsNumber));
  return updateDisplay;
}

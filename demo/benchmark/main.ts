import { createPlot } from '../../bench/plots.js';
import { formatCell, formatMarkdown, formatTable, type Result } from '../../bench/report.js';
import type { SuiteName } from '../../bench/run.js';
import { parseScenes, SUITES_WITH_SCENES } from '../../bench/suites/settings.js';
import {
  createCopyButton,
  createElement,
  hideMessage,
  queryElement,
  showDeviceLostMessage,
  showMessage,
  startPage,
} from '../site/site.js';
import type { BenchmarkRequest, WorkerResponse } from './worker.js';

function createResultSection(result: Result): HTMLElement {
  const rows = formatTable(result).map((cells, index) =>
    createElement('tr', {}, ...cells.map((cell) => createElement(index === 0 ? 'th' : 'td', {}, cell))),
  );
  const summary = Object.entries(result.summary).map(([name, value]) =>
    createElement('li', {}, `${name}: `, createElement('strong', {}, formatCell(value))),
  );
  const conditions = Object.entries(result.conditions).map((entry) => createElement('li', {}, entry.join(': ')));
  return createElement(
    'section',
    {},
    createElement('h2', {}, result.title),
    createElement('ul', {}, ...summary),
    createPlot(result, { width: Math.min(queryElement('#results').clientWidth, 800) }) ?? '',
    createElement('table', {}, ...rows),
    createElement('p', {}, result.note),
    createElement('ul', { className: 'conditions' }, ...conditions),
  );
}

function showResults(results: Result[]): void {
  const href = `data:application/json,${encodeURIComponent(JSON.stringify(results, undefined, 2))}`;
  const downloadLink = createElement(
    'a',
    { href, className: 'button', download: 'benchmark.json' },
    'Download as JSON',
  );
  const copyButton = createCopyButton('Copy as Markdown', results.map(formatMarkdown).join('\n'));
  queryElement('#results').replaceChildren(
    createElement('p', {}, downloadLink, ' ', copyButton),
    ...results.map(createResultSection),
  );
}

function readRequest(form: HTMLFormElement): BenchmarkRequest {
  const { suite, size, rounds, scenes = '' } = Object.fromEntries(new FormData(form)) as Record<string, string>;
  const [width, height] = size.split('x').map(Number);
  return {
    suite: suite as SuiteName,
    rounds: Number(rounds),
    size: size ? { width, height } : undefined,
    rows: scenes.trim() ? parseScenes(scenes) : undefined,
  };
}

startPage(() => {
  const [form, progressBar] = [
    queryElement<HTMLFormElement>('#controls'),
    queryElement<HTMLProgressElement>('progress'),
  ];
  const [runButton, stopButton] = [queryElement<HTMLButtonElement>('#run'), queryElement<HTMLButtonElement>('#stop')];
  let worker: Worker | undefined;

  const setRunState = (statusText: string, activeWorker?: Worker): void => {
    if (worker) worker.onmessage = null;
    worker?.terminate();
    worker = activeWorker;
    runButton.disabled = !!activeWorker;
    stopButton.disabled = progressBar.hidden = !activeWorker;
    progressBar.value = 0;
    queryElement('#step').textContent = statusText;
    queryElement('#detail').textContent = '';
  };
  const handleResponse = (response: WorkerResponse): void => {
    if (response.kind === 'done') {
      setRunState('Done.');
      showResults(response.results);
    } else if (response.kind !== 'progress') {
      setRunState('Stopped.');
      (response.kind === 'lost' ? showDeviceLostMessage : showMessage)(response.message);
    } else if (response.step) {
      queryElement('#step').textContent = `Step ${response.step.join(' of ')}: ${response.message}`;
      queryElement('#detail').textContent = '';
      progressBar.value = (response.step[0] - 1) / response.step[1];
    } else {
      queryElement('#detail').textContent = response.message;
    }
  };

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    try {
      const request = readRequest(form);
      const newWorker = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' });
      newWorker.onmessage = ({ data }) => handleResponse(data);
      newWorker.onerror = ({ message }) =>
        handleResponse({ kind: 'failed', message: message ?? 'The benchmark could not be loaded.' });
      newWorker.postMessage(request);
      setRunState('Loading the engines.', newWorker);
      hideMessage();
    } catch (error) {
      showMessage(error);
    }
  });
  const updateScenesInput = (): void => {
    form.scenes.disabled = !SUITES_WITH_SCENES.includes(form.suite.value);
  };
  form.addEventListener('change', updateScenesInput);
  updateScenesInput();
  stopButton.addEventListener('click', () => setRunState('Stopped.'));
  // Enables the Run button. The HTML disables it, because a click before the submit listener exists reloads the page.
  setRunState('');
});

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { parseHTML } from 'linkedom';
import { SCENE_NAMES } from '../scenes/scenes.js';
import { reduceTimingNoise, setUpNode } from './node.js';
import { createPlot } from './plots.js';
import { formatMarkdown, type Result } from './report.js';
import { describeMachine, runSuite, SUITES, type SuiteName } from './run.js';
import { parseScenes, type Step, SUITES_WITH_SCENES } from './suites/settings.js';

const USAGE = `npm run bench -- [${Object.keys(SUITES).join('] [')}] [options]
  --scenes hall:256,city:8192  override the suite's scenes (${SCENE_NAMES.join(', ')})
  --size 1280x704              override the frame size; three.js's add-on needs multiples of 64
  --rounds 7                   timing samples per benchmark target
  --retune                     ignore the cached peer settings and repeat the search
  --json FILE                  also write the results as JSON
  --plots DIRECTORY            also write plots as SVG`;

function exitWithUsage(message: string): never {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}

function parsePositiveInteger(text: string | undefined, parameterName: string): number {
  return /^[1-9]\d*$/.test(text ?? '')
    ? Number(text)
    : exitWithUsage(`bench: ${parameterName} is "${text ?? ''}"; expected a positive integer.`);
}

function parseArguments() {
  const [stringOption, booleanOption] = [{ type: 'string' }, { type: 'boolean' }] as const;
  const options = {
    scenes: stringOption,
    size: stringOption,
    rounds: stringOption,
    json: stringOption,
    plots: stringOption,
    retune: booleanOption,
    help: booleanOption,
  };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    return { values, positionals, rows: values.scenes === undefined ? undefined : parseScenes(values.scenes) };
  } catch (error) {
    return exitWithUsage((error as Error).message);
  }
}

const { values, positionals, rows } = parseArguments();
if (values.help) {
  console.log(USAGE);
  process.exit(0);
}
const suiteNames = rows ? SUITES_WITH_SCENES : Object.keys(SUITES);
for (const name of positionals)
  if (!suiteNames.includes(name))
    exitWithUsage(
      `bench: suite is "${name}"; expected one of ${suiteNames.join(', ')}${rows ? ', which take --scenes' : ''}.`,
    );
const [width, height] = values.size?.split('x') ?? [];

setUpNode();
reduceTimingNoise();
const machine = await describeMachine(`none; Dawn in Node ${process.version}`);
const machineKey = `${machine.adapter}; ${machine.versions}`;

const tuningCachePath = join(import.meta.dirname, '../tuned-peers.json');
const tunedSettingsByMachine = existsSync(tuningCachePath) ? JSON.parse(readFileSync(tuningCachePath, 'utf8')) : {};
if (values.retune || !tunedSettingsByMachine[machineKey]) tunedSettingsByMachine[machineKey] = {};

function reportProgress(message: string, step?: Step): void {
  writeFileSync(tuningCachePath, JSON.stringify(tunedSettingsByMachine));
  console.error(`[${Math.round(process.uptime())} s] ${step ? `${step.join(' of ')}: ` : ''}${message}`);
}

function savePlot(result: Result, outputDirectory: string): void {
  const { document } = parseHTML('<body></body>');
  const plot = createPlot(result, { document, style: { background: 'white', color: '#222' } });
  if (!plot) return;
  plot.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  mkdirSync(outputDirectory, { recursive: true });
  writeFileSync(join(outputDirectory, `${result.id}.svg`), plot.outerHTML);
}

const settings = {
  rounds: parsePositiveInteger(values.rounds ?? '7', '--rounds'),
  rows,
  size: values.size
    ? { width: parsePositiveInteger(width, '--size width'), height: parsePositiveInteger(height, '--size height') }
    : undefined,
  tuned: tunedSettingsByMachine[machineKey],
  progress: reportProgress,
};
// Babylon Lite logs its version, and standard output must contain only the report.
console.log = console.error;
const results: Result[] = [];
for (const name of (positionals.length > 0 ? positionals : suiteNames) as SuiteName[]) {
  for (const result of await runSuite(name, settings, machine)) {
    console.info(formatMarkdown(result));
    results.push(result);
    if (values.plots) savePlot(result, values.plots);
    if (values.json) writeFileSync(values.json, `${JSON.stringify(results, undefined, 2)}\n`);
  }
}
// The engines leave active timers, which would keep the process alive.
process.exit(0);

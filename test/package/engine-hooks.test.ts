import { globSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

/** Engines mark private members with a leading underscore. */
const findPrivateNames = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([name]) => name))].sort();

test.each([
  ['three', 'three.js'],
  ['babylon', 'Babylon.js'],
  ['playcanvas', 'PlayCanvas'],
])('docs/engine-hooks.md lists exactly the private names in src/%s', (directory, heading) => {
  const section = readFileSync('docs/engine-hooks.md', 'utf8')
    .split('\n## ')
    .find((text) => text.startsWith(heading));
  const code = globSync(`src/${directory}/**/*.ts`).map((file) => readFileSync(file, 'utf8'));
  const pattern = /(?<![\w})…])_[A-Z]?[a-z]\w*/g;
  expect(findPrivateNames(code.join('\n'), pattern)).toEqual(findPrivateNames(section, pattern));
});

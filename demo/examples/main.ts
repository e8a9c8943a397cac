import { addNavigation, createCopyButton, createElement, queryElement } from '../site/site.js';

const sources = import.meta.glob<string>('./*.{html,jsx}', { query: '?raw', import: 'default', eager: true });

function createSourceListing(path: string, source: string): HTMLElement {
  const fileName = path.slice('./'.length);
  const copyButton = createCopyButton(`Copy ${fileName}`, source);
  return createElement(
    'div',
    {},
    createElement('details', {}, createElement('summary', {}, fileName), createElement('pre', {}, source)),
    copyButton,
  );
}

addNavigation();
for (const name of ['forward', 'deferred', 'three', 'fiber', 'babylon', 'playcanvas']) {
  const page = new DOMParser().parseFromString(sources[`./${name}.html`], 'text/html');
  const [, commands] = /:\n([^>]*)-->/.exec(sources[`./${name}.html`]) as string[];
  const files = Object.entries(sources).filter(([path]) => path.startsWith(`./${name}.`));
  queryElement('#examples').append(
    createElement('h2', {}, createElement('a', { href: `./examples/${name}.html` }, page.title)),
    createElement('pre', {}, commands.replace(/^ +/gm, '')),
    ...files.map(([path, source]) => createSourceListing(path, source)),
  );
}

/** Helpers shared by all pages: DOM construction, navigation, messages, the WebGPU check and the frame loop. */

const PAGE_TITLES = {
  index: 'Scenes',
  gltf: 'Your glTF',
  falloff: 'Falloff',
  benchmark: 'Benchmark',
  examples: 'Examples',
};

/** Creates a `tag` element. Strings in `children` become text nodes and are never parsed as HTML. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function queryElement<Type extends Element = HTMLElement>(selector: string): Type {
  return document.querySelector(selector) as Type;
}

export function hideMessage(): void {
  document.querySelector('#message')?.remove();
}

// lil-gui stops the propagation of key events, so listen in the capture phase.
addEventListener('keydown', ({ key }) => key === 'Escape' && hideMessage(), { capture: true });

export function showMessage(error: unknown): void {
  hideMessage();
  const text = error instanceof Error ? error.message : String(error);
  document.body.append(
    createElement(
      'div',
      { id: 'message', role: 'alert' },
      text,
      createElement('button', { onclick: hideMessage }, 'Close'),
    ),
  );
}

export function showDeviceLostMessage(reason: string): void {
  showMessage(`The GPU was lost (${reason}). Reload the page to start again.`);
}

export function createCopyButton(label: string, text: string): HTMLButtonElement {
  const button = createElement('button', {}, label);
  button.addEventListener('click', async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.replaceChildren('Copied');
      setTimeout(() => button.replaceChildren(label), 2000);
    } catch {
      showMessage('The browser does not let this page copy. It does so only over HTTPS or on localhost.');
    }
  });
  return button;
}

export function addNavigation(): void {
  const currentPage = /(\w+)\.html$/.exec(location.pathname)?.[1] ?? 'index';
  const links = Object.entries(PAGE_TITLES).map(([page, title]) =>
    createElement('a', { href: `./${page}.html`, ariaCurrent: page === currentPage ? 'page' : null }, title),
  );
  document.body.prepend(createElement('nav', {}, createElement('strong', {}, 'webgpu-clustered-lights'), ...links));
}

/** Adds the navigation bar and calls `runPage`. Shows a message if WebGPU is unavailable or `runPage` throws. */
export async function startPage(runPage: () => Promise<void> | void): Promise<void> {
  addNavigation();
  try {
    if (!(await navigator.gpu?.requestAdapter())) {
      const cause = isSecureContext
        ? 'This browser or its GPU does not offer it; try a current Chrome, Edge, Firefox or Safari.'
        : 'Browsers offer it only over HTTPS or on localhost.';
      throw new Error(`This page needs WebGPU. ${cause}`);
    }
    await runPage();
  } catch (error) {
    showMessage(error);
  }
}

/** Configures `canvas` for `device` in the preferred format, and shows a message if `device` is lost. */
export function configureCanvas(
  canvas: HTMLCanvasElement,
  device: GPUDevice,
): { context: GPUCanvasContext; format: GPUTextureFormat } {
  const context = canvas.getContext('webgpu') as GPUCanvasContext;
  const format = navigator.gpu.getPreferredCanvasFormat();
  context.configure({ device, format });
  device.lost.then(({ message }) => showDeviceLostMessage(message));
  return { context, format };
}

/** Calls `drawFrame` once per animation frame with the seconds since the previous frame, until `device` is lost. */
export async function runFrameLoop(
  device: GPUDevice,
  drawFrame: (deltaSeconds: number) => Promise<void> | void,
): Promise<void> {
  // Clamps the time step so that animation does not jump after a pause, such as while the tab is hidden.
  const MAX_DELTA_SECONDS = 0.25;
  let isDeviceLost = false;
  device.lost.then(() => {
    isDeviceLost = true;
  });
  let previousFrameDone: Promise<unknown> | undefined;
  for (let previousTimeMs = performance.now(); !isDeviceLost;) {
    await new Promise(requestAnimationFrame);
    const now = performance.now();
    await drawFrame(Math.min((now - previousTimeMs) / 1000, MAX_DELTA_SECONDS));
    previousTimeMs = now;
    // Wait for the previous frame's GPU work, so that frames do not queue up on a slow GPU.
    await previousFrameDone;
    previousFrameDone = device.queue.onSubmittedWorkDone().catch(() => device.lost);
  }
}

/** Sets the drawing buffer of `canvas` to its CSS size times `min(devicePixelRatio, 2)`, and returns that size. */
export function resizeCanvas(canvas: HTMLCanvasElement): { width: number; height: number } {
  const pixelRatio = Math.min(devicePixelRatio, 2);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((cssPixels) =>
    Math.max(Math.round(cssPixels * pixelRatio), 1),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  return { width, height };
}

/** Calls `listener` with the `DataTransfer` of each drop anywhere on the page. */
export function addDropListener(listener: (transfer: DataTransfer) => void): void {
  addEventListener('dragover', (event) => event.preventDefault());
  addEventListener('drop', (event) => {
    event.preventDefault();
    if (event.dataTransfer) listener(event.dataTransfer);
  });
}

/** Whether the viewport is phone-sized, in which case the settings panel starts collapsed. */
export function isNarrowViewport(): boolean {
  return innerWidth < 700;
}

import { Box3, PerspectiveCamera, Vector3 } from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import type { Box } from '../../scenes/geometry.js';
import type { DemoScene } from './demo-scene.js';

const KEY_DIRECTIONS: Record<string, [number, number, number]> = {
  KeyW: [0, 0, -1],
  KeyS: [0, 0, 1],
  KeyA: [-1, 0, 0],
  KeyD: [1, 0, 0],
  KeyQ: [0, -1, 0],
  KeyE: [0, 1, 0],
};
/** Minimum distance from the camera to a wall, so that the near plane does not clip the wall. */
const WALL_CLEARANCE = 0.3;
/** Zooming moves the camera by a fraction of the orbit radius. Below this radius the pivot moves too, so it never stalls. */
const MIN_ORBIT_RADIUS = 10;

/** three.js's `OrbitControls` plus keyboard movement, with the position clamped to `DemoScene.cameraBounds`. */
export class CameraController {
  readonly #camera = new PerspectiveCamera();
  readonly #controls: OrbitControls;
  readonly #bounds = new Box3();
  readonly #pressedKeys = new Set<string>();
  #speed = 1;
  #minOrbitRadius = 0;

  constructor(canvas: HTMLCanvasElement) {
    this.#controls = new OrbitControls(this.#camera, canvas);
    // lil-gui stops the propagation of key events, so listen in the capture phase. None of its inputs accepts letters.
    const listenerOptions = { capture: true };
    addEventListener('keydown', (event) => this.#handleKeyDown(event), listenerOptions);
    addEventListener('keyup', (event) => this.#pressedKeys.delete(event.code), listenerOptions);
    addEventListener('blur', () => this.#pressedKeys.clear());
  }

  get viewMatrix(): Float32Array {
    this.#camera.updateMatrixWorld();
    return new Float32Array(this.#camera.matrixWorldInverse.elements);
  }

  /** Confines the camera to a box, and keeps its view as far as possible. */
  setBounds({ min, max }: Box): void {
    this.#bounds.set(new Vector3(...min), new Vector3(...max)).expandByScalar(-WALL_CLEARANCE);
    this.#translateTo(this.#camera.position.clone());
  }

  /** Moves the camera to the scene's initial view. */
  reset({ eye, target }: DemoScene): void {
    this.#camera.position.set(...eye);
    // Limit the orbit radius to a third of the smaller horizontal extent, so that a full orbit fits between the walls.
    const { x, z } = this.#bounds.getSize(new Vector3());
    const targetOffset = new Vector3(...target).sub(this.#camera.position).clampLength(0, Math.min(x, z) / 3);
    this.#controls.target.addVectors(this.#camera.position, targetOffset);
    this.#controls.update();
    this.#speed = 0.6 * targetOffset.length();
    this.#minOrbitRadius = Math.min(targetOffset.length(), MIN_ORBIT_RADIUS);
  }

  move(deltaSeconds: number): void {
    const { position, quaternion } = this.#camera;
    const destination = position.clamp(this.#bounds.min, this.#bounds.max).clone();
    for (const key of this.#pressedKeys)
      destination.addScaledVector(
        new Vector3(...KEY_DIRECTIONS[key]).applyQuaternion(quaternion),
        this.#speed * deltaSeconds,
      );
    this.#translateTo(destination);
    if (position.distanceTo(this.#controls.target) < this.#minOrbitRadius)
      this.#controls.target.set(0, 0, -this.#minOrbitRadius).applyQuaternion(quaternion).add(position);
    this.#controls.update();
  }

  /** Moves the camera to the point of the bounds that is nearest to `destination`, and the pivot by the same offset. */
  #translateTo(destination: Vector3): void {
    const offset = this.#bounds.clampPoint(destination, new Vector3()).sub(this.#camera.position);
    this.#camera.position.add(offset);
    this.#controls.target.add(offset);
  }

  #handleKeyDown(event: KeyboardEvent): void {
    if (!KEY_DIRECTIONS[event.code] || event.ctrlKey || event.metaKey || event.altKey) return;
    // Prevents a focused `<select>` from jumping to the option that starts with the pressed letter.
    event.preventDefault();
    this.#pressedKeys.add(event.code);
  }
}

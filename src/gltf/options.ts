import type { Bytes } from './memory-io.js';

export interface GltfOptions {
  /** The scene's index or name. Default: the file's default scene, or else its first. */
  scene?: number | string;
  /**
   * External files by URI, or a function that loads one. Only the lights' IES profiles and keyframes are required.
   */
  resources?: Record<string, Bytes> | ((uri: string) => Bytes | undefined | Promise<Bytes | undefined>);
  /** `MeshoptDecoder` from `meshoptimizer`, for compressed animations. */
  meshoptDecoder?: {
    ready: Promise<void>;
    decodeGltfBuffer(
      target: Uint8Array,
      count: number,
      size: number,
      source: Uint8Array,
      mode: string,
      filter?: string,
    ): void;
  };
}

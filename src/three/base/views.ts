import { type ArrayCamera, type Camera, type PerspectiveCamera, type Renderer, Vector4 } from 'three/webgpu';
import type { ClusterView } from '../../culling/view.js';

const viewport = new Vector4();

/** The cameras that an `ArrayCamera` draws in one pass; empty for any other camera. */
export function getSubCameras(camera: Camera): Camera[] {
  return (camera as ArrayCamera).isArrayCamera ? (camera as ArrayCamera).cameras : [];
}

/** Until it has been rendered, a camera's projection has WebGL's depth range. */
export function matchCoordinateSystem({ coordinateSystem }: Renderer, camera: Camera): void {
  if (camera.coordinateSystem !== coordinateSystem)
    (Object.assign(camera, { coordinateSystem }) as Partial<PerspectiveCamera>).updateProjectionMatrix?.();
}

/** The views that the current render draws through `camera`. */
export function getClusterViews(renderer: Renderer, camera: Camera): ClusterView[] {
  const subCameras = getSubCameras(camera);
  if (subCameras.length === 0) return [getClusterView(renderer, camera, undefined)];
  return subCameras.map((subCamera) => getClusterView(renderer, subCamera, subCamera.viewport));
}

/** Shaders look up clusters by position, so `width` and `height` affect only the tile resolution. */
function getClusterView(renderer: Renderer, camera: Camera, subViewport: Vector4 | undefined): ClusterView {
  const target = renderer.getRenderTarget();
  if (subViewport) viewport.copy(subViewport).multiplyScalar(renderer.getPixelRatio());
  else if (target) viewport.copy(target.viewport).divideScalar(2 ** renderer.getActiveMipmapLevel());
  else renderer.getViewport(viewport).multiplyScalar(renderer.getPixelRatio());
  const { width, height } = viewport.floor();
  return { view: camera.matrixWorldInverse.elements, projection: camera.projectionMatrix.elements, width, height };
}

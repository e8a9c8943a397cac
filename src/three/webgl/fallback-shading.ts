import {
  cameraViewMatrix,
  getDistanceAttenuation,
  If,
  int,
  ivec2,
  Loop,
  renderGroup,
  smoothstep,
  textureLoad,
  uniform,
  vec4,
} from 'three/tsl';
import {
  type Camera,
  DataTexture,
  ExternalTexture,
  FloatType,
  type LightsNode,
  Matrix4,
  type Node,
  type NodeBuilder,
  type Renderer,
  RGBAFormat,
  Vector3,
} from 'three/webgpu';
import { createLightWriters, type FieldWriter, type LightWriters } from '../../engine/field-writer.js';
import { LIGHT_TYPES, type LightStream } from '../../lights/fields.js';
import { LIGHT_SCHEMA } from '../../lights/schema.js';
import { Stream } from '../../sets/stream.js';
import { getBuilderInternals } from '../base/builder.js';
import { getShadedPosition, prepareDirectLight } from '../base/direct-light.js';
import { type ClusterableLight, readLight } from '../base/read-light.js';
import { removeFromStats, wrapGlTexture } from '../base/resources.js';
import { getSubCameras } from '../base/views.js';
import { addRewrittenStatements, createExpression } from '../base/wgsl-nodes.js';

/** Texels per light: (position, range), (color, decay), (direction), (cos outer angle, cos inner angle). */
const TEXELS_PER_LIGHT = 4;
/** A row is 2048 texels, the minimum `MAX_TEXTURE_SIZE` of WebGL 2. 2048 such rows hold a million lights. */
const LIGHTS_PER_ROW = 512;
/** The outer and inner cone cosines of a point light. Both are below -1, so the cone factor is always 1. */
const POINT_CONE_COSINES = [-3, -2];

const IDENTITY = new Matrix4();
const scratchVector = new Vector3();

/** A placeholder for a GLSL boolean: whether the loop also shades out-of-range lights, which contribute zero. */
const SHADES_EVERY_LIGHT = 'CLUSTERED_SHADES_EVERY_LIGHT';

/** Derivatives are undefined in non-uniform control flow, so a loop that takes any must shade every light. */
function keepDerivativesUniform(glsl: string): string {
  return glsl.replace(SHADES_EVERY_LIGHT, String(/\b(texture|dFd[xy]|fwidth)\(/.test(glsl)));
}

/** Creates field writers with capacity for one light, which are reused to read each light. */
function createScratchFields(): LightWriters {
  const streams = Object.fromEntries(LIGHT_SCHEMA.streams.map(({ name, field }) => [name, new Stream(field)]));
  for (const stream of Object.values(streams)) stream.resize(1, 1);
  return createLightWriters(streams as Record<LightStream, Stream>, { first: 0, count: 1 }, () => {});
}

function readVector(field: FieldWriter): Vector3 {
  return scratchVector.set(field.get(0, 0), field.get(0, 1), field.get(0, 2));
}

/** Lights materials on three.js's WebGL fallback, with one loop over a texture that holds every basic light. */
export class FallbackShading {
  readonly #renderer: Renderer;
  readonly #fields = createScratchFields();
  /** Materials bind this proxy, so `#texture` can be reallocated without rebuilding them. */
  readonly #proxyTexture = Object.assign(new ExternalTexture(), { needsUpdate: true, generateMipmaps: false });
  #texture: DataTexture;
  readonly #lightCount = uniform(0, 'int').setGroup(renderGroup);

  constructor(renderer: Renderer) {
    this.#renderer = renderer;
    this.#texture = this.#createTexture(1);
  }

  /** Constant, because no change to the lights requires a material rebuild. */
  getVersion(): number {
    return 0;
  }

  addLights(builder: NodeBuilder, lightsNode: LightsNode): false {
    const shade = prepareDirectLight(builder, lightsNode);
    const isWorldSpace = getSubCameras(getBuilderInternals(builder).camera).length > 0;
    const toView = (texel: Node<'vec4'>, w: number): Node<'vec3'> =>
      isWorldSpace ? cameraViewMatrix.mul(vec4(texel.xyz, w)).xyz : texel.xyz;
    const addLoop = (): void => {
      const position = getShadedPosition(builder).toVar();
      Loop(this.#lightCount, ({ i }) => {
        const loadTexel = (index: number): Node<'vec4'> =>
          textureLoad(
            this.#proxyTexture,
            ivec2(i.mod(LIGHTS_PER_ROW).mul(TEXELS_PER_LIGHT).add(index), i.div(int(LIGHTS_PER_ROW))),
          ).toVar();
        const positionAndRange = loadTexel(0);
        const toLight = toView(positionAndRange, 1).sub(position).toVar();
        const distance = toLight.length().toVar();
        If(
          createExpression(SHADES_EVERY_LIGHT, 'bool')
            .or(positionAndRange.w.equal(0))
            .or(distance.lessThan(positionAndRange.w)),
          () => {
            const [color, axis, cosines] = [1, 2, 3].map(loadTexel);
            const direction = toLight.div(distance).toVar();
            const cone = smoothstep(cosines.x, cosines.y, direction.dot(toView(axis, 0).normalize()).negate());
            const falloff = getDistanceAttenuation({
              lightDistance: distance,
              cutoffDistance: positionAndRange.w,
              decayExponent: color.w,
            });
            shade({ direction, distance, color: color.rgb.mul(cone).mul(falloff as Node<'float'>) });
          },
        );
      });
    };
    addRewrittenStatements(addLoop, keepDerivativesUniform);
    return false;
  }

  update({ basic }: { basic: ClusterableLight[] }, _: unknown, camera: Camera): void {
    if (basic.length > LIGHTS_PER_ROW * this.#texture.height) {
      this.#texture.dispose();
      this.#texture = this.#createTexture(2 ** Math.ceil(Math.log2(basic.length / LIGHTS_PER_ROW)));
    }
    const texels = this.#texture.image.data as Float32Array;
    // Positions are transformed to view space here, in f64, unless several sub-cameras share the draw.
    const toView = getSubCameras(camera).length > 0 ? IDENTITY : camera.matrixWorldInverse;
    let lightCount = 0;
    const { type, position, range, color, decay, direction, outerConeAngle, innerConeAngle } = this.#fields;
    for (const light of basic) {
      if (!readLight(this.#fields, 0, light, true)) continue;
      const offset = 4 * TEXELS_PER_LIGHT * lightCount++;
      readVector(position).applyMatrix4(toView).toArray(texels, offset);
      texels[offset + 3] = range.get(0);
      readVector(color).toArray(texels, offset + 4);
      texels[offset + 7] = decay.get(0);
      readVector(direction)
        .transformDirection(toView)
        .toArray(texels, offset + 8);
      const isSpot = type.get(0) === LIGHT_TYPES.spot;
      texels.set(
        isSpot ? [outerConeAngle.get(0), innerConeAngle.get(0)].map(Math.cos) : POINT_CONE_COSINES,
        offset + 12,
      );
    }
    this.#lightCount.value = lightCount;
    this.#texture.needsUpdate = true;
    this.#renderer.initTexture(this.#texture);
  }

  finishRender(): void {
    for (const texture of [this.#proxyTexture, this.#texture]) removeFromStats(this.#renderer, texture);
  }

  destroy(): void {
    this.#texture.dispose();
  }

  #createTexture(rowCount: number): DataTexture {
    const width = TEXELS_PER_LIGHT * LIGHTS_PER_ROW;
    const texture = new DataTexture(new Float32Array(4 * width * rowCount), width, rowCount, RGBAFormat, FloatType);
    texture.needsUpdate = true;
    this.#renderer.initTexture(texture);
    wrapGlTexture(this.#renderer, this.#proxyTexture, texture);
    return texture;
  }
}

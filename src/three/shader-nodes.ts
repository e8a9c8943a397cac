import {
  cameraIndex,
  Fn,
  If,
  normalView,
  objectGroup,
  positionView,
  renderGroup,
  storage,
  texture,
  uniform,
  wgsl,
  wgslFn,
} from 'three/tsl';
import {
  Compatibility,
  DepthTexture,
  ExternalTexture,
  GreaterEqualCompare,
  type LightsNode,
  LinearFilter,
  LinearMipmapLinearFilter,
  type Material,
  type Node,
  type NodeBuilder,
  PhongLightingModel,
  PhysicalLightingModel,
  type Renderer,
  StorageBufferAttribute,
  type StorageBufferNode,
  type Texture,
  Vector2,
} from 'three/webgpu';
import compareByLoads from '../../shaders/effects/compare-by-loads.wgsl?linked';
import catcherFunctions from '../../shaders/three/catcher.wgsl?linked';
import hostFunctions from '../../shaders/three/host.wgsl?linked';
import listFunctions from '../../shaders/three/lists.wgsl?linked';
import { throwInvalidArgument } from '../common/errors.js';
import { createTintFunctions, DEFAULT_EFFECTS_HOST } from '../effects/shading.js';
import { createQuadFunctions, createQuadLoop, takesDerivatives } from '../engine/derivatives.js';
import { EFFECT_FEATURES, FEATURES, toEffectFeatures } from '../engine/features.js';
import { createAnywhereLoop, createReaderLoop, LOOP_FUNCTIONS } from '../engine/light-loops.js';
import { ENGINE_RECT } from '../lights/layout.js';
import { createLightLoop, createShadingFunctions } from '../lights/shading.js';
import { getBuilderInternals, refreshWhenCastShadowChanges } from './base/builder.js';
import { getShadedPosition, prepareDirectLight } from './base/direct-light.js';
import { hoistDerivatives } from './base/hoist-derivatives.js';
import { prepareRectLight, supportsRectLights } from './base/rect-light.js';
import { getSubCameras } from './base/views.js';
import {
  addEnclosedStatements,
  addRewrittenStatements,
  addStatements,
  createExpression,
  type Vec3,
} from './base/wgsl-nodes.js';
import { maySelfShadow } from './effects/caster-properties.js';
import { catchesShadows, prepareCatcher } from './effects/receive-shadows.js';
import type { LightList } from './light-lists.js';

/** Empty functions: three.js declares a texture and its sampler only when they are passed to a function. */
const declareCookies = wgslFn('fn clusteredDeclareCookies(a: texture_2d<f32>, b: sampler) -> f32 { return 0.0; }');
const declareShadows = wgslFn(
  'fn clusteredDeclareShadows(a: texture_depth_2d, b: sampler_comparison) -> f32 { return 0.0; }',
);

const LOOP_NAMES = { position: 'clusteredPosition', normal: 'clusteredNormal', name: 'clusteredLight' };
const FRAGMENT_LOOP = createLightLoop(LOOP_NAMES.position, { name: LOOP_NAMES.name, normal: LOOP_NAMES.normal });
const VERTEX_LOOP = createAnywhereLoop(LOOP_NAMES);

/** The name and element type of each buffer, in the order of `ShaderResources.buffers`. */
const BUFFERS = [
  ['clusteredRecords', 'uvec4'],
  ['clusteredIndices', 'uint'],
  ['clusteredTables', 'uvec4'],
  ['clusteredLists', 'uint'],
] as const;

/** One call of `forEachClusteredLight`. */
export interface ReaderLoop {
  position: Vec3;
  normal: Vec3 | undefined;
  outsideView: boolean;
  /** Adds the TSL statements that run for each `clusteredLight`. */
  addBody(): void;
}

/** 1 if the object being drawn has `castShadow`, and otherwise 0. */
const objectCastsShadow = uniform(0).onObjectUpdate(({ object }) => Number(object?.castShadow));

/** The nodes through which shaders read clusters. `ResourceProxies` points them at the GPU resources. */
export class ShaderNodes {
  /** Whether the buffers are in the bind group that all the objects of a render share. */
  readonly isShared: boolean;
  /** Their attributes are proxies, whose own arrays are never uploaded. */
  readonly buffers: StorageBufferNode<'uint'>[];
  /** Proxies for the cookie atlas and the shadow atlas. */
  readonly textures: Texture[];
  readonly strides = uniform(new Vector2(), 'uvec2').setGroup(renderGroup);
  /** three.js disallows comparison samplers on Android, where some drivers implement them incorrectly. */
  readonly #canCompare: boolean;
  readonly #device: GPUDevice;
  readonly #usesSubgroups: boolean;
  readonly #quadFunctions: string;
  readonly #textureNodes: ReturnType<typeof texture>[];
  readonly #listLibrary: Node;
  /** The WGSL library for each combination of feature flags and shader stage. */
  readonly #libraries = new Map<string, Node>();

  constructor(renderer: Renderer, device: GPUDevice, mayUseSubgroups: boolean, isShared: boolean) {
    this.isShared = isShared;
    this.buffers = BUFFERS.map(([name, type]) =>
      storage(new StorageBufferAttribute(new Uint32Array(4), type === 'uint' ? 1 : 4), type as 'uint')
        .setName(name)
        .toReadOnly()
        .setGroup(isShared ? renderGroup : objectGroup),
    );
    this.#listLibrary = wgsl(listFunctions, [this.buffers[3]] as never);
    this.#usesSubgroups = mayUseSubgroups && renderer.hasFeature('subgroups');
    this.#device = device;
    this.#quadFunctions = createQuadFunctions(device);
    this.#canCompare = renderer.hasCompatibility(Compatibility.TEXTURE_COMPARE);
    const cookieSampling = { minFilter: LinearMipmapLinearFilter, generateMipmaps: false, needsUpdate: true };
    const shadowSampling = { compareFunction: GreaterEqualCompare, minFilter: LinearFilter, magFilter: LinearFilter };
    // The depth proxy keeps its default type: without `float32-filterable`, three.js gives a `FloatType` texture no
    // sampler.
    this.textures = [
      Object.assign(new ExternalTexture(), cookieSampling),
      Object.assign(new DepthTexture(1, 1), this.#canCompare && shadowSampling),
    ];
    this.#textureNodes = ['clusteredCookies', 'clusteredShadows'].map((name, i) =>
      texture(this.textures[i]).setName(name),
    );
  }

  /** Declares the library in the shader being built, and sets `clusteredPosition`. Call it in a TSL function. */
  addLibrary(builder: NodeBuilder, position: Vec3, flags: number): void {
    const internals = getBuilderInternals(builder);
    const isFragmentStage = internals.shaderStage === 'fragment';
    if (this.#usesSubgroups && isFragmentStage) internals.enableSubGroups();
    if (internals.shaderStage === 'vertex') requireVertexStorage(this.#device);
    this.#getLibrary(flags, isFragmentStage).toStack();
    const [cookies, shadows] = this.#textureNodes;
    if (flags & FEATURES.cookies)
      createExpression('_', 'float').assign(declareCookies(cookies, cookies) as Node<'float'>);
    if (flags & FEATURES.shadows) {
      const shadowsReference = this.#canCompare
        ? declareShadows(shadows, shadows)
        : (shadows.size(createExpression('0', 'int')) as Node<'uvec2'>).x;
      createExpression('_', 'float').assign(shadowsReference as Node<'float'>);
    }
    createExpression('clusteredPosition', 'vec3').assign(position);
    if (this.isShared && getSubCameras(internals.camera).length > 1)
      createExpression('clusteredViewStart', 'uvec2').assign(this.strides.mul(cameraIndex));
  }

  /** Adds `loop` to the TSL function being built. */
  addReaderLoop(builder: NodeBuilder, flags: number, { position, normal, outsideView, addBody }: ReaderLoop): void {
    this.addLibrary(builder, position, flags);
    createExpression('clusteredNormal', 'vec3').assign(normal ?? createExpression('vec3f()', 'vec3'));
    // The material's own light loop may have set these for its surface.
    if (flags & EFFECT_FEATURES)
      addStatements(
        'clusteredPixelSteps = mat2x3f(); clusteredShadowNormal = vec3f(); clusteredCasterNormal = vec3f();',
      );
    addEnclosedStatements(createReaderLoop(LOOP_NAMES, outsideView), addBody);
  }

  /** Runs the material's lighting model for each light at the point being shaded. */
  addLights(builder: NodeBuilder, lightsNode: LightsNode, flags: number, lightList?: LightList): void {
    const isVertexStage = getBuilderInternals(builder).shaderStage === 'vertex';
    const hasRects = !!(flags & FEATURES.rects);
    const { lightingModel } = getBuilderInternals(builder).context;
    const model: unknown = lightingModel.constructor;
    const isOneSided = model === PhongLightingModel || (model === PhysicalLightingModel && !lightingModel.clearcoat);
    const position = getShadedPosition(builder);
    const shade = prepareDirectLight(builder, lightsNode);
    const shadeRect = hasRects && supportsRectLights(builder) ? prepareRectLight(builder, lightsNode) : () => {};

    Fn(() => {
      this.addLibrary(builder, position, flags);
      if (flags & EFFECT_FEATURES) addSurfaceInputs(builder, position, flags);
      const catcher = flags & FEATURES.shadows && catchesShadows(builder) ? prepareCatcher(builder, shade) : undefined;
      // One-sided models reflect no light from behind the surface, so the loop may reject such lights by the normal.
      createExpression('clusteredNormal', 'vec3').assign(isOneSided ? normalView : createExpression('vec3f()', 'vec3'));
      const shadeLight = (): void => {
        const shadow = catcher?.computeLightShadow();
        const illuminance = createExpression('clusteredLight.illuminance', 'vec3');
        shade({
          direction: createExpression('clusteredLight.direction', 'vec3'),
          distance: createExpression('clusteredLight.distance', 'float'),
          color: shadow ? illuminance.mul(shadow) : illuminance,
          shadow,
        });
      };
      const shadeLightOrRect = (): void => {
        if (hasRects)
          If(createExpression(`(clusteredLight.lightType == ${ENGINE_RECT}u)`, 'bool'), shadeRect).Else(shadeLight);
        else shadeLight();
      };
      if (lightList) {
        this.#listLibrary.toStack();
        createExpression('clusteredLightList', 'uint').assign(lightList.address);
      }
      const body = lightList
        ? () => void If(createExpression('clusteredApplyLightList(&clusteredLight)', 'bool'), shadeLightOrRect)
        : shadeLightOrRect;
      addRewrittenStatements(
        () => void If(createExpression('true', 'bool'), body),
        (code) => (isVertexStage ? VERTEX_LOOP.join(code) : createFragmentLoop(builder, code, !!catcher)),
      );
      catcher?.addShadowOnlyLoop();
    }, 'void')();
  }

  #getLibrary(flags: number, isFragmentStage: boolean): Node {
    const key = `${flags & ~FEATURES.rects} ${isFragmentStage}`;
    let library = this.#libraries.get(key);
    if (!library) {
      const compareDepth = this.#canCompare ? DEFAULT_EFFECTS_HOST.compareDepth : compareByLoads;
      const tables = 'clusteredTables.value';
      const tintFunctions =
        flags & EFFECT_FEATURES
          ? catcherFunctions +
            createTintFunctions({ ...DEFAULT_EFFECTS_HOST, features: toEffectFeatures(flags), tables, compareDepth })
          : undefined;
      const buffers = this.buffers.slice(0, flags & (FEATURES.profiles | FEATURES.shadows) ? 3 : 2);
      const shadingFunctions = createShadingFunctions(
        'three',
        this.#usesSubgroups && isFragmentStage,
        !!(flags & FEATURES.areas),
        tintFunctions,
      );
      library = wgsl(
        hostFunctions + shadingFunctions + LOOP_FUNCTIONS + (isFragmentStage ? this.#quadFunctions : ''),
        buffers as never,
      );
      this.#libraries.set(key, library);
    }
    return library;
  }
}

function requireVertexStorage({ limits }: GPUDevice): void {
  const { maxStorageBuffersInVertexStage: limit = Number.POSITIVE_INFINITY } = limits;
  if (limit >= 2) return;
  const rule = "expected at least 2 for lighting in the vertex stage. Raise it in the renderer's requiredLimits.";
  throwInvalidArgument('ClusteredLighting', 'device.limits.maxStorageBuffersInVertexStage', limit, rule);
}

/**
 * Wraps `code`, which shades one light, in the light loop. A catcher accumulates over the lights that it visits, so it
 * cannot use the quad loop, which also visits the lights of neighboring pixels.
 */
function createFragmentLoop(builder: NodeBuilder, code: string, isCatcher: boolean): string {
  const internals = getBuilderInternals(builder);
  const { prelude, body } = hoistDerivatives(code);
  if (isCatcher || !takesDerivatives(body, internals.getCodes('fragment')))
    return `{\n${prelude}\n${FRAGMENT_LOOP.join(body)}}\n`;
  const fragCoord = internals.getBuiltin('position', 'fragCoord', 'vec4<f32>');
  return createQuadLoop('clusteredPosition', code, { name: 'clusteredLight', fragCoord });
}

/**
 * Sets the effects' surface inputs (normals and derivatives) at `position`, which may be a ray march step in a volume.
 */
function addSurfaceInputs(builder: NodeBuilder, position: Vec3, flags: number): void {
  const { shaderStage, renderer, context } = getBuilderInternals(builder);
  if (position !== positionView) {
    if (context.shadowFilter) addStatements('clusteredFiltersShadows = false;');
    return;
  }
  if (shaderStage === 'fragment') {
    addStatements('clusteredSetPixelSteps(dpdx(clusteredPosition), dpdy(clusteredPosition));');
    // `clusteredSetPixelSteps` has stored the geometric normal in `clusteredShadowNormal`.
    if (flags & FEATURES.shadows && maySelfShadow(renderer, builder.material as Material)) {
      refreshWhenCastShadowChanges(builder);
      createExpression('clusteredCasterNormal', 'vec3').assign(
        createExpression('clusteredShadowNormal', 'vec3').mul(objectCastsShadow),
      );
    }
  }
  createExpression('clusteredShadowNormal', 'vec3').assign(normalView);
}

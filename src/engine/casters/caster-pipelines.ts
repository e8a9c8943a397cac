/** The depth-only pipelines of `CasterBatcher`. Vertex buffer 0 has the pairs, and the geometry's streams follow. */
import clipped from '../../../shaders/engine/clipped.wgsl?linked';
import unclipped from '../../../shaders/engine/unclipped.wgsl?linked';
import { SHADOW_FORMAT } from '../../effects/shadows/depth-texture.js';
import { cachePerDevice, LABEL } from '../../gpu/device.js';
import type { DrawRange, VertexStream } from './draw-range.js';
import { FIRST_PAIR_LOCATION, PAIR, PAIR_OFFSETS, PAIR_WORDS } from './layout.js';

const VERTEX_FORMATS = { vec4f: 'float32x4', vec2f: 'float32x2', f32: 'float32' } as const;
const PAIR_LAYOUT: GPUVertexBufferLayout = {
  arrayStride: 4 * PAIR_WORDS,
  stepMode: 'instance',
  attributes: Object.entries(PAIR).map(([name, type], index) => ({
    shaderLocation: FIRST_PAIR_LOCATION + index,
    offset: 4 * PAIR_OFFSETS[name as keyof typeof PAIR],
    format: VERTEX_FORMATS[type],
  })),
};

const getPipelineCache = cachePerDevice(() => new Map<string, GPURenderPipeline>());

/** The suffix of the WGSL vector type that `stream` is read as. */
function getTypeSuffix(stream: VertexStream | undefined): string {
  return stream?.format.startsWith('sint') ? 'i' : stream?.format.startsWith('uint') ? 'u' : 'f';
}

/** With `canClip`, clip distances confine each pair to its tile. That requires the `clip-distances` feature. */
export function getCasterPipeline(
  device: GPUDevice,
  canClip: boolean,
  { cullMode, slopeBias, influenceCount = 0 }: DrawRange,
  streams: VertexStream[],
): GPURenderPipeline {
  const pipelines = getPipelineCache(device);
  let key = `${cullMode} ${slopeBias} ${influenceCount}`;
  for (const { arrayStride, offset, format } of streams) key += ` ${arrayStride} ${offset} ${format}`;
  let pipeline = pipelines.get(key);
  if (pipeline) return pipeline;
  const code = `${canClip ? `enable clip_distances;${clipped}` : unclipped}
alias ClusteredPosition = vec3${getTypeSuffix(streams[0])};
alias ClusteredBoneIndices = vec4${getTypeSuffix(streams[1])};
alias ClusteredBoneWeights = vec4${getTypeSuffix(streams[2])};
const CLUSTERED_INFLUENCE_COUNT = ${influenceCount}u;`;
  const label = `${LABEL}: shadow casters`;
  const streamLayouts = streams.map(({ arrayStride, offset, format }, shaderLocation) => ({
    arrayStride,
    attributes: [{ shaderLocation, offset, format }],
  }));
  pipeline = device.createRenderPipeline({
    label,
    layout: 'auto',
    vertex: {
      module: device.createShaderModule({ label, code }),
      entryPoint: influenceCount > 0 ? 'transformSkinned' : 'transformRigid',
      buffers: [PAIR_LAYOUT, ...streamLayouts],
    },
    primitive: { cullMode },
    depthStencil: {
      format: SHADOW_FORMAT,
      depthCompare: 'greater',
      depthWriteEnabled: true,
      depthBiasSlopeScale: slopeBias,
    },
  });
  pipelines.set(key, pipeline);
  return pipeline;
}

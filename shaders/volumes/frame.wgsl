// The per-view representation of a volume: a coordinate frame. Every shape fits the cube [-0.5, 0.5]³ of its local
// space. A frame is packed into four records:
//   records 0 to 2: xyz = toLocal[i], w = origin[i]
//   record 3:       x = shape, y = chordSquared

struct Frame {
  shape: u32,
  // The volume's position, in view space.
  origin: vec3f,
  // The local axes in view space, as columns, each divided by the volume's full size along that axis.
  toLocal: mat3x3f,
  // Squared chord of a cone's half angle. The cone's axis is local -Z.
  chordSquared: f32,
}

alias FrameRecords = array<vec4u, 4>;

fn packFrame(frame: Frame) -> FrameRecords {
  return FrameRecords(
    bitcast<vec4u>(vec4f(frame.toLocal[0], frame.origin.x)),
    bitcast<vec4u>(vec4f(frame.toLocal[1], frame.origin.y)),
    bitcast<vec4u>(vec4f(frame.toLocal[2], frame.origin.z)),
    vec4u(frame.shape, bitcast<u32>(frame.chordSquared), 0u, 0u),
  );
}

fn unpackFrame(records: FrameRecords) -> Frame {
  let x = bitcast<vec4f>(records[0]);
  let y = bitcast<vec4f>(records[1]);
  let z = bitcast<vec4f>(records[2]);
  return Frame(records[3].x, vec3f(x.w, y.w, z.w), mat3x3f(x.xyz, y.xyz, z.xyz), bitcast<f32>(records[3].y));
}

// Transforms `position` from view space, in world units, to the volume's local space.
fn toLocal(frame: Frame, position: vec3f) -> vec3f {
  return (position - frame.origin) * frame.toLocal;
}

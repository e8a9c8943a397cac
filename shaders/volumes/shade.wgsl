// The library that is prepended to a shader that reads volumes. host.wgsl lists the declarations that it requires.

import package::volumes::accessors;
import package::volumes::accessors::clusteredVolumeLayers;

import package::culling::grid::LOOP_LIMIT;
import package::culling::layout::unpackEntry;
import package::culling::lookup::{
  ListIterator, computeHeatColor, toWorldUnits, isInView, countListEntries, advanceIterator, createIterator
};
import package::culling::records::getItemRecordIndex;
import package::volumes::frame::{Frame, FrameRecords, toLocal, unpackFrame};
import package::volumes::host::loadRecord;
import package::volumes::shapes::containsPoint;

// An iterator over the volumes that contain one point.
struct ClusteredVolumes {
  // View space, in world units.
  position: vec3f,
  iterator: ListIterator,
  layers: u32,
}

fn loadFrame(id: u32) -> Frame {
  let recordIndex = getItemRecordIndex(id);
  return unpackFrame(
    FrameRecords(
      loadRecord(recordIndex), loadRecord(recordIndex + 1u), loadRecord(recordIndex + 2u), loadRecord(recordIndex + 3u)
    ),
  );
}

// Returns an iterator over the volumes at `viewPosition` whose layer mask shares a bit with `layers`.
fn clusteredVolumesInLayers(viewPosition: vec3f, layers: u32) -> ClusteredVolumes {
  let position = toWorldUnits(viewPosition);
  return ClusteredVolumes(position, createIterator(position), layers);
}

fn clusteredVolumesAt(viewPosition: vec3f) -> ClusteredVolumes {
  return clusteredVolumesInLayers(viewPosition, ~0u);
}

// Sets `id` to the next volume that contains the point, by ascending order and then id. Returns false if there is none.
fn clusteredNextVolume(volumes: ptr<function, ClusteredVolumes>, id: ptr<function, u32>) -> bool {
  var iterator = (*volumes).iterator;
  var entry = 0u;
  var isFound = false;
  for (var iteration = iterator.slice; iteration < LOOP_LIMIT; iteration++) {
    if (!advanceIterator(&iterator, &entry)) {
      break;
    }
    let frame = loadFrame(unpackEntry(entry).id);
    isFound = containsPoint(frame, toLocal(frame, (*volumes).position));
    if (isFound && (*volumes).layers != ~0u) {
      isFound = (clusteredVolumeLayers(unpackEntry(entry).id) & (*volumes).layers) != 0u;
    }
    if (isFound) {
      *id = unpackEntry(entry).id;
      break;
    }
  }
  (*volumes).iterator = iterator;
  return isFound;
}

// Transforms `viewPosition` to the local space of the visible volume `id`, in which a box spans -0.5 to 0.5.
fn clusteredVolumeLocal(id: u32, viewPosition: vec3f) -> vec3f {
  return toLocal(loadFrame(id), toWorldUnits(viewPosition));
}

// Returns the unit local axes of volume `id` in view space, as columns: a decal's tangent, bitangent and normal.
fn clusteredVolumeAxes(id: u32) -> mat3x3f {
  let axes = loadFrame(id).toLocal;
  return mat3x3f(normalize(axes[0]), normalize(axes[1]), normalize(axes[2]));
}

// Whether `viewPosition` is inside the view, where the iterator returns every volume that contains the position.
fn clusteredVolumeIsInView(viewPosition: vec3f) -> bool {
  return isInView(toWorldUnits(viewPosition));
}

// Returns the number of volumes that a shader tests at `viewPosition`.
fn clusteredVolumeListLength(viewPosition: vec3f) -> u32 {
  return countListEntries(toWorldUnits(viewPosition));
}

fn clusteredVolumeHeatMap(viewPosition: vec3f, maxCount: f32) -> vec3f {
  return computeHeatColor(clusteredVolumeListLength(viewPosition), maxCount);
}

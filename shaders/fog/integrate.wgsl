// Integrates single scattering along a view ray, through the cells that the ray crosses.

import package::culling::grid::LOOP_LIMIT;
import package::culling::interval::{FULL_INTERVAL, Interval};
import package::culling::layout::CASCADE_COUNT;
import package::culling::lookup::{getGlobalList, loadCellList};
import package::culling::ray_cells::{TileCells, computeCellDepths, findCascades, findTileCells};
import package::fog::host::clusteredFogVolumeFindSegment;
import package::fog::layout::{fogAlbedo, fogAmbient};
import package::fog::light::{Segment, integrateDirectionalLight, integrateLight, isDirectional};
import package::fog::medium::{Medium, PI, createMedium, sampleMedium};
import package::fog::quadrature::getMagnitude;
import package::fog::ray::Ray;
import package::fog::sun::integrateSun;
import package::lights::host::loadIndex;
import package::lights::layout::headerAmbient;
import package::lights::per_invocation::clusteredSelectList;

// The fog between a ray's origin and `distance`.
struct Integral {
  distance: f32,
  // Per unit albedo.
  radiance: vec3f,
  transmittance: f32,
  // The optical depth of the volumes alone.
  localDepth: f32,
}

const EMPTY_INTEGRAL = Integral(0.0, vec3f(), 1.0, 0.0);

const MAX_SUBGROUP_SIZE = 128u;

fn sortEnds(ends: vec2f) -> Interval {
  return Interval(min(ends.x, ends.y), max(ends.x, ends.y));
}

// As in each-light.wgsl, a subgroup takes its distinct lists one at a time, so that its invocations share their loads.
fn integrateList(laneList: vec2u, ray: Ray, segment: Segment, cell: Interval, background: f32) -> vec3f {
  var radiance = vec3f();
  for (var iteration = 0u; iteration < MAX_SUBGROUP_SIZE; iteration++) {
    let list = clusteredSelectList(laneList);
    if (all(list == laneList)) {
      for (var index = 0u; index < LOOP_LIMIT; index++) {
        if (list.x + index >= list.y) {
          break;
        }
        let entry = loadIndex(2u * (list.x + index));
        if (isDirectional(entry)) {
          radiance += integrateDirectionalLight(entry, ray, segment);
        } else {
          radiance += integrateLight(entry, ray, segment, cell, background);
        }
      }
      break;
    }
  }
  return radiance;
}

// The global list is treated as one more cascade with a single cell, so that `integrateLight` is inlined only once.
// `nearer` is the radiance so far, per unit albedo.
fn integrateLights(ray: Ray, segment: Segment, nearer: vec3f) -> vec3f {
  let depths = sortEnds(ray.startDepth + ray.depthRate * vec2f(segment.span.lower, segment.span.upper));
  let cascades = findCascades(depths);
  var radiance = vec3f();
  for (var cascade = cascades.first; cascade <= cascades.last + 1u; cascade++) {
    let isGlobal = cascade > cascades.last;
    let cells = findTileCells(ray.pixel, min(cascade, CASCADE_COUNT - 1u), depths);
    for (var group = select(cells.groups.start, 0u, isGlobal); group < select(cells.groups.end, 1u, isGlobal); group++) {
      var list = getGlobalList();
      var cell = FULL_INTERVAL;
      if (!isGlobal) {
        list = loadCellList(cells.firstCell + group);
        let cellDepths = computeCellDepths(cells, group);
        let clamped = clamp(vec2f(cellDepths.lower, cellDepths.upper), vec2f(depths.lower), vec2f(depths.upper));
        cell = sortEnds((clamped - ray.startDepth) / ray.depthRate);
      }
      radiance += integrateList(list, ray, segment, cell, getMagnitude(nearer + radiance));
    }
  }
  return radiance;
}

// Returns the radiance and the transmittance.
fn getFog(integral: Integral) -> vec4f {
  return vec4f(fogAlbedo() * integral.radiance, integral.transmittance);
}

// Continues `previous` up to `distance`.
fn extendIntegral(previous: Integral, ray: Ray, distance: f32) -> Integral {
  var integral = previous;
  var medium = createMedium(ray);
  while (integral.distance < distance) {
    let start = integral.distance;
    let endAndDensity = clusteredFogVolumeFindSegment(ray.origin, ray.direction, start, distance);
    let end = endAndDensity.x;
    medium.localDensity = endAndDensity.y;
    medium.localOffset = integral.localDepth - start * medium.localDensity;
    let transmittance = sampleMedium(medium, end).transmittance;
    let segment = Segment(Interval(start, end), medium, integral.transmittance - transmittance);
    if (medium.density + medium.localDensity > 0.0) {
      // Ambient light is an illuminance, so its uniform radiance is smaller by pi.
      let ambient = (headerAmbient() + fogAmbient()) * (segment.opacity / PI);
      integral.radiance += ambient + integrateSun(ray, segment);
      integral.radiance += integrateLights(ray, segment, integral.radiance);
    }
    integral = Integral(end, integral.radiance, transmittance, integral.localDepth + (end - start) * medium.localDensity);
  }
  return integral;
}

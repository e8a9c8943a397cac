// Runs BODY for each LIGHT at POSITION, inside or outside the view. Requires outside-view.wgsl.
{
  var clusteredLights = clusteredFacing(clusteredLightsAt(POSITION), NORMAL);
  let clusteredIsInside = clusteredIsInView(POSITION);
  var clusteredUnculledIndex = 0u;
  var LIGHT: ClusteredLight;
  while (clusteredNextAnywhere(&clusteredLights, clusteredIsInside, &clusteredUnculledIndex, &LIGHT)) {
    BODY
  }
}

/** Ogre's coefficients by range, as [range, linear, quadratic]. The constant term is 1. */
export const OGRE_TABLE: readonly (readonly [number, number, number])[] = [
  [7, 0.7, 1.8],
  [13, 0.35, 0.44],
  [20, 0.22, 0.2],
  [32, 0.14, 0.07],
  [50, 0.09, 0.032],
  [65, 0.07, 0.017],
  [100, 0.045, 0.0075],
  [160, 0.027, 0.0028],
  [200, 0.022, 0.0019],
  [325, 0.014, 0.0007],
  [600, 0.007, 0.0002],
  [3250, 0.0014, 0.000007],
];

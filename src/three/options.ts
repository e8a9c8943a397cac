import { createNameValidator } from '../common/name-validator.js';
import { CLUSTER_OPTIONS, type ClustersOptions, readClusterOptions } from '../culling/options.js';
import { checkEngineOptions, ENGINE_OPTIONS, type EngineOptions } from '../engine/options.js';

export interface ClusteredLightingOptions extends ClustersOptions, EngineOptions {}

const CALL = 'ClusteredLighting';

const checkNames = createNameValidator({ ...CLUSTER_OPTIONS, ...ENGINE_OPTIONS });

export function checkOptions(options: ClusteredLightingOptions): void {
  checkNames(CALL, 'options', options);
  readClusterOptions(CALL, options);
  checkEngineOptions(CALL, options);
}

/** Returns a copy of `options` that validates each assignment and notifies `observer` of each changed option. */
export function createObservedOptions(
  options: ClusteredLightingOptions,
  observer: { beforeChange(name: string, value: unknown): void; afterChange(name: string): void },
): ClusteredLightingOptions {
  checkOptions(options);
  const setOption = (target: Record<string, unknown>, name: string, value: unknown): true => {
    checkOptions({ ...target, [name]: value });
    const hasChanged = target[name] !== value;
    if (hasChanged) observer.beforeChange(name, value);
    target[name] = value;
    if (hasChanged) observer.afterChange(name);
    return true;
  };
  return new Proxy<Record<string, unknown>>(
    { ...options },
    {
      set: setOption,
      deleteProperty: (target, name: string) => setOption(target, name, undefined) && delete target[name],
    },
  );
}

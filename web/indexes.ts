// What only some views need is worked out at its first use, and once.
import { type SearchEntry, searchIndex } from "../src/analysis/explorer/search.ts";
import { Targets } from "../src/analysis/reach/targets.ts";
import type { Explorer } from "./context.ts";

export const targetsOf = remembered(({ model, apiAudiences }): Targets => new Targets(model, apiAudiences));
export const searchIndexOf = remembered((explorer): SearchEntry[] => searchIndex(targetsOf(explorer)));

function remembered<T>(compute: (explorer: Explorer) => T): (explorer: Explorer) => T {
  const results = new WeakMap<Explorer, T>();
  return (explorer) => {
    const result = results.get(explorer) ?? compute(explorer);
    results.set(explorer, result);
    return result;
  };
}

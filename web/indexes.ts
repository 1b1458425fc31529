// What only some views need is worked out at its first use, and once.

import { type SearchEntry, searchIndex } from "../src/analysis/explorer/search.ts";
import { Targets } from "../src/analysis/reach/targets.ts";
import { memoized } from "../src/base/collections.ts";
import type { Explorer } from "./context.ts";

export const targetsOf = memoized(({ model, apiAudiences }: Explorer): Targets => new Targets(model, apiAudiences));
export const searchIndexOf = memoized((explorer: Explorer): SearchEntry[] => searchIndex(targetsOf(explorer)));

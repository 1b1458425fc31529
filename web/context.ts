import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { PageData, RootData } from "../src/analysis/explorer/page-data.ts";
import { type SearchEntry, searchIndex } from "../src/analysis/explorer/search.ts";
import { ClusterIndex } from "../src/analysis/reach/cluster-index.ts";
import type { AccessModel } from "../src/analysis/shared/access-model.ts";
import { memoized } from "../src/base/collections.ts";

/** The page's data, and that of the chosen root. */
export interface Explorer extends PageData, Omit<RootData, "inventory"> {
  readonly model: AccessModel;
}

export const ExplorerContext = createContext<Explorer | undefined>(undefined);

export function useExplorer(): Explorer {
  const explorer = useContext(ExplorerContext);
  if (!explorer) throw new Error("a view was mounted outside the explorer");
  return explorer;
}

// Indexes that only some views need are built once, at their first use.

export const clusterIndexOf = memoized(
  ({ model, apiAudiences, rules }: Explorer): ClusterIndex => new ClusterIndex(model, apiAudiences, rules?.controllers),
);
export const searchIndexOf = memoized((explorer: Explorer): SearchEntry[] => searchIndex(clusterIndexOf(explorer)));

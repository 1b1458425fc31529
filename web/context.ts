import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { PageData } from "../src/analysis/explorer/page-data.ts";
import type { AccessModel } from "../src/analysis/shared/access-model.ts";

export interface Explorer extends Omit<PageData, "inventory"> {
  readonly model: AccessModel;
}

export const ExplorerContext = createContext<Explorer | undefined>(undefined);

export function useExplorer(): Explorer {
  const explorer = useContext(ExplorerContext);
  if (!explorer) throw new Error("a view was mounted outside the explorer");
  return explorer;
}

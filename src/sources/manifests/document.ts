// What the JSON and YAML readers of manifest files share.
import { UsageError } from "../../base/usage-error.ts";

/** One top-level value of a JSON or YAML file. */
export interface SourceDocument {
  readonly value: unknown;
  readonly line: number;
  /** Where each entry starts, if the value is an array or has `items`. */
  readonly itemLines: readonly number[];
  /** Where each entry of `rules` starts, by the index of the item that has them, or by `WHOLE_DOCUMENT`. */
  readonly ruleLines: ReadonlyMap<number, readonly number[]>;
  readonly duplicateFields: readonly string[];
}

export const WHOLE_DOCUMENT = -1;

/** The problem must not quote the file, which may hold Secrets. */
export function problemAt(file: string, line: number, problem: string): UsageError {
  return new UsageError(`${file}:${line}: ${problem}`);
}

export const HELM_TEMPLATE_ADVICE =
  "looks like an unrendered Helm template: pipe the output of `helm template CHART` to `-f -`";

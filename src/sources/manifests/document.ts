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

/** A file that cannot be read as kubectl would read it. The problem does not quote the file. */
export class ManifestSyntaxError extends UsageError {
  readonly file: string;
  readonly line: number;
  /** The message without its place. */
  readonly problem: string;
  /** The document has `{{`, so it is probably a template that was not rendered. */
  readonly isTemplate: boolean;

  constructor(file: string, line: number, problem: string, isTemplate = false) {
    super(`${file}:${line}: ${problem}`);
    this.file = file;
    this.line = line;
    this.problem = problem;
    this.isTemplate = isTemplate;
  }
}

export const HELM_TEMPLATE_ADVICE =
  "looks like an unrendered Helm template: pipe the output of `helm template CHART` to `-f -`";

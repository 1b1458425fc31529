// What can-i, who-can and where-can share when they run: the namespace to ask about, and the form of the answer.
import type { AccessModel } from "../../analysis/shared/access-model.ts";
import type { Access, Path } from "../../analysis/shared/paths.ts";
import { actionText } from "../../analysis/shared/question.ts";
import { objectText, quotedList } from "../../analysis/shared/rule-text.ts";
import { firstFew } from "../../base/phrases.ts";
import type { Attributes } from "../../model/attributes.ts";
import { evidenceLines, indented, withOrigin } from "./evidence-lines.ts";
import { type Line, printJson, printLines, printNote } from "./report.ts";
import { readsCluster, type SourceFlags } from "./source-flags.ts";

export interface QuestionFlags extends SourceFlags {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly subresource?: string;
  readonly output: string;
}

const MAX_NAMES_SHOWN = 8;

/** As in kubectl, -A wins over -n. */
export async function askedNamespace(flags: QuestionFlags): Promise<string> {
  if (flags.allNamespaces) return "";
  if (flags.namespace !== undefined) return flags.namespace;
  const context = readsCluster(flags) ? (await import("./source-cluster.ts")).chosenContext(flags) : undefined;
  return context?.namespace || flags.defaultNamespace || "default";
}

export function printAnswer(
  answer: { readonly warnings: readonly string[]; readonly notes?: readonly string[] },
  { output }: QuestionFlags,
  lines: () => Line[],
): void {
  printWarnings(answer.warnings);
  const notes = (answer.notes ?? []).map((note): Line => [{ text: "Note: ", style: "caution" }, `${note}.`]);
  if (output === "json") printJson(answer);
  else printLines([...lines(), ...(notes.length > 0 ? ["", ...notes] : [])]);
}

export function printWarnings(warnings: readonly string[]): void {
  for (const warning of warnings) printNote(`warning: ${warning}`);
}

export function requestText(attributes: Attributes): string {
  if (attributes.path !== undefined) return actionText(attributes);
  return `${actionText(attributes)} ${attributes.namespace === "" ? "cluster-wide" : `in namespace ${attributes.namespace}`}`;
}

/** A heading with its limit to names, and under it one line for each path. */
export function accessLines(model: AccessModel, heading: string, { names, paths }: Access): Line[] {
  const limit = names ? `  only ${abridge(names.map((name) => JSON.stringify(name)))}` : "";
  return [
    [
      { text: heading, style: "strong" },
      { text: limit, style: "caution" },
    ],
    ...indented(paths.flatMap((path) => pathLines(model, path, paths.length > 1))),
  ];
}

export function abridge(words: readonly string[]): string {
  return firstFew(words, MAX_NAMES_SHOWN);
}

function pathLines(model: AccessModel, path: Path, withNames: boolean): Line[] {
  if (path.by === "node-tie") return [path.chain.map(objectText).join(" → ")];
  if (path.by !== "rbac") return evidenceLines(model, path);
  const source = path.aggregatedFrom === undefined ? "" : ` → ClusterRole ${path.aggregatedFrom}`;
  const limit = withNames && path.names ? `, only ${quotedList(path.names)}` : "";
  // Points at the rule if a file defines it. For a default role, the binding is the useful place.
  const origin = path.origins?.rule?.from === "file" ? path.origins.rule : path.origins?.binding;
  return [withOrigin(`${objectText(path.binding)} → ${objectText(path.role)}${source}${limit}`, origin)];
}

// What can-i, who-can and where-can share when they run: the namespace to ask about, and the form of the answer.
import type { AccessModel } from "../../analysis/shared/access-model.ts";
import { type Access, accessOf, type Path } from "../../analysis/shared/paths.ts";
import { actionText } from "../../analysis/shared/question.ts";
import { objectText, quotedList } from "../../analysis/shared/rule-text.ts";
import { distinct, grouped } from "../../base/collections.ts";
import { firstFew } from "../../base/phrases.ts";
import type { Attributes } from "../../model/attributes.ts";
import type { Line } from "../shared/report.ts";
import { evidenceLines, indented, withOrigin } from "./evidence-lines.ts";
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

interface Remarks {
  readonly notes: readonly string[];
  readonly warnings: readonly string[];
}

export function noteLines({ notes }: Remarks): Line[] {
  const lines = notes.map((note): Line => [{ text: "Note: ", style: "caution" }, `${note}.`]);
  return lines.length > 0 ? ["", ...lines] : [];
}

export function unitedRemarks(answers: readonly Remarks[]): Remarks {
  return {
    notes: distinct(answers.flatMap(({ notes }) => notes)),
    warnings: distinct(answers.flatMap(({ warnings }) => warnings)),
  };
}

/** Joins what several roots allow one subject or namespace. A limit to names stays only if each root has one. */
export function unitedAccess<T extends Access>(entries: readonly T[], keyOf: (entry: T) => string): T[] {
  return [...grouped(entries, keyOf)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, alike]) => ({
      ...(alike[0] as T),
      names: undefined,
      ...accessOf(distinct(alike.flatMap(({ paths }) => paths))),
    }));
}

export function requestText(attributes: Attributes): string {
  if (attributes.path !== undefined) return actionText(attributes);
  return `${actionText(attributes)} ${attributes.namespace === "" ? "cluster-wide" : `in namespace ${attributes.namespace}`}`;
}

/** A heading with its limits to verbs and names, and under it one line for each path. */
export function accessLines(model: AccessModel, heading: string, { names, paths }: Access): Line[] {
  const limit = names ? `  only ${abridge(names.map((name) => JSON.stringify(name)))}` : "";
  const verbs = distinct(paths.flatMap(({ verb }) => verb ?? []));
  const only = paths.every(({ verb }) => verb) && verbs.length > 0 ? `  by ${verbs.join(", ")}` : "";
  return [
    [
      { text: heading, style: "strong" },
      { text: only + limit, style: "caution" },
    ],
    ...indented(paths.flatMap((path) => pathLines(model, path, paths.length > 1))),
  ];
}

export function abridge(words: readonly string[]): string {
  return firstFew(words, MAX_NAMES_SHOWN);
}

function pathLines(model: AccessModel, path: Path, isOneOfSeveral: boolean): Line[] {
  if (path.by === "node-tie") return [path.chain.map(objectText).join(" → ")];
  if (path.by !== "rbac") return evidenceLines(model, path);
  const source = path.aggregatedFrom === undefined ? "" : ` → ClusterRole ${path.aggregatedFrom}`;
  const limit = isOneOfSeveral && path.names ? `, only ${quotedList(path.names)}` : "";
  const verb = isOneOfSeveral && path.verb ? `, by ${path.verb}` : "";
  // Points at the rule if a file defines it. For a default role, the binding is the useful place.
  const origin = path.origins?.rule?.from === "file" ? path.origins.rule : path.origins?.binding;
  return [withOrigin(`${objectText(path.binding)} → ${objectText(path.role)}${source}${verb}${limit}`, origin)];
}

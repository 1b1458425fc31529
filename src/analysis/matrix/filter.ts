// Filters a matrix by a few words. A row that is hidden wrongly reads as "no", so a doubtful word keeps rows.
import type { ResourceType } from "../../model/kinds.ts";
import { dnsLabel } from "../../model/names.ts";
import { resourceId } from "../../model/objects.ts";
import type { AccessModel } from "../shared/access-model.ts";
import { resolveResource } from "../shared/resource-names.ts";
import type { Matrix, Row } from "./matrix.ts";
import { type RowTarget, SENSITIVE } from "./targets.ts";

export interface Filtered {
  /** Each has only those of its namespaces that the filter leaves. */
  readonly rows: readonly Row[];
  /** A word that was taken for a namespace which the sources lack. */
  readonly unknownNamespace?: string;
}

interface Word {
  readonly text: string;
  /** Whether it is a verb, a label or a type. */
  readonly isKnown: boolean;
  readonly describes: (row: Row) => boolean;
  /** Set if the word stands for namespaces. */
  readonly isPlace?: (namespace: string) => boolean;
}

const LABELS = ["sensitive", ...SENSITIVE.map(({ label }) => label)];

/**
 * Every word must describe the row, or be a namespace in which it holds. A namespace is given whole, or by its start
 * and a star. The cluster-wide rows hold in every namespace, also in one that the sources lack.
 */
export function filterRows(model: AccessModel, { rows, verbs }: Matrix, filter: string): Filtered {
  const namespaces = new Set(model.namespaces());
  const words = (filter.toLowerCase().match(/\S+/g) ?? []).map((text) => ({
    ...parseWord(model.types, verbs, text),
    isPlace: placeTest(text, namespaces),
  }));
  const found = matching(rows, words);
  const isAnswer = (some: readonly Row[]): boolean => some.some(({ wildcard }) => !wildcard);
  if (isAnswer(found) || words.some(({ isPlace }) => isPlace)) return { rows: found };
  for (const word of words.filter(({ text, isKnown }) => !isKnown && !dnsLabel(text))) {
    if (words.length === 1 && model.types.some(({ id }) => id.includes(word.text))) break;
    const wider = matching(rows, words.with(words.indexOf(word), { ...word, isPlace: () => false }));
    if (isAnswer(wider)) return { rows: wider, unknownNamespace: word.text };
  }
  return { rows: found };
}

function matching(rows: readonly Row[], words: readonly Word[]): Row[] {
  return rows.flatMap((row) => {
    let { namespaces } = row;
    for (const { describes, isPlace, isKnown } of words) {
      if (describes(row)) continue;
      if (row.target.url !== undefined) return [];
      // A wildcard may cover a type that nobody here knows.
      if (!isPlace && !(row.wildcard && !isKnown)) return [];
      if (isPlace && row.namespace !== "") namespaces = namespaces.filter(isPlace);
    }
    return namespaces.length > 0 ? [{ ...row, namespaces }] : [];
  });
}

function placeTest(text: string, namespaces: ReadonlySet<string>): Word["isPlace"] {
  if (/^[a-z\d-]+\*$/.test(text)) return (namespace) => namespace.startsWith(text.slice(0, -1));
  return namespaces.has(text) ? (namespace) => namespace === text : undefined;
}

function parseWord(types: readonly ResourceType[], verbs: readonly string[], text: string): Word {
  const column = verbs.indexOf(text);
  if (column >= 0 && text !== "*")
    return { text, isKnown: true, describes: ({ cells }) => cells[column]?.extent !== "none" };
  const [typeText = "", subresource] = text.split("/");
  const { type } = typeText ? resolveResource(types, typeText) : {};
  const describes = ({ target, sensitive }: Row): boolean =>
    [...spellingsOf(target), sensitive && `sensitive ${sensitive}`].some((each) =>
      each?.toLowerCase().includes(text),
    ) ||
    (type !== undefined && isAbout(target, type, subresource));
  return { text, isKnown: type !== undefined || LABELS.includes(text), describes };
}

/** As the row's heading has it, and as its cells and the command line do: `deployments.apps/scale`. */
function spellingsOf({ url, group, resource }: RowTarget): string[] {
  if (url !== undefined) return [url];
  return [`${resource}.${group}`, resource.replace(/^[^/]*/, (plural) => resourceId(group, plural))];
}

function isAbout({ url, group, resource }: RowTarget, type: ResourceType, subresource?: string): boolean {
  if (url !== undefined || (group !== type.group && group !== "*")) return false;
  const [plural, own = ""] = resource.split("/");
  return resource === "*" || ((plural === type.plural || plural === "*") && own.startsWith(subresource ?? ""));
}

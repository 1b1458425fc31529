// Most of a real manifest is schemas and ConfigMap data, which no question needs and which is slow to parse.
import { NO_CONTENT } from "./yaml-outline.ts";

/** Whether anything but the metadata of this kind is of use. */
export type NeedsKind = (kind: string) => boolean;

const PLAIN_KEY = /^\w+:(?: |$)/;
const SCHEMA = /^ +openAPIV3Schema:\s*$/;
const CONTENT = /^(?!metadata:|items:|apiVersion:|kind:)\w+:\s*$/;

/** The document without its bulk. Undefined if all of it is needed. */
export function withoutBulk(lines: readonly string[], needs: NeedsKind): string | undefined {
  const kind = plainKindOf(lines);
  if (kind === "CustomResourceDefinition") return cutBelow(SCHEMA, lines);
  return kind === undefined || needs(kind) ? undefined : cutBelow(CONTENT, lines);
}

/** Only if every key of the root is a plain word. Otherwise a line in a string could pass a role off as another kind. */
function plainKindOf(lines: readonly string[]): string | undefined {
  const content = lines.filter((text) => !NO_CONTENT.test(text));
  const roots = content.filter((text) => !/^(?: |- )/.test(text));
  if (roots[0] !== content[0] || !roots.every((text) => PLAIN_KEY.test(text))) return undefined;
  const kinds = roots.filter((text) => text.startsWith("kind:"));
  return kinds.length === 1 ? /^kind: +(\w+)\s*$/.exec(kinds[0] ?? "")?.[1] : undefined;
}

function cutBelow(heading: RegExp, lines: readonly string[]): string {
  let column: number | undefined;
  const kept = lines.filter((text) => {
    if (column !== undefined && isInside(text, column)) return false;
    column = heading.test(text) ? text.search(/\S/) : undefined;
    return true;
  });
  return kept.join("\n");
}

function isInside(text: string, column: number): boolean {
  const indent = text.search(/\S/);
  return indent < 0 || indent > column || text[indent] === "#" || (indent === column && text[indent] === "-");
}

// Finds where in its source file a rendered object was written.
import { equalJson } from "../../base/json.ts";
import type { KubeObject } from "../../model/objects.ts";
import type { Role } from "../../model/types/rbac.ts";
import type { Manifest } from "../manifests/objects.ts";

const KIND_LINE = /^kind:\s*["']?(\w+)/;

/** The object is the one at `index` among the `count` of its kind that the template made. */
export function placeInTemplate(template: string, object: KubeObject, index: number, count: number): number {
  const lines = template.split("\n");
  const starts = lines.flatMap((text, at) => (KIND_LINE.exec(text)?.[1] === object.kind ? [at] : []));
  const namesIt = (start: number) => {
    const name = lines.slice(start, start + 20).find((text) => /^\s+name:/.test(text)) ?? "";
    const ending = name.replace(/^\s+name:|.*\}\}|["'\s]/g, "");
    return ending !== "" && String(object.metadata.name).endsWith(ending);
  };
  const start = starts.length === count ? starts[index] : (starts.find(namesIt) ?? starts[0]);
  if (start === undefined) return 1;
  return lines[start - 1]?.startsWith("apiVersion:") ? start : start + 1;
}

/** `written` are the objects of its source file. A kustomization may have added a prefix or a suffix to the name. */
export function placeAmong(written: readonly Manifest[], object: KubeObject, file: string): Omit<Manifest, "object"> {
  const { name, namespace } = object.metadata;
  const likeness = ({ object: { metadata } }: Manifest) => {
    const own = String(metadata.name);
    return (String(name).includes(own) ? 2 * own.length : 0) + Number(metadata.namespace === namespace);
  };
  let best: Manifest | undefined;
  for (const candidate of written)
    if (candidate.object.kind === object.kind && (!best || likeness(candidate) > likeness(best))) best = candidate;
  // The lines of rules would mislead once a patch has changed them.
  const ruleLines = best && equalJson((best.object as Role).rules, (object as Role).rules) ? best.ruleLines : undefined;
  return { file: best?.file ?? file, line: best?.line ?? 1, ...(ruleLines && { ruleLines }) };
}

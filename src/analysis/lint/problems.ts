// Turns the problems that were noticed while the files were read into findings.
import type { SourceProblem } from "../../sources/inventory/inventory.ts";
import { closestWord } from "../shared/spelling.ts";
import { error, type Flaw, warning } from "./checks.ts";

const ACCESS_KIND = /^(?:(?:Cluster)?Role(?:Binding)?|ServiceAccount)$/;

/** The fields that a key may have been meant as, by the path that leads to it. */
const FIELDS: readonly (readonly [parent: RegExp, fields: readonly string[]])[] = [
  [/^rules\[\d+\]\./, ["resources", "resourceNames", "verbs", "apiGroups", "nonResourceURLs"]],
  [/^subjects\[\d+\]\./, ["kind", "name", "namespace", "apiGroup"]],
  [/^roleRef\./, ["kind", "name", "apiGroup"]],
  [/^metadata\./, ["name", "namespace", "labels", "annotations"]],
  [/^aggregationRule\.\w+\[\d+\]\./, ["matchLabels", "matchExpressions"]],
  [/^/, ["rules", "subjects", "roleRef", "aggregationRule", "automountServiceAccountToken"]],
];

export function problemFlaw({ problem, kind, field = "", message }: SourceProblem): Flaw | undefined {
  if (problem === "refused")
    return error("refused-object", `the server would refuse it: ${message}`, "correct it; until then it has no effect");
  if (problem === "duplicate") return warning("duplicate", message, "merge the two, or remove one");
  // A workload's unknown field is most often that of a newer Kubernetes, and is no matter of access.
  return ACCESS_KIND.test(kind) ? droppedField(field, message) : undefined;
}

function droppedField(field: string, message: string): Flaw {
  const [parent = /^/, fields = []] = FIELDS.find(([path]) => path.test(field)) ?? [];
  const key = field.replace(parent, "");
  const inRule = fields.includes("verbs");
  const meant = inRule && /^(?:resource.?)?names?$/i.test(key) ? "resourceNames" : closestWord(key, fields);
  const fix = meant ? `write ${meant}` : "remove it";
  const widened = (effect: string, instead = fix): Flaw => error("dropped-field", `${message}, and ${effect}`, instead);
  if (meant === "resourceNames") return widened("the rule is not limited to those names");
  if (fields.includes("matchLabels"))
    return widened("the selector matches more ClusterRoles: all, if it is left empty");
  if (inRule && /^namespaces?$/i.test(key))
    return widened("the rule holds wherever the role is bound", "remove it, and use a RoleBinding in each namespace");
  if (inRule && !meant) return widened("does not limit the rule");
  return (meant ? error : warning)("dropped-field", message, fix);
}

import { builtInTypeOfKind } from "../../model/kinds.ts";
import { apiVersionOf, type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { RBAC_GROUP } from "../../model/types/rbac.ts";
import { KEPT_KINDS } from "./kept-kinds.ts";

/**
 * Why the server has no such kind, if the object was meant to be one that bears on access. Any other unknown kind may
 * be a custom one, and is passed over.
 */
export function whyUnserved({ apiVersion = "", kind = "" }: KubeObject): string | undefined {
  const { group } = parseApiVersion(apiVersion);
  if (builtInTypeOfKind(apiVersion, kind) || (group.includes(".") && !group.endsWith(".k8s.io"))) return undefined;
  const meant = KEPT_KINDS.find(({ type }) => type.kind.toLowerCase() === kind.trim().toLowerCase())?.type;
  const problem = `Kubernetes 1.34 has no ${kind} in ${apiVersion}`;
  if (meant) return `${problem}; write apiVersion: ${apiVersionOf(meant)} and kind: ${meant.kind}`;
  return group === RBAC_GROUP ? problem : undefined;
}

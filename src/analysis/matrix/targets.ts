// What the rows of a matrix are about, and which of them are sensitive.

import { type Attributes, resourceAttributesFor } from "../../model/attributes.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { ADMISSION_GROUP } from "../../model/types/admission.ts";
import { type PolicyRule, RBAC_GROUP } from "../../model/types/rbac.ts";
import type { Feature } from "../../model/versions/features.ts";
import { WORKLOADS } from "../reach/pods/pods.ts";

/** As a rule writes it, stars included. `resource` is such as `pods/exec`. */
export type RowTarget =
  | { readonly group: string; readonly resource: string; readonly url?: undefined }
  | { readonly url: string; readonly group?: undefined; readonly resource?: undefined };

export interface Sensitivity {
  readonly target: RowTarget;
  readonly verbs: readonly string[];
  /** What it gives, in a word or two. */
  readonly label: string;
  /** A wildcard implies the target only in the versions that have this. */
  readonly feature?: Feature;
}

const CONNECT = "create get";
const WRITE = "create update patch";

export const SENSITIVE: readonly Sensitivity[] = [
  ...sensitive("credentials", "", "secrets", "get list watch create update patch delete deletecollection"),
  ...sensitive("tokens", "", "serviceaccounts/token", "create"),
  ...sensitive("exec", "", "pods/exec pods/attach nodes/proxy", CONNECT),
  ...sensitive("exec", "", "pods/ephemeralcontainers", "update patch"),
  ...["pods", ...WORKLOADS].flatMap((id) => {
    const [resource = "", group = ""] = id.split(".");
    return sensitive("workloads", group, resource, WRITE);
  }),
  ...sensitive("admission", ADMISSION_GROUP, "mutatingwebhookconfigurations validatingwebhookconfigurations", WRITE),
  ...sensitive("admission", ADMISSION_GROUP, "mutatingadmissionpolicies mutatingadmissionpolicybindings", WRITE).map(
    (each): Sensitivity => ({ ...each, feature: "MutatingAdmissionPolicy" }),
  ),
  ...sensitive("escalation", RBAC_GROUP, "roles clusterroles", "bind escalate"),
  ...sensitive("impersonation", "", "users groups serviceaccounts", "impersonate"),
  ...sensitive("certificates", "certificates.k8s.io", "signers", "approve sign"),
];

export function targetKey({ url, group, resource }: Partial<Record<keyof RowTarget, string>>): string {
  return JSON.stringify(url === undefined ? [group, resource] : [url]);
}

export function targetsOfRule({ apiGroups = [], resources = [], nonResourceURLs = [] }: PolicyRule): RowTarget[] {
  return [
    ...apiGroups.flatMap((group) => resources.map((resource) => ({ group, resource }))),
    ...nonResourceURLs.map((url) => ({ url })),
  ];
}

export function targetsOfType({ group, plural, subresources }: ResourceType): RowTarget[] {
  return [plural, ...subresources.map(({ name }) => `${plural}/${name}`)].map((resource) => ({ group, resource }));
}

/**
 * The attributes of the request, without a name. A star in them is an ordinary word, so only a star in a rule allows
 * it.
 */
export function attributesFor(target: RowTarget, verb: string, namespace: string): Attributes {
  if (target.url !== undefined) return { verb, path: target.url };
  const [, resource = target.resource, subresource = ""] = /^([^/]*)\/(.+)$/s.exec(target.resource) ?? [];
  return resourceAttributesFor(verb, resource, { group: target.group, subresource, namespace });
}

/** `pods/*` is not a wildcard, since a star never stands for a subresource. */
export function isWildcard({ url, group, resource }: RowTarget): boolean {
  return url === undefined ? group === "*" || resource === "*" || resource.startsWith("*/") : url.endsWith("*");
}

function sensitive(label: string, group: string, resources: string, verbs: string): Sensitivity[] {
  return resources.split(" ").map((resource) => ({ target: { group, resource }, verbs: verbs.split(" "), label }));
}

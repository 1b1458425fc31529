// The controllers that apply objects for others, and so lend them their rights. A rules file can add entries.
import { isJsonObject } from "../../../base/json.ts";

export interface ApplyingController {
  /** As answers call it. */
  readonly name: string;
  /** `NAMESPACE/NAME`. A name alone is looked for in every namespace, also behind a prefix such as a Helm release's. */
  readonly serviceAccount: string;
  /** Whoever creates or changes one of these tells it what to apply. Such as `releases.example.com`. */
  readonly resources: readonly string[];
  /** The namespaces in which it reads them, with `*` for any text. Absent for all, and for cluster-scoped resources. */
  readonly namespaces?: readonly string[];
  /** Whose rights it applies with: its own, by default, or those of any ServiceAccount of the object's namespace. */
  readonly lends?: (typeof LENDS)[number];
  /** Set for the built-in entries. Their `namespaces` and `lends` follow from that product's settings in the sources. */
  readonly product?: "Flux" | "Argo CD";
}

const LENDS = ["own-account", "namespace-accounts"] as const;

export const BUILT_IN_CONTROLLERS: readonly ApplyingController[] = [
  {
    name: "Flux's kustomize-controller",
    serviceAccount: "kustomize-controller",
    resources: ["kustomizations.kustomize.toolkit.fluxcd.io"],
    product: "Flux",
  },
  {
    name: "Flux's helm-controller",
    serviceAccount: "helm-controller",
    resources: ["helmreleases.helm.toolkit.fluxcd.io"],
    product: "Flux",
  },
  {
    name: "Argo CD's application controller",
    serviceAccount: "argocd-application-controller",
    resources: ["applications.argoproj.io"],
    product: "Argo CD",
  },
  {
    name: "Argo CD's ApplicationSet controller",
    serviceAccount: "argocd-applicationset-controller",
    resources: ["applicationsets.argoproj.io"],
    product: "Argo CD",
  },
];

export interface ControllerProblem {
  /** The entry's key, or "" for the entry as a whole. */
  readonly field: string;
  /** A whole statement, which names the key. */
  readonly message: string;
}

interface FieldRule {
  readonly required?: boolean;
  readonly accepts: (value: unknown) => boolean;
  readonly expected: string;
}

const FIELDS = new Map<string, FieldRule>([
  ["name", { required: true, accepts: textLike(/\S/), expected: "text" }],
  [
    "serviceAccount",
    { required: true, accepts: textLike(/^(?:[a-z0-9-]+\/)?[a-z0-9.-]+$/), expected: "NAMESPACE/NAME or NAME" },
  ],
  [
    "resources",
    {
      required: true,
      accepts: listOf(textLike(/^(?:configmaps|secrets|[a-z0-9-]+\.[a-z0-9.-]+)$/)),
      expected: "a list of resources in the plural and with their group, such as [releases.example.com]",
    },
  ],
  ["namespaces", { accepts: listOf(textLike(/^[a-z0-9*-]+$/)), expected: "a list of namespaces, such as [team-*]" }],
  ["lends", { accepts: (value) => LENDS.some((known) => known === value), expected: LENDS.join(" or ") }],
]);

/** What is wrong with a user's entry. One without problems is an `ApplyingController`. */
export function validateController(entry: unknown): ControllerProblem[] {
  const keys = [...FIELDS.keys()].join(", ");
  if (!isJsonObject(entry)) return [{ field: "", message: `a controller must be a map with the keys ${keys}` }];
  const problems = Object.keys(entry)
    .filter((field) => !FIELDS.has(field))
    .map((field) => ({ field, message: `a controller has no key ${JSON.stringify(field)}; it has ${keys}` }));
  for (const [field, { required, accepts, expected }] of FIELDS) {
    if (entry[field] === undefined ? required : !accepts(entry[field]))
      problems.push({ field, message: `a controller's ${field} must be ${expected}` });
  }
  return problems;
}

function textLike(pattern: RegExp): (value: unknown) => boolean {
  return (value) => typeof value === "string" && pattern.test(value);
}

function listOf(accepts: (value: unknown) => boolean): (value: unknown) => boolean {
  return (value) => Array.isArray(value) && value.length > 0 && value.every(accepts);
}

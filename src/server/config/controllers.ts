// The controllers that --controllers chooses among, by kube-controller-manager's names.
// Upstream: k8s.io/kubernetes/cmd/kube-controller-manager/names/controller_names.go.
import { UsageError } from "../../base/usage-error.ts";

/** Each name, with the older one that upstream still takes. Work that upstream's API server does cannot be turned off. */
const ALIASES = {
  "bootstrap-signer-controller": "bootstrapsigner",
  "certificatesigningrequest-approving-controller": "csrapproving",
  "certificatesigningrequest-cleaner-controller": "csrcleaner",
  "certificatesigningrequest-signing-controller": "csrsigning",
  "clusterrole-aggregation-controller": "clusterrole-aggregation",
  "garbage-collector-controller": "garbagecollector",
  "legacy-serviceaccount-token-cleaner-controller": undefined,
  "namespace-controller": "namespace",
  "persistentvolume-protection-controller": "pv-protection",
  "persistentvolumeclaim-protection-controller": "pvc-protection",
  "resourcequota-controller": "resourcequota",
  "root-ca-certificate-publisher-controller": "root-ca-cert-publisher",
  "serviceaccount-controller": "serviceaccount",
  "serviceaccount-token-controller": "serviceaccount-token",
  "token-cleaner-controller": "tokencleaner",
} as const;

export type ControllerName = keyof typeof ALIASES;
export const CONTROLLER_NAMES = Object.keys(ALIASES) as ControllerName[];

export interface ControllerOptions {
  /** `*` turns all on, `NAME` one on, and `-NAME` one off. The first item that names a controller decides for it. */
  readonly controllers: readonly string[];
}

export function runsController({ controllers }: ControllerOptions, name: ControllerName): boolean {
  const item = controllers.find((each) => controllerNamedBy(each) === name);
  return item === undefined ? controllers.includes("*") : !item.startsWith("-");
}

/** `source` is the flag, variable or option that gave the items. */
export function validateControllers(items: readonly string[], source: string): void {
  const unknown = items.find((item) => item !== "*" && !controllerNamedBy(item));
  if (unknown === undefined) return;
  throw new UsageError(
    `${source}: kubevouch has no controller ${JSON.stringify(unknown)}; give * for all, NAME or -NAME, of ${CONTROLLER_NAMES.join(", ")}`,
  );
}

function controllerNamedBy(item: string): ControllerName | undefined {
  const given = item.replace(/^-/, "");
  return CONTROLLER_NAMES.find((name) => given === name || given === ALIASES[name]);
}

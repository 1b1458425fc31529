// Tells the custom objects that carry or install RBAC from the ordinary ones.
import { isJsonObject } from "../../base/json.ts";
import { type KubeObject, parseApiVersion } from "../../model/objects.ts";
import { blindSpotAt, describeObject } from "../inventory/blind-spots.ts";
import type { BlindSpot } from "../inventory/inventory.ts";
import { isSnapshot } from "../inventory/snapshot.ts";
import type { Manifest } from "../manifests/objects.ts";
import { contentOf, fieldAt, groupKind, listAt, someValue, textAt, textsAt } from "./fields.ts";
import { whatItInstalls } from "./installers.ts";

/** The kinds that `followGitOps` reads, and reports where it cannot. */
const GITOPS_KINDS = new Set([
  "Kustomization.kustomize.toolkit.fluxcd.io",
  "HelmRelease.helm.toolkit.fluxcd.io",
  "Application.argoproj.io",
  "ApplicationSet.argoproj.io",
]);
/** These quote roles and bindings in order to judge them. Those among them that also make some are installers. */
const POLICY_GROUP = /(?:^|\.)(?:kyverno\.io|gatekeeper\.sh|kubewarden\.io|wgpolicyk8s\.io|aquasecurity\.github\.io)$/;
const RBAC_KIND = /^(?:Cluster)?Role(?:Binding)?\.(?:rbac\.authorization\.k8s\.io|authorization\.openshift\.io)$/;
const RBAC_KIND_IN_TEXT = /\bkind["']?: *["']?(?:Cluster)?Role(?:Binding)?\b/;
const RBAC_FIELD_IN_TEXT = /\b(?:rules|roleRef|aggregationRule)["']?:/;

export function isGitOpsObject(value: unknown): boolean {
  return GITOPS_KINDS.has(groupKind(value));
}

/** `all` is searched for the ConfigMaps and Secrets that the object names, since they may hold what it installs. */
export function unknownKindSpot(manifest: Manifest, all: readonly Manifest[]): BlindSpot | undefined {
  const does = isSnapshot(manifest) ? undefined : whatItDoes(manifest.object);
  return does === undefined ? undefined : carrierSpot(manifest, does, all);
}

export function carrierSpot(manifest: Manifest, does: string, all: readonly Manifest[]): BlindSpot {
  const { object } = manifest;
  const content = contentOf(object);
  const names = new Set<unknown>();
  someValue(content, (value) => typeof value === "string" && !names.add(value));
  const named = all
    .map((other) => other.object)
    .filter(({ kind, metadata }) => (kind === "ConfigMap" || kind === "Secret") && names.has(metadata.name))
    .map((other) => [describeObject(other), contentOf(other)] as const)
    .sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
  const what = {
    type: "unknown-kind",
    message: `${describeObject(object)} (${object.apiVersion}) ${does}`,
    fix: "add the roles and bindings that it results in with -f, or ask the live cluster",
  } as const;
  return blindSpotAt(manifest, what, [describeObject(object), content, named]);
}

function whatItDoes(object: KubeObject): string | undefined {
  const { group } = parseApiVersion(object.apiVersion ?? "");
  // Kubernetes' own kinds, such as CRDs and FlowSchemas, may look like rules, and grant nothing.
  if (!group.includes(".") || group.endsWith(".k8s.io") || isGitOpsObject(object)) return undefined;
  const installs = whatItInstalls(object);
  if (installs) return installs;
  const content = Object.values(contentOf(object));
  if (POLICY_GROUP.test(group)) {
    const generated = listAt(object, "spec.rules").map((rule) => fieldAt(rule, "generate"));
    return someValue(generated, isGitOpsObject) ? "generates objects that may install RBAC" : undefined;
  }
  if (hasRbacFields(object) || someValue(content, isRbac)) return "carries roles, bindings or policy rules";
  return someValue(content, isEmbeddedInstaller) ? "carries an object that may install RBAC" : undefined;
}

/** A reference to a role, which has only its kind and name, is none. */
function isRbac(value: unknown): boolean {
  if (typeof value === "string") return RBAC_KIND_IN_TEXT.test(value) && RBAC_FIELD_IN_TEXT.test(value);
  if (!isJsonObject(value)) return false;
  if (RBAC_KIND.test(groupKind(value)))
    return ["metadata", "rules", "aggregationRule", "roleRef", "subjects"].some((field) => field in value);
  return hasRbacFields(value) || isPolicyRule(value);
}

function hasRbacFields(value: unknown): boolean {
  const role = ["roleRef.name", "clusterRole", "clusterRoleName"].some((path) => textAt(value, path));
  return role && listAt(value, "subjects").length > 0;
}

/** An audit policy's rule has verbs and URLs too, beside its level. */
function isPolicyRule(value: object): boolean {
  const targets = textsAt(value, "resources").length + textsAt(value, "nonResourceURLs").length;
  return textsAt(value, "verbs").length > 0 && targets > 0 && !("level" in value);
}

function isEmbeddedInstaller(value: unknown): boolean {
  if (!isJsonObject(value) || !("spec" in value)) return false;
  return (
    isGitOpsObject(value) || whatItInstalls(value) !== undefined || /^ClusterServiceVersion\./.test(groupKind(value))
  );
}

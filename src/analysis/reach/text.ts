// Steps, gains and needed permissions as text for people.
import { objectText } from "../shared/rule-text.ts";
import { subjectText } from "../shared/subjects.ts";
import type { Gain, Need, Reach, Step, StepKind } from "./steps.ts";

export const STEP_LABELS: Readonly<Record<StepKind, string>> = {
  "read-secret": "read Secrets",
  "node-token": "ask for a pod's token as its node",
  "token-request": "ask for a token",
  "use-token-secret": "use the token in a Secret",
  "write-token-secret": "have a token put into a Secret",
  "create-pod": "create a pod",
  "create-workload": "create a workload",
  "change-workload": "change a workload's pods",
  "change-image": "change a pod's image",
  "ephemeral-container": "add an ephemeral container",
  exec: "exec into a pod",
  attach: "attach to a pod",
  "node-proxy": "exec through the kubelet",
  impersonate: "impersonate",
  certificate: "have a client certificate signed",
  bind: "bind a role",
  escalate: "write every right into a role",
  "pass-rights": "pass its own rights to another identity",
  "use-bootstrap-token": "use a bootstrap token",
  "write-bootstrap-token": "make a bootstrap token",
  "own-pod": "take what is in its own pod",
  "container-escape": "get from a container to its node",
  "host-volume": "mount the node's disk through a PersistentVolume",
  "relabel-namespace": "turn off Pod Security and get to a node",
  "node-credential": "take the node's own credential",
  "node-pod": "take what is in a pod of the node",
  "control-plane": "take the keys of the control plane",
  "mutating-webhook": "change others' writes with a webhook",
  "mutating-policy": "change others' writes with a policy",
  "aws-auth": "map an IAM identity in aws-auth",
  controller: "have a controller apply objects",
};

/** What was asked about, such as `Pod shop/web` or `User ann in the group dev`. */
export function startText({ subject, pod, groups = [] }: Pick<Reach, "subject" | "pod" | "groups">): string {
  if (pod) return objectText(pod);
  const among = groups.length > 0 ? ` in the group${groups.length > 1 ? "s" : ""} ${groups.join(", ")}` : "";
  return subjectText(subject) + among;
}

export function proofText({ kind, assumes }: Step): string {
  if (assumes) return `assumes: ${assumes}`;
  return kind === "own-pod" ? "needs no request" : "proved by request";
}

export function gainText(gain: Gain): string {
  if (gain.kind === "identity") return subjectText(gain.holder) + (gain.constrained ? ", for some requests" : "");
  if (gain.kind === "node") return `root on ${gain.name ? `node ${gain.name}` : "a node"}`;
  const place = gain.namespace ? `in namespace ${gain.namespace}` : "in every namespace";
  if (gain.kind === "rights")
    return `${gain.role ? `the rights of ${objectText(gain.role)}` : "every right"} ${gain.namespace ? place : "in the cluster"}`;
  if (gain.name === undefined) return `every Secret ${place}`;
  return gain.namespace ? `Secret ${gain.namespace}/${gain.name}` : `Secret ${gain.name} ${place}`;
}

/** Such as `create pods/exec "web" in namespace shop`. */
export function needText({ action: { verb, group, resource, subresource, namespace, name } }: Need): string {
  const target = `${resource}${group && `.${group}`}${subresource && `/${subresource}`}`;
  return [verb, target, name && JSON.stringify(name), namespace && `in namespace ${namespace}`]
    .filter(Boolean)
    .join(" ");
}

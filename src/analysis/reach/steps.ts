// The answer of `reach`, as plain data. The steps are the edges of a graph without cycles. These types are printed as
// JSON, so their field names and values are a promise to users (docs/questions/reach.md).
import type { Evidence, ObjectName } from "../../authz/evidence.ts";
import type { ResourceAttributes } from "../../model/attributes.ts";
import type { UserInfo } from "../../model/users.ts";
import type { Subject } from "../shared/subjects.ts";

export type StepKind =
  | "read-secret"
  | "node-token"
  | "token-request"
  | "use-token-secret"
  | "write-token-secret"
  | "create-pod"
  | "create-workload"
  | "change-workload"
  | "change-image"
  | "ephemeral-container"
  | "exec"
  | "attach"
  | "node-proxy"
  | "impersonate"
  | "certificate"
  | "bind"
  | "escalate"
  | "pass-rights"
  | "use-bootstrap-token"
  | "write-bootstrap-token"
  | "own-pod"
  | "container-escape"
  | "host-volume"
  | "relabel-namespace"
  | "node-credential"
  | "node-pod"
  | "control-plane"
  | "mutating-webhook"
  | "mutating-policy"
  | "aws-auth"
  | "controller";

export interface IdentityGain {
  readonly kind: "identity";
  /** The subject whose identity is gained. */
  readonly holder: Subject;
  readonly user: UserInfo;
  /** The attacker has no credential for it, so it cannot impersonate in turn. */
  readonly impersonated: boolean;
  /** Set if only some requests may be made as `constrained.user`. `user` is then the caller, who sends them. */
  readonly constrained?: { readonly mode: string; readonly user: UserInfo };
}

/** Without a name, every Secret of the namespace. The namespace "" is all of them. */
export interface SecretGain {
  readonly kind: "secrets";
  readonly namespace: string;
  readonly name?: string;
}

/** Without a role, every right. The namespace "" is the whole cluster. */
export interface RightsGain {
  readonly kind: "rights";
  readonly namespace: string;
  readonly role?: ObjectName;
}

/** Root on a node's machine, which is more than its credential. The name "" is a node that no source names. */
export interface NodeGain {
  readonly kind: "node";
  readonly name: string;
}

export type Gain = IdentityGain | SecretGain | RightsGain | NodeGain;

/** One permission that a step uses. */
export interface Need {
  /** The identity that sends the request. */
  readonly as: Subject;
  /** The step that gained that identity. Absent for the subject itself. */
  readonly since?: number;
  readonly action: ResourceAttributes;
  /** What grants the permission. With `by: "step"`, an earlier step gained it. */
  readonly evidence: Evidence | { readonly by: "step"; readonly step: number };
}

export interface Step {
  /** From 1. A step comes after all that it builds on. */
  readonly id: number;
  /** 1 for what the subject can do at once, and otherwise one more than the deepest step that it builds on. */
  readonly depth: number;
  readonly kind: StepKind;
  /** The steps that it builds on directly. */
  readonly after: readonly number[];
  /** The object that is entered, changed or used. */
  readonly through?: ObjectName;
  readonly needs: readonly Need[];
  readonly gain: Gain;
  /** What the step takes for granted. Absent if it consists of API requests alone, which the tests perform. */
  readonly assumes?: string;
}

/** A step that the subject has the permissions for, and that admission refuses in every variation. */
export interface ClosedWay {
  readonly kind: StepKind;
  readonly namespace: string;
  readonly by:
    | { readonly kind: "PodSecurity"; readonly level: string }
    | { readonly kind: "ValidatingAdmissionPolicy"; readonly name: string; readonly binding: string };
}

export interface Reach {
  /** For a pod, its ServiceAccount. */
  readonly subject: Subject;
  /** The further groups that the subject was given. */
  readonly groups?: readonly string[];
  /** Set if the search starts inside this pod, or inside a pod of this workload. */
  readonly pod?: ObjectName;
  readonly clusterAdmin: boolean;
  /** The steps of a shortest way to cluster-admin. Empty if there is none, or if the subject is that already. */
  readonly path: readonly number[];
  /** Each gain once, by a shortest path. The list ends at the depth that gives cluster-admin. */
  readonly steps: readonly Step[];
  readonly closed: readonly ClosedWay[];
}

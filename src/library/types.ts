// The public types of `import … from "kubevouch"`. They must stay stable, so they import no internal type.

export interface LoadOptions {
  /** Files and folders of manifests, in YAML or JSON, or a snapshot. */
  readonly paths?: readonly string[];
  /** Kubernetes objects or lists of them, each with `apiVersion` and `kind`. They are copied, and laid over `paths`. */
  readonly objects?: readonly object[];
  /** The namespace of objects that name none. It is `default` unless given. */
  readonly defaultNamespace?: string;
  /** Picks one of the clusters or overlays that `paths` describe. Where there are several, it is required. */
  readonly root?: string;
  /** The Kubernetes to judge as, such as `1.32`. The default is the snapshot's, or else the server's own. */
  readonly kubeVersion?: string;
  /** Values files for the Helm charts among `paths`. */
  readonly values?: readonly string[];
  /** Assignments for those charts, as for `helm --set`. */
  readonly set?: readonly string[];
  /** Globs of files and folders to leave out. */
  readonly exclude?: readonly string[];
  /** Reads the files as they are, and runs neither kustomize nor Helm. */
  readonly raw?: boolean;
  /** Lets kustomize and Helm fetch remote bases and charts. */
  readonly allowRemote?: boolean;
}

/** Something that could bear on access and was not understood. Beside one, a refusal is no claim about the whole. */
export interface BlindSpot {
  readonly type:
    | "unrendered"
    | "unreadable"
    | "missing-role"
    | "unfilled-variable"
    | "refused"
    | "duplicate"
    | "unknown-kind"
    | "unread"
    | "unknown-version";
  readonly object?: { readonly kind: string; readonly namespace?: string; readonly name: string };
  /** As a problem's. It is absent for what is in no file. */
  readonly place?: string;
  readonly message: string;
  /** What can be done about it. */
  readonly fix: string;
}

/** A loaded object that does not mean what it seems to. */
export interface Problem {
  /** A refused object grants nothing. A dropped field is one that the kind does not have. */
  readonly type: "refused" | "dropped-field" | "duplicate";
  readonly kind: string;
  readonly name: string;
  /** Such as `deploy/roles.yaml:12`, or `objects:3` for the third of `objects`. */
  readonly place: string;
  readonly message: string;
}

export interface ResourceAction {
  readonly verb: string;
  /** As for kubectl: `pods`, `deploy` or `widgets.example.com`. */
  readonly resource: string;
  readonly subresource?: string;
  readonly name?: string;
  /** Without it the request is for all namespaces at once. A cluster-scoped resource is in none, whatever this says. */
  readonly namespace?: string;
}

export interface UrlAction {
  readonly verb: string;
  /** Such as `/metrics`. */
  readonly path: string;
}

export type Action = ResourceAction | UrlAction;

/** An action and who asks for it. The groups are completed as for `kubectl --as` and `--as-group`. */
export type Question = Action & { readonly user: string; readonly groups?: readonly string[] };

/** Its sentences are for people, and their wording can change. */
export interface Explanation {
  readonly allowed: boolean;
  /** What allows the request, or that nothing does. */
  readonly reason: string;
  /** Where the rule that allows it is written, if it came from `paths` or `objects`. */
  readonly place?: string;
  /** For a refusal: the grants that differ from the request in one respect. They reveal policy. */
  readonly nearMisses: readonly string[];
  /** Where the question may not be the one that was meant, and what else decides about a real request. */
  readonly notes: readonly string[];
}

/** A subject that is allowed an action. A Group stands for all its members, and the Node `*` for every node. */
export interface Subject {
  readonly kind: "User" | "Group" | "ServiceAccount" | "Node";
  readonly name: string;
  /** Of a ServiceAccount. */
  readonly namespace?: string;
  /** Set where the action had no name, and only the objects with these names are allowed. */
  readonly onlyNames?: readonly string[];
  /** A sentence for each way in which it is allowed. */
  readonly reasons: readonly string[];
}

/** The server's Node and RBAC authorizers over a fixed set of objects. A malformed question throws a TypeError. */
export interface Engine {
  readonly problems: readonly Problem[];
  readonly blindSpots: readonly BlindSpot[];
  /** The version of Kubernetes by whose rules it answers, such as `1.34`. */
  readonly kubeVersion: string;
  /** Set for the snapshot of a cluster whose own authorizer may allow more. */
  readonly distribution?: "EKS" | "GKE" | "AKS" | "OpenShift";
  /** Whether the request is authorized. Admission can still refuse a write. */
  decide(question: Question): boolean;
  /** The same decision, with its reasons. */
  explain(question: Question): Explanation;
  /** Everybody who is allowed the action, sorted. For exec, attach and port-forward, by either verb that opens it. */
  whoCan(action: Action): Subject[];
}

// The three ways to give and take access, each with the question that shows it.
import * as build from "../../parity/lib/objects.mjs";
import type { Answer } from "../replica.ts";
import { CORE, NAMESPACE } from "./session.ts";

const RBAC = `/apis/rbac.authorization.k8s.io/v1/namespaces/${NAMESPACE}`;
const ACCOUNT = "worker";
const NODE = "node-a";
const READER = build.role(NAMESPACE, "reader", [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }]);

/** What has to exist first, with the path that creates it. */
export const GROUNDWORK: readonly [string, object][] = [
  ["/api/v1/namespaces", build.namespace(NAMESPACE)],
  ["/api/v1/nodes", build.node(NODE)],
  [`${CORE}/serviceaccounts`, build.serviceAccount(NAMESPACE, ACCOUNT)],
  [`${RBAC}/roles`, READER],
];

export interface Access {
  /** The path whose DELETE is the revocation. */
  readonly path: string;
  /** A pod is marked and then removed, so a delete that fails may have done half of that. */
  readonly goesInOneWrite: boolean;
  readonly question: readonly [path: string, review: object];
}

/** Resolves to the created object, or to undefined. */
type Post = (path: string, body: object) => Promise<Answer["body"] | undefined>;
type Give = (post: Post, name: string) => Promise<Access | undefined>;

export const WAYS: Readonly<Record<string, Give>> = { binding: bind, token: issueToken, tie: tieToNode };

export function saysYes({ status }: Answer["body"]): boolean {
  return status.allowed === true || status.authenticated === true;
}

async function bind(post: Post, name: string): Promise<Access | undefined> {
  if (!(await post(`${RBAC}/rolebindings`, build.binding(NAMESPACE, name, READER, [{ kind: "User", name }])))) return;
  return { path: `${RBAC}/rolebindings/${name}`, goesInOneWrite: true, question: mayRead(name, { user: name }) };
}

async function issueToken(post: Post, name: string): Promise<Access | undefined> {
  if (!(await post(`${CORE}/pods`, build.pod(NAMESPACE, name, { serviceAccountName: ACCOUNT })))) return;
  const request = build.tokenRequest({ boundObjectRef: { apiVersion: "v1", kind: "Pod", name } });
  const issued = await post(`${CORE}/serviceaccounts/${ACCOUNT}/token`, request);
  return issued && byPod(name, [build.TOKEN_REVIEW, build.tokenReview(issued.status.token)]);
}

async function tieToNode(post: Post, name: string): Promise<Access | undefined> {
  const spec = { serviceAccountName: ACCOUNT, nodeName: NODE, volumes: [{ name, secret: { secretName: name } }] };
  if (!(await post(`${CORE}/pods`, build.pod(NAMESPACE, name, spec)))) return;
  return byPod(name, mayRead(name, { user: `system:node:${NODE}`, groups: ["system:nodes"] }));
}

function byPod(name: string, question: Access["question"]): Access {
  return { path: `${CORE}/pods/${name}?gracePeriodSeconds=0`, goesInOneWrite: false, question };
}

function mayRead(name: string, who: object): Access["question"] {
  const resourceAttributes = { verb: "get", resource: "secrets", namespace: NAMESPACE, name };
  return [build.SAR, build.accessReview({ ...who, resourceAttributes })];
}

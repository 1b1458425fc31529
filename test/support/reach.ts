// One set of objects, both on a server and under `reach`, with alice as the thief.
import { reach } from "../../src/analysis/reach/reach.ts";
import { gainText } from "../../src/analysis/reach/text.ts";
import { parseSubject } from "../../src/analysis/shared/subjects.ts";
import { binding, namespace, node, role, secret, serviceAccount, tokenRequest } from "../parity/lib/objects.mjs";
import { modelOf } from "./access-model.ts";
import { testEngine } from "./engine.ts";

export const SHOP = "/api/v1/namespaces/shop";
export const RBAC = "rbac.authorization.k8s.io";
export const ALICE = { kind: "User", name: "alice" };
export const KEEPER = { kind: "ServiceAccount", namespace: "shop", name: "keeper" };
export const HELPER = { kind: "ServiceAccount", namespace: "shop", name: "helper" };
/** The Secret that only the keeper may read. */
export const PRIZE = "/api/v1/namespaces/vault/secrets/prize";

/** Such as `rule("get list", "deployments.apps/scale", "web")`. */
export function rule(verbs, target, ...names) {
  const [, resource, group, subresource] = /^([^./]*)\.?([^/]*)(.*)$/.exec(target);
  const limit = names.length > 0 ? { resourceNames: names } : {};
  return { verbs: verbs.split(" "), apiGroups: [group], resources: [resource + subresource], ...limit };
}

/** A role and its binding, both named `of-SUBJECT`. They are cluster-wide where `ns` is null. */
export function grant(subject, ns, ...rules) {
  const granted = role(ns, `of-${subject.name}`, rules);
  return [granted, binding(ns, granted.metadata.name, granted, [subject])];
}

export const READS_PRIZE = rule("get", "secrets", "prize");
export const BASE = [
  ...["shop", "vault", "other"].map(namespace),
  node("node-a"),
  node("node-b"),
  serviceAccount("shop", "keeper"),
  serviceAccount("shop", "helper"),
  secret("shop", "db", { data: { password: btoa("hunter2") } }),
  secret("vault", "prize"),
  ...grant(KEEPER, "vault", READS_PRIZE),
];

export function reachOf(objects, subject = "alice", audiences = []) {
  const model = modelOf([...BASE, ...objects.flat()]);
  if (model.inventory.problems.length > 0) throw new Error(model.inventory.problems[0].message);
  const answer = reach(model, { subject: parseSubject(subject) }, { apiAudiences: audiences });
  return { ...answer, claims: answer.steps.map(({ kind, gain }) => `${kind}: ${gainText(gain)}`) };
}

export async function scene(objects, subject = "alice", audiences = []) {
  const engine = await testEngine();
  await engine.create(BASE);
  await engine.idle();
  await engine.create(structuredClone(objects.flat()));
  await engine.idle();
  const kubelet = engine.as("node-a");
  /** Asks as node-a for the token of one of its pods. */
  const podToken = async (name, audiences = undefined) => {
    const { metadata, spec } = (await kubelet.get(`${SHOP}/pods/${name}`)).body;
    const boundObjectRef = { apiVersion: "v1", kind: "Pod", name, uid: metadata?.uid };
    const account = spec?.serviceAccountName ?? "keeper";
    return kubelet.post(`${SHOP}/serviceaccounts/${account}/token`, tokenRequest({ boundObjectRef, audiences }));
  };
  const prizeWith = async ({ body }) => (await engine.as(body.status.token).get(PRIZE)).code;
  return {
    ...engine,
    ...reachOf(objects, subject, audiences),
    alice: engine.as("alice"),
    kubelet,
    podToken,
    prizeWith,
  };
}

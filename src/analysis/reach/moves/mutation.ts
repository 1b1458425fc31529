// Moves that change other people's writes on their way into the cluster. The check for privilege escalation runs after
// mutation and asks about the request's sender, so an administrator's binding can be made to name the attacker.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/{webhook,policy}/mutating.
import { changeObject, createObject, writeObject } from "../controllers/writes.ts";
import { rightsTest } from "../held-permissions.ts";
import { type Move, type SearchState, WRITE_VERBS } from "../move.ts";
import type { Gain } from "../steps.ts";

const WEBHOOKS = "mutatingwebhookconfigurations.admissionregistration.k8s.io";
const POLICIES = "mutatingadmissionpolicies.admissionregistration.k8s.io";
const BINDINGS = "mutatingadmissionpolicybindings.admissionregistration.k8s.io";

const EVERY_RIGHT: Gain = { kind: "rights", namespace: "" };
const VICTIM = "an administrator or a controller then writes a binding or a pod";
const writesOne = rightsTest([WEBHOOKS, POLICIES].map((resource) => ({ verbs: WRITE_VERBS, resource })));

export function* mutateWrites(state: SearchState): Iterable<Move> {
  if (!state.permissions.boundRulesIn("").some(({ rules }) => writesOne(rules))) return;
  yield* useWebhook(state);
  if (state.cluster.model.hasFeature("MutatingAdmissionPolicy")) yield* usePolicy(state);
}

function* useWebhook(state: SearchState): Iterable<Move> {
  const target = { kind: "mutating-webhook", resource: WEBHOOKS, namespace: "" } as const;
  const created = createObject(state, target);
  const needs = created ?? changeObject(state, target);
  const assumes = `${created ? "" : "the configuration exists, "}the API server can reach a server of the attacker's, and ${VICTIM}`;
  if (needs) yield { kind: target.kind, needs, gain: EVERY_RIGHT, assumes };
}

/** A new policy does nothing without a binding, and a binding alone applies only what somebody else wrote. */
function* usePolicy(state: SearchState): Iterable<Move> {
  const policy = { kind: "mutating-policy", resource: POLICIES, namespace: "" } as const;
  const created = createObject(state, policy);
  const bound = created && writeObject(state, { ...policy, resource: BINDINGS });
  const needs = created && bound ? [...created, ...bound] : changeObject(state, policy);
  const assumes = bound ? VICTIM : `the policy exists and is bound, and ${VICTIM}`;
  if (needs) yield { kind: policy.kind, needs, gain: EVERY_RIGHT, assumes };
}

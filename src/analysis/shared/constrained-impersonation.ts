// The verbs and resources of constrained impersonation, which Kubernetes has from 1.36.
// Upstream: k8s.io/apiserver/pkg/endpoints/filters/impersonation.

const MODES = ["user-info", "serviceaccount", "arbitrary-node", "associated-node"];

/** An `impersonate:MODE` is asked in this group, even for the identities that `impersonate` has in the core group. */
export const IDENTITY_GROUP = "authentication.k8s.io";
export const IDENTITY_RESOURCES = ["users", "groups", "serviceaccounts", "nodes"];
export const IDENTITY_VERBS = MODES.map((mode) => `impersonate:${mode}`);

/** Whether the verb is `impersonate:MODE`, or `impersonate-on:MODE:VERB` for any verb. */
export function isConstrainedVerb(verb: string): boolean {
  const [, mode = ""] = /^impersonate-on:([^:]+):./.exec(verb) ?? [];
  return IDENTITY_VERBS.includes(verb) || MODES.includes(mode);
}

export const CONSTRAINED_VERB_FORMS = `impersonate:MODE or impersonate-on:MODE:VERB, where MODE is one of ${MODES.join(", ")}`;

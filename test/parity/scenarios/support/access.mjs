// A one-line notation for rules and questions, and builders for the authorization and admission scenarios.
import { accessReview, binding, object, role, SAR, verdict } from "../../lib/objects.mjs";

export const RBAC = "rbac.authorization.k8s.io";
export const ADMISSION = "admissionregistration.k8s.io/v1";
const NOTATION = /^(\S+) (?:(\/\S*)|(?:([^\s:]*):)?(\S+)(?: named (\S+))?(?: in (\S+))?)$/;

/** 'get,list apps:deployments named web' or 'get /healthz' as a policy rule. No group means the core group. */
export function rule(text) {
  const [, verbs, paths, groups = "", resources, names] = NOTATION.exec(text);
  if (paths) return { verbs: verbs.split(","), nonResourceURLs: paths.split(",") };
  return {
    verbs: verbs.split(","),
    apiGroups: groups.split(","),
    resources: resources.split(","),
    resourceNames: names?.split(","),
  };
}

/** 'get apps:deployments/scale named web in shop' or 'get /healthz' as the attributes of an access review. */
export function question(text) {
  const [, verb, path, group, target, name, namespace] = NOTATION.exec(text);
  if (path) return { nonResourceAttributes: { verb, path } };
  const [resource, subresource] = target.split("/");
  return { resourceAttributes: { verb, group, resource, subresource, name, namespace } };
}

/** Rules in the notation above, one verb, target and name a line, sorted: equal grants compare equal. */
export function grants(rules) {
  const lines = (rules ?? []).flatMap(
    ({ verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs = [] }) => {
      const names = resourceNames?.length ? resourceNames.map((name) => ` named ${name}`) : [""];
      const targets = apiGroups.flatMap((group) =>
        resources.flatMap((resource) => names.map((name) => `${group && `${group}:`}${resource}${name}`)),
      );
      return [...targets, ...nonResourceURLs].flatMap((target) => verbs.map((verb) => `${verb} ${target}`));
    },
  );
  return [...new Set(lines)].sort();
}

export const user = (name) => ({ kind: "User", name });
export const group = (name) => ({ kind: "Group", name });
export const account = (namespace, name) => ({ kind: "ServiceAccount", namespace, name });

/** A role and its binding, both called `name`, in a namespace or (null) cluster-wide. */
export function grant(ns, name, subject, ...rules) {
  const granted = role(ns, name, rules.map(rule));
  return [granted, binding(ns, name, granted, [subject])];
}

/** Observes the verdict on a question about a user name or a { user, groups }. */
export function ask(t, label, who, text) {
  const spec = { ...(typeof who === "string" ? { user: who } : who), ...question(text) };
  return t.see(`${label}: ${text}`, t.admin.post(SAR, accessReview(spec)), verdict);
}

/** Observes a write by its code and, where it is invalid, by the fields at fault. */
export async function seeFaults(t, name, pending, pick) {
  const reply = await t.see(name, pending, pick);
  if (reply.code === 422)
    await t.see(`${name}: fields at fault`, [...new Set(reply.body.details?.causes?.map(({ field }) => field))].sort());
}

/** An admission rule; it covers creating config maps unless told otherwise. */
export const intercept = (rest) => ({
  operations: ["CREATE"],
  apiGroups: [""],
  apiVersions: ["v1"],
  resources: ["configmaps"],
  ...rest,
});

/** A Validating or Mutating webhook configuration. Each hook is { name, ...fields } and is called at `${url}/${name}`. */
export function webhooks(type, name, { url, caBundle }, ...hooks) {
  const complete = (hook) => ({
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    rules: [intercept()],
    clientConfig: { url: `${url}/${hook.name}`, caBundle },
    ...hook,
    name: `${hook.name}.example.com`,
  });
  return object(ADMISSION, `${type}WebhookConfiguration`, name, undefined, { webhooks: hooks.map(complete) });
}

/** Starts a webhook server. `answer(hook, request)` gives the response's fields; `heard()` gives the calls since it last was used. */
export async function admissionMock(space, answer = () => ({})) {
  const calls = [];
  const { url } = await space.mock(async ({ apiVersion, kind, request }, http) => {
    const hook = http.url.slice(1).split("?")[0];
    calls.push({ hook, request });
    return { apiVersion, kind, response: { uid: request.uid, allowed: true, ...(await answer(hook, request)) } };
  });
  return { url, caBundle: space.caBundle, heard: () => calls.splice(0) };
}

export const patched = (...operations) => ({
  patchType: "JSONPatch",
  patch: Buffer.from(JSON.stringify(operations)).toString("base64"),
});

/** Selects the objects labelled case=NAME, so that one control plane serves a whole table. */
export const onlyCase = (name) => ({ matchLabels: { case: name } });
export const inCase = (name, rest = {}) => ({
  ...rest,
  metadata: { ...rest.metadata, labels: { case: name, ...rest.metadata?.labels } },
});

/** A ValidatingAdmissionPolicy and its binding, for config maps labelled case=NAME unless told otherwise. */
export function policy(name, spec, bound = {}) {
  return [
    object(ADMISSION, "ValidatingAdmissionPolicy", name, undefined, {
      spec: { matchConstraints: { resourceRules: [intercept()], objectSelector: onlyCase(name) }, ...spec },
    }),
    object(ADMISSION, "ValidatingAdmissionPolicyBinding", name, undefined, {
      spec: { policyName: name, validationActions: ["Deny"], ...bound },
    }),
  ];
}

/** Which of the scenario's own texts a reply carries in its Status message and its Warning header. */
export const echoed = ({ body, headers }, ...texts) => ({
  message: texts.filter((text) => body.message?.includes(text)),
  warning: texts.filter((text) => headers.warning?.includes(text)),
});

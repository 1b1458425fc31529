import { reach } from "../../../../src/analysis/reach/reach.ts";
import { gainText } from "../../../../src/analysis/reach/text.ts";
import { object } from "../../../parity/lib/objects.mjs";
import { modelOf } from "../../../support/access-model.ts";
import { ALICE, BASE } from "../../../support/reach.ts";

export const ADMISSION = "admissionregistration.k8s.io";

/** Such as `on("CREATE UPDATE", "deployments.apps")`. */
export function on(operations, target, rest = {}) {
  const [, resource, group, subresource] = /^([^./]*)\.?([^/]*)(.*)$/.exec(target);
  const resources = [resource + subresource];
  return { operations: operations.split(" "), apiGroups: [group], apiVersions: ["*"], resources, ...rest };
}

/** A policy and its binding, both of one name. `match` goes into the policy's `matchConstraints`. */
export function policy(name, rules, expressions, { match = {}, binding = {}, ...spec } = {}) {
  return [
    object(`${ADMISSION}/v1`, "ValidatingAdmissionPolicy", name, undefined, {
      spec: {
        matchConstraints: { resourceRules: [rules].flat(), ...match },
        validations: [expressions].flat().map((expression) => ({ expression })),
        ...spec,
      },
    }),
    object(`${ADMISSION}/v1`, "ValidatingAdmissionPolicyBinding", name, undefined, {
      spec: { policyName: name, validationActions: ["Deny"], ...binding },
    }),
  ];
}

/** What alice reaches. An object replaces the one of its name in the usual scene. */
export function reachIn(objects, kubeVersion = undefined) {
  const answer = reach(modelOf([...BASE, ...objects], kubeVersion), { subject: ALICE });
  return { ...answer, claims: answer.steps.map(({ kind, gain }) => `${kind}: ${gainText(gain)}`) };
}

// The reviews of authorization.k8s.io: whether a subject may do something, and what the caller may do.
// Upstream: k8s.io/kubernetes/pkg/registry/authorization.

import type { Authorizer } from "../../authz/authorizer.ts";
import { reasonOf } from "../../authz/explain.ts";
import { countWords } from "../../authz/rbac/rule-set.ts";
import { nextSlice } from "../../base/time-slices.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Attributes } from "../../model/attributes.ts";
import { type Causes, forbiddenField, invalidValue, required } from "../../model/causes.ts";
import type { KubeObject } from "../../model/objects.ts";
import { parseFieldSelector, parseLabelSelector } from "../../model/selector-syntax.ts";
import { validateLabelRequirement } from "../../model/selector-validation.ts";
import type { Requirement } from "../../model/selectors.ts";
import { badRequest } from "../../model/status.ts";
import type {
  AccessReview,
  AccessReviewSpec,
  AccessReviewStatus,
  SelectorAttributes,
} from "../../model/types/authorization.ts";
import type { UserInfo } from "../../model/users.ts";
import { admitUnstored } from "../admission.ts";
import type { CreateHandler, Registry, RequestContext } from "../request-context.ts";
import { refuseIfInvalid } from "../write/decode.ts";
import { pauseIfDue, runPaced } from "../write/stage.ts";

/** A SubjectAccessReview, or under a namespace its local form. */
export function subjectAccessReviews(registry: Registry, authorizer: Authorizer): CreateHandler<AccessReview> {
  return {
    async create(ctx, sent) {
      const review = await admitUnstored(registry, ctx, sent, { check: (each) => checkSubjectReview(ctx, each) });
      const pause = pauseBeforeDeciding(ctx, review);
      if (pause) await pause;
      return { ...review, status: await decideForSubject(authorizer, review) };
    },
  };
}

/** Throws a 422 if the review is invalid. */
export function subjectReviewStatus(
  ctx: RequestContext,
  authorizer: Authorizer,
  review: AccessReview,
): Promise<AccessReviewStatus> {
  checkSubjectReview(ctx, review);
  return decideForSubject(authorizer, review);
}

function checkSubjectReview(ctx: RequestContext, review: AccessReview): void {
  const spec = review.spec ?? {};
  refuseIfInvalid(ctx, "", [...reviewCauses(review), ...subjectCauses(spec), ...localCauses(ctx, spec)]);
}

function decideForSubject(authorizer: Authorizer, { spec = {} }: AccessReview): Promise<AccessReviewStatus> {
  const user = { username: spec.user ?? "", uid: spec.uid, groups: spec.groups ?? [], extra: spec.extra };
  return decide(authorizer, user, spec);
}

export function selfAccessReviews(registry: Registry, authorizer: Authorizer): CreateHandler<AccessReview> {
  return {
    async create(ctx, sent) {
      const check = (each: AccessReview): void => refuseIfInvalid(ctx, "", [...reviewCauses(each)]);
      const review = await admitUnstored(registry, ctx, sent, { check });
      const pause = pauseBeforeDeciding(ctx, review);
      if (pause) await pause;
      return { ...review, status: await decide(authorizer, ctx.caller.user, review.spec ?? {}) };
    },
  };
}

/** A namespace's administrator can bind thousands of roles, and then ask a thousand questions at once. */
function pauseBeforeDeciding({ caller }: RequestContext, { spec }: AccessReview): Promise<void> | undefined {
  return spec?.resourceAttributes?.namespace ? pauseIfDue(caller, 0) : undefined;
}

async function decide(authorizer: Authorizer, user: UserInfo, spec: AccessReviewSpec): Promise<AccessReviewStatus> {
  const problems: string[] = [];
  const verdict = await authorizer.authorize({ user, action: parseAttributes(spec, problems) });
  if (verdict.error) problems.push(verdict.error);
  return {
    allowed: verdict.decision === "allow",
    denied: verdict.decision === "deny" || undefined,
    reason: reasonOf(verdict),
    evaluationError: problems.join("; ") || undefined,
  };
}

function* reviewCauses({ metadata, spec = {} }: AccessReview): Causes {
  yield* attributesCauses(spec);
  if (Object.keys(metadata).some((field) => field !== "namespace" && field !== "managedFields")) {
    yield invalidValue("metadata", undefined, "must be empty, since a review is not stored");
  }
}

function* subjectCauses({ user, groups }: AccessReviewSpec): Causes {
  if (!user && !groups?.length) yield invalidValue("spec.user", "", "give a user or at least one group");
}

/** The right to ask inside one namespace must not reveal anything outside it. */
function* localCauses(
  { namespace }: RequestContext,
  { resourceAttributes, nonResourceAttributes }: AccessReviewSpec,
): Causes {
  if (!namespace) return;
  if (nonResourceAttributes)
    yield invalidValue("spec.nonResourceAttributes", undefined, "a local review cannot ask about URLs");
  if (resourceAttributes && resourceAttributes.namespace !== namespace) {
    yield invalidValue(
      "spec.resourceAttributes.namespace",
      resourceAttributes.namespace ?? "",
      "must be the namespace of the URL",
    );
  }
}

interface SelectorKind {
  readonly field: "fieldSelector" | "labelSelector";
  parse(text: string): Requirement[];
  causes(requirement: Partial<Requirement>, field: string): Causes;
  isUsable(requirement: Requirement): boolean;
}

/** Parsing a longer one would hold up other decisions. */
const MAX_RAW_SELECTOR_LENGTH = 64 * 1024;
const SET_OPERATORS = ["In", "NotIn"];
const OPERATORS = [...SET_OPERATORS, "Exists", "DoesNotExist"];

const FIELDS: SelectorKind = {
  field: "fieldSelector",
  parse: parseFieldSelector,
  *causes({ key, operator = "", values = [] }, field): Causes {
    if (!key) yield required(`${field}.key`);
    if (!OPERATORS.includes(operator) || SET_OPERATORS.includes(operator) === values.length > 0) return;
    yield values.length > 0
      ? forbiddenField(`${field}.values`, `${operator} takes no values`)
      : required(`${field}.values`);
  },
  isUsable: ({ operator, values }) => SET_OPERATORS.includes(operator) && values?.length === 1,
};

const LABELS: SelectorKind = {
  field: "labelSelector",
  parse: parseLabelSelector,
  // An operator of a later Kubernetes is no fault: it is left out of the question.
  causes: (requirement, field) => validateLabelRequirement(requirement, field, { allowUnknownOperator: true }),
  isUsable: ({ operator }) => OPERATORS.includes(operator),
};

function* attributesCauses({ resourceAttributes, nonResourceAttributes }: AccessReviewSpec): Causes {
  const why = "give either resourceAttributes or nonResourceAttributes";
  if (resourceAttributes && nonResourceAttributes)
    yield invalidValue("spec.nonResourceAttributes", undefined, `${why}, not both`);
  if (!resourceAttributes && !nonResourceAttributes) yield invalidValue("spec.resourceAttributes", undefined, why);
  if (resourceAttributes?.fieldSelector) yield* selectorCauses(FIELDS, resourceAttributes.fieldSelector);
  if (resourceAttributes?.labelSelector) yield* selectorCauses(LABELS, resourceAttributes.labelSelector);
}

function* selectorCauses(kind: SelectorKind, { rawSelector, requirements = [] }: SelectorAttributes): Causes {
  const field = `spec.resourceAttributes.${kind.field}`;
  if (rawSelector && requirements.length > 0)
    yield invalidValue(`${field}.rawSelector`, rawSelector, "cannot stand beside requirements");
  if (!rawSelector && requirements.length === 0)
    yield required(`${field}.requirements`, "give requirements or a rawSelector");
  for (const [index, requirement] of requirements.entries())
    yield* kind.causes(requirement, `${field}.requirements[${index}]`);
}

/** A part of a selector that cannot be used is left out, which only widens the question, and noted in `problems`. */
function parseAttributes(
  { resourceAttributes, nonResourceAttributes }: AccessReviewSpec,
  problems: string[],
): Attributes {
  if (!resourceAttributes) return { verb: nonResourceAttributes?.verb ?? "", path: nonResourceAttributes?.path ?? "" };
  const {
    verb = "",
    group = "",
    version = "*",
    resource = "",
    subresource = "",
    namespace = "",
    name = "",
  } = resourceAttributes;
  const fieldSelector = usableRequirements(FIELDS, resourceAttributes.fieldSelector, problems);
  const labelSelector = usableRequirements(LABELS, resourceAttributes.labelSelector, problems);
  return { verb, group, version, resource, subresource, namespace, name, fieldSelector, labelSelector };
}

function usableRequirements(
  kind: SelectorKind,
  selector: SelectorAttributes | undefined,
  problems: string[],
): Requirement[] | undefined {
  if (!selector) return undefined;
  if ((selector.rawSelector?.length ?? 0) > MAX_RAW_SELECTOR_LENGTH) {
    problems.push(`the ${kind.field} was ignored: it has over ${MAX_RAW_SELECTOR_LENGTH} characters`);
    return undefined;
  }
  try {
    if (selector.rawSelector) return kind.parse(selector.rawSelector).filter(kind.isUsable);
  } catch (thrown) {
    problems.push(`the ${kind.field} was ignored: ${messageOf(thrown)}`);
    return undefined;
  }
  const given = (selector.requirements ?? []).map(({ key = "", operator = "", values }) => ({ key, operator, values }));
  const kept = given.filter(kind.isUsable);
  if (kept.length < given.length)
    problems.push(`some requirements of the ${kind.field} cannot be evaluated and were ignored`);
  return kept;
}

interface RulesReview extends KubeObject {
  spec?: { namespace?: string };
}

const MAX_WORDS_WITHOUT_PAUSE = 2000;

/** SelfSubjectRulesReview: what the caller holds in one namespace, as far as the authorizers can list it. */
export function selfRulesReviews(registry: Registry, authorizer: Required<Authorizer>): CreateHandler<RulesReview> {
  return {
    async create(ctx, sent) {
      const { apiVersion, kind, spec } = await admitUnstored(registry, ctx, sent);
      if (!spec?.namespace) throw badRequest("spec.namespace is required");
      const { namespace } = spec;
      const { rules, incomplete, problems } = await runPaced(ctx.caller, 0, () =>
        authorizer.rulesFor(ctx.caller.user, namespace),
      );
      // A long answer is encoded in a slice of its own.
      if (countWords(rules) > MAX_WORDS_WITHOUT_PAUSE) await nextSlice(ctx.caller.quotaKey);
      const status = {
        resourceRules: rules.filter((rule) => rule.resources?.length),
        nonResourceRules: rules.filter((rule) => rule.nonResourceURLs?.length),
        incomplete,
        evaluationError: problems.join("; ") || undefined,
      };
      return { apiVersion, kind, metadata: {}, spec: {}, status };
    },
  };
}

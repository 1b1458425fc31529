// The answer below the can-i form.
import type { VNode } from "preact";
import { type CanIAnswer, canI } from "../../src/analysis/can-i/can-i.ts";
import type { NearMiss } from "../../src/analysis/can-i/near-misses.ts";
import { isNamed, userInGroups } from "../../src/analysis/explorer/subject-facts.ts";
import type { AccessModel } from "../../src/analysis/shared/access-model.ts";
import { actionText } from "../../src/analysis/shared/question.ts";
import { parseSubject, type Subject, subjectText } from "../../src/analysis/shared/subjects.ts";
import { UsageError } from "../../src/base/usage-error.ts";
import type { PolicyRule } from "../../src/model/types/rbac.ts";
import { clusterIndexOf, useExplorer } from "../context.ts";
import { ObjectLink, Origin, PathEvidence, SubjectLink } from "../parts/index.ts";
import { Listing } from "../parts/listing.tsx";
import type { Query } from "../routes.ts";

type SubjectAnswer = CanIAnswer & { readonly subject: Subject; readonly groups: readonly string[] };

export function Answer({ query }: { query: Query }): VNode {
  const answer = ask(useExplorer().model, query);
  const isAnswered = typeof answer !== "string";
  return (
    <>
      <section class="card can-answer" aria-label="Answer">
        <div role="status">{isAnswered ? <Verdict answer={answer} /> : <p class="muted">{answer}</p>}</div>
        {isAnswered && answer.allowed && <PathEvidence path={answer.path} />}
        {isAnswered && !answer.allowed && <SmallestRule rule={answer.smallestRule} namespace={namespaceOf(answer)} />}
      </section>
      {isAnswered && !answer.allowed && (
        <div class="can-misses">
          <Listing
            title="Near misses"
            columns={["What differs", "The nearby grant"]}
            rows={answer.nearMisses}
            cells={missCells}
            empty="No grant differs from this request in only one respect."
          />
        </div>
      )}
    </>
  );
}

/** A string in place of an answer says why the form is not a question yet. */
function ask(model: AccessModel, query: Query): SubjectAnswer | string {
  const field = (name: string): string => query[name]?.trim() ?? "";
  if (!field("as") || !field("verb") || !field("target")) return "Give a subject, a verb and a resource or URL.";
  try {
    const subject = parseSubject(field("as"));
    const groups = field("groups")
      .split("\n")
      .map((group) => group.trim())
      .filter(Boolean);
    const question = {
      verb: field("verb"),
      target: field("target"),
      subresource: field("subresource"),
      namespace: field("namespace"),
    };
    return { ...canI(model, userInGroups(subject, groups), question), subject, groups };
  } catch (thrown) {
    if (thrown instanceof UsageError) return `No answer: ${thrown.message}.`;
    throw thrown;
  }
}

function Verdict({ answer }: { answer: SubjectAnswer }): VNode {
  const { allowed, subject, groups, action, notes } = answer;
  const cluster = clusterIndexOf(useExplorer());
  const lists = groups.filter((name) => name.includes(",") && !isNamed(cluster, { kind: "Group", name }));
  const warnings = [
    ...(isNamed(cluster, subject)
      ? []
      : [`nothing in the sources names ${subjectText(subject)}, so it has only what its groups have`]),
    ...lists.map((name) => `nothing names the group ${JSON.stringify(name)}; give several groups one on each line`),
    ...answer.warnings,
  ];
  const where = namespaceOf(answer) ? ` in namespace ${namespaceOf(answer)}` : " cluster-wide";
  return (
    <>
      <p class="can-verdict">
        <strong class={allowed ? "badge ok" : "badge"}>{allowed ? "Yes" : "No"}</strong>{" "}
        <SubjectLink subject={subject} /> {allowed ? "may" : "may not"} <bdi>{actionText(action)}</bdi>
        {action.path === undefined && where}
      </p>
      {warnings.map((text) => (
        <p key={text}>
          <span class="badge warn">Warning</span> {text}
        </p>
      ))}
      {notes.map((text) => (
        <p key={text}>
          <span class="badge">Note</span> {text}
        </p>
      ))}
    </>
  );
}

function namespaceOf({ action }: CanIAnswer): string {
  return action.path === undefined ? action.namespace : "";
}

function missCells({ message, path, binding }: NearMiss): (VNode | string | undefined)[] {
  const culprit = binding && (
    <>
      <ObjectLink name={binding} /> <Origin origin={binding.origin} />
    </>
  );
  return [message, path ? <PathEvidence path={path} /> : culprit];
}

/** A list written as JSON is also valid YAML, whatever it holds. */
function SmallestRule({ rule, namespace }: { rule: PolicyRule; namespace: string }): VNode {
  const lines = Object.entries(rule).map(([field, words]) => `${field}: ${JSON.stringify(words)}`);
  return (
    <>
      <p class="muted">
        The smallest rule that allows it, in{" "}
        {namespace ? `a Role bound in ${namespace}` : "a ClusterRole with a ClusterRoleBinding"}:
      </p>
      <pre>{`- ${lines.join("\n  ")}`}</pre>
    </>
  );
}

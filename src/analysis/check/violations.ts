// Turns a way that breaks a rule into a violation, with its key, its severity and its words.
import { ANONYMOUS, AUTHENTICATED, NODES_GROUP, SERVICE_ACCOUNTS_GROUP, UNAUTHENTICATED } from "../../model/users.ts";
import { assumptionsIn } from "../reach/ways.ts";
import { type Subject, subjectArgument, subjectText } from "../shared/subjects.ts";
import type { Rule, Severity, Violation, Way } from "./rules.ts";

/** The subjects that stand for everybody, with whom they stand for. */
export const EVERYBODY = new Map([
  [`Group ${UNAUTHENTICATED}`, "anybody, without logging in"],
  [`User ${ANONYMOUS}`, "anybody, without logging in"],
  [`Group ${AUTHENTICATED}`, "everybody who can log in"],
  [`Group ${SERVICE_ACCOUNTS_GROUP}`, "every ServiceAccount"],
]);

export function violationOf(rule: Rule, way: Way): Violation {
  const { name, goal, namespaces } = rule;
  return {
    key: `${name} ${subjectArgument(way.subject)}`,
    rule: name,
    goal,
    ...(namespaces && { namespaces }),
    severity: severityOf(way),
    message: `${describeSubject(way.subject)} ${goalText(rule, way)}`,
    ...way,
  };
}

function severityOf({ subject, steps }: Way): Severity {
  if (EVERYBODY.has(subjectText(subject))) return "critical";
  return assumptionsIn(steps) > 0 ? "medium" : "high";
}

export function describeSubject(subject: Subject): string {
  const text = subjectText(subject);
  const members = text === `Group ${NODES_GROUP}` ? "every node" : EVERYBODY.get(text);
  return members ? `${text} (${members})` : text;
}

function goalText({ goal, namespaces }: Rule, { steps }: Way): string {
  if (goal === "cluster-admin") return steps.length > 0 ? "can become cluster-admin" : "is cluster-admin";
  if (goal === "node") return "can take over a node";
  const place = namespaces ? ` in ${namespaces.join(" or ")}` : "";
  if (goal === "read-secrets") return `can read Secrets${place}`;
  const verbs = goal.verbs.includes("*") ? "use some verb on" : goal.verbs.join(" or ");
  const resources = goal.resources.flatMap((resource) =>
    goal.apiGroups.map((group) => resource.replace(/^[^/]*/, (name) => (group ? `${name}.${group}` : name))),
  );
  return `can ${verbs} ${resources.join(" or ")}${place}`;
}

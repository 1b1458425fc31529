// Checks for a binding's subjects that are not who they seem to be.
import { buildGrants } from "../../authz/rbac/grants.ts";
import type { BindingSubject, RoleBinding } from "../../model/types/rbac.ts";
import {
  ANONYMOUS,
  AUTHENTICATED,
  MASTERS,
  NODES_GROUP,
  parseServiceAccountUsername,
  SERVICE_ACCOUNTS_GROUP,
  UNAUTHENTICATED,
} from "../../model/users.ts";
import { nameOf } from "../shared/access-model.ts";
import { closestWord } from "../shared/spelling.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";
import { error, type Flaw, warning } from "./checks.ts";
import type { References } from "./references.ts";

const GROUPS = [AUTHENTICATED, UNAUTHENTICATED, MASTERS, NODES_GROUP, SERVICE_ACCOUNTS_GROUP, "system:bootstrappers"];

export function* subjectFlaws(binding: RoleBinding, references: References): Iterable<Flaw> {
  const bindingSubjects = buildGrants(nameOf(binding), binding).map(({ subject }) => subject);
  const bound = new Set(bindingSubjects.map((bindingSubject) => subjectText(subjectOf(bindingSubject))));
  for (const bindingSubject of bindingSubjects) {
    const subject = subjectOf(bindingSubject);
    const flaw =
      subject.kind === "ServiceAccount"
        ? serviceAccountFlaw(subject, bound, references)
        : (nameFlaw(subject) ?? namesakeFlaw(bindingSubject, references));
    if (flaw) yield flaw;
  }
}

/**
 * ServiceAccounts need not be declared. The only sign of a mistake is a declared one of the same name that the binding
 * leaves out.
 */
function serviceAccountFlaw(
  serviceAccount: Extract<Subject, { namespace: string }>,
  bound: ReadonlySet<string>,
  references: References,
): Flaw | undefined {
  if (serviceAccount.namespace.includes("*")) return wildcardFlaw(serviceAccount);
  if (serviceAccount.name === "default" || references.model.find(serviceAccount)) return undefined;
  const namesakes = references.serviceAccountsNamed(serviceAccount.name);
  const [other] = namesakes;
  if (!other || namesakes.some((each) => bound.has(subjectText({ ...each, kind: "ServiceAccount" })))) return undefined;
  const message = `${subjectText(serviceAccount)} is not in the sources, but there is one of that name in ${other.namespace}`;
  const fix = `write namespace: ${other.namespace} in the subject`;
  const placing = `pass --default-namespace ${serviceAccount.namespace} if the files are installed there, or else `;
  return warning("account-namespace", message, other.namespace === "default" ? placing + fix : fix);
}

function nameFlaw(subject: Subject): Flaw | undefined {
  if (subject.name.includes("*")) return wildcardFlaw(subject);
  const meant = meantBy(subject.name);
  if (!meant || subjectText(meant) === subjectText(subject)) return undefined;
  return error("subject-name", `Kubernetes gives nobody the ${quoted(subject)}`, `write ${asSubject(meant)}`);
}

/** Who Kubernetes knows under this name or one very like it, whatever kind it was given. */
function meantBy(name: string): Subject | undefined {
  const [system = "", second = "", ...rest] = name.split(/[:/]/);
  if (system.toLowerCase() !== "system") return undefined;
  if (closestWord(second, ["serviceaccounts", "serviceaccount"])) {
    const serviceAccount = parseServiceAccountUsername(["system:serviceaccount", ...rest].join(":"));
    if (serviceAccount) return { kind: "ServiceAccount", ...serviceAccount };
    return rest.length > 1 ? undefined : { kind: "Group", name: [SERVICE_ACCOUNTS_GROUP, ...rest].join(":") };
  }
  if (rest.length > 0) return second === "node" || name.startsWith("system:nodes:") ? nodeUser(rest) : undefined;
  const known = [...GROUPS, ANONYMOUS].map((each) => each.slice("system:".length));
  const closest = closestWord(second, known);
  const meant = `system:${closest}`;
  return closest === undefined ? undefined : { kind: meant === ANONYMOUS ? "User" : "Group", name: meant };
}

function nodeUser(parts: readonly string[]): Subject {
  return { kind: "User", name: ["system:node", ...parts].join(":") };
}

/**
 * A User may well share a name with a ServiceAccount. If it also gives that ServiceAccount's namespace, the
 * ServiceAccount was meant.
 */
function namesakeFlaw({ kind, name = "", namespace }: BindingSubject, references: References): Flaw | undefined {
  const [, written = namespace, short = name] = /^([^:/]+)[:/]([^:/]+)$/.exec(name) ?? [];
  const serviceAccount = { kind: "ServiceAccount", namespace: written ?? "", name: short } as const;
  if (kind !== "User" || !references.model.find(serviceAccount)) return undefined;
  const message = `the User ${JSON.stringify(name)} is not ${subjectText(serviceAccount)}`;
  return warning("subject-name", message, `write ${asSubject(serviceAccount)}`);
}

function wildcardFlaw(subject: Subject): Flaw {
  const message = `subjects have no patterns, so the ${quoted(subject)} matches only that very text`;
  return error("pattern", message, `list each subject, or bind a Group such as ${SERVICE_ACCOUNTS_GROUP}:NAMESPACE`);
}

function quoted(subject: Subject): string {
  return `${subject.kind} ${JSON.stringify(subjectText(subject).slice(subject.kind.length + 1))}`;
}

function asSubject(subject: Subject): string {
  const namespace = subject.kind === "ServiceAccount" ? `, namespace: ${subject.namespace}` : "";
  return `{kind: ${subject.kind}${namespace}, name: ${JSON.stringify(subject.name)}}`;
}

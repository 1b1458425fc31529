// Subjects that are not who they seem to be.
import { grantsOf } from "../../authz/rbac/grants.ts";
import type { BindingSubject, RoleBinding } from "../../model/types/rbac.ts";
import {
  ANONYMOUS,
  AUTHENTICATED,
  MASTERS,
  NODES_GROUP,
  parseServiceAccountUsername,
  UNAUTHENTICATED,
} from "../../model/users.ts";
import { nameOf } from "../shared/access-model.ts";
import { closestWord } from "../shared/spelling.ts";
import { type Subject, subjectOf, subjectText } from "../shared/subjects.ts";
import { error, type Flaw, warning } from "./checks.ts";
import type { References } from "./references.ts";

const ACCOUNTS = "system:serviceaccounts";
const GROUPS = [AUTHENTICATED, UNAUTHENTICATED, MASTERS, NODES_GROUP, ACCOUNTS, "system:bootstrappers"];

export function* subjectFlaws(binding: RoleBinding, references: References): Iterable<Flaw> {
  const subjects = grantsOf(nameOf(binding), binding).map(({ subject }) => subject);
  const bound = new Set(subjects.map((subject) => subjectText(subjectOf(subject))));
  for (const subject of subjects) {
    const holder = subjectOf(subject);
    const flaw =
      holder.kind === "ServiceAccount"
        ? accountFlaw(holder, bound, references)
        : (nameFlaw(holder) ?? namesakeFlaw(subject, references));
    if (flaw) yield flaw;
  }
}

/** Accounts need not be declared, so only a declared namesake that the binding leaves out is a sign of a mistake. */
function accountFlaw(
  account: Extract<Subject, { namespace: string }>,
  bound: ReadonlySet<string>,
  references: References,
): Flaw | undefined {
  if (account.namespace.includes("*")) return wildcard(account);
  if (account.name === "default" || references.model.find(account)) return undefined;
  const namesakes = references.accountsNamed(account.name);
  const [other] = namesakes;
  if (!other || namesakes.some((each) => bound.has(subjectText({ ...each, kind: "ServiceAccount" })))) return undefined;
  const message = `${subjectText(account)} is not in the sources, but there is one of that name in ${other.namespace}`;
  const fix = `write namespace: ${other.namespace} in the subject`;
  const placing = `pass --default-namespace ${account.namespace} if the files are installed there, or else `;
  return warning("account-namespace", message, other.namespace === "default" ? placing + fix : fix);
}

function nameFlaw(holder: Subject): Flaw | undefined {
  if (holder.name.includes("*")) return wildcard(holder);
  const meant = meantBy(holder.name);
  if (!meant || subjectText(meant) === subjectText(holder)) return undefined;
  return error("subject-name", `Kubernetes gives nobody the ${quoted(holder)}`, `write ${asSubject(meant)}`);
}

/** Who Kubernetes knows under this name or one very like it, whatever kind it was given. */
function meantBy(name: string): Subject | undefined {
  const [system = "", second = "", ...rest] = name.split(/[:/]/);
  if (system.toLowerCase() !== "system") return undefined;
  if (closestWord(second, ["serviceaccounts", "serviceaccount"])) {
    const account = parseServiceAccountUsername(["system:serviceaccount", ...rest].join(":"));
    if (account) return { kind: "ServiceAccount", ...account };
    return rest.length > 1 ? undefined : { kind: "Group", name: [ACCOUNTS, ...rest].join(":") };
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

/** A User may well share a name with an account. One that also gives the account's namespace was meant as it. */
function namesakeFlaw({ kind, name = "", namespace }: BindingSubject, references: References): Flaw | undefined {
  const [, written = namespace, short = name] = /^([^:/]+)[:/]([^:/]+)$/.exec(name) ?? [];
  const account = { kind: "ServiceAccount", namespace: written ?? "", name: short } as const;
  if (kind !== "User" || !references.model.find(account)) return undefined;
  const message = `the User ${JSON.stringify(name)} is not ${subjectText(account)}`;
  return warning("subject-name", message, `write ${asSubject(account)}`);
}

function wildcard(holder: Subject): Flaw {
  const message = `subjects have no patterns, so the ${quoted(holder)} matches only that very text`;
  return error("pattern", message, `list each subject, or bind a Group such as ${ACCOUNTS}:NAMESPACE`);
}

function quoted(holder: Subject): string {
  return `${holder.kind} ${JSON.stringify(subjectText(holder).slice(holder.kind.length + 1))}`;
}

function asSubject(holder: Subject): string {
  const namespace = holder.kind === "ServiceAccount" ? `, namespace: ${holder.namespace}` : "";
  return `{kind: ${holder.kind}${namespace}, name: ${JSON.stringify(holder.name)}}`;
}

import { UsageError } from "../../base/usage-error.ts";
import { NODES_GROUP, nodeNameOf, parseServiceAccountUsername, serviceAccountUsername } from "../../model/users.ts";
import type { Subject } from "../shared/subjects.ts";

const SUBJECT_FORMS = "node/NAME, sa/NAMESPACE/NAME, user/NAME, group/NAME or a full user name";

/** Parses a subject as the command line names it, such as `sa/shop/web`. Throws a UsageError for any other text. */
export function parseSubject(text: string): Subject {
  const [, kind = "user", name = text] = /^(node|sa|serviceaccount|user|group)s?\/(.*)$/is.exec(text) ?? [];
  const subject = name === "" ? undefined : parseKindAndName(kind.toLowerCase(), name);
  // A misspelt kind must not pass for a user who reaches nothing.
  if (subject && (name !== text || !/^[a-z-]*\//i.test(text))) return subject;
  throw new UsageError(`${JSON.stringify(text)} is not a subject: give ${SUBJECT_FORMS}`);
}

function parseKindAndName(kind: string, name: string): Subject | undefined {
  if (kind === "group") return { kind: "Group", name };
  if (kind === "node") return name.includes("/") ? undefined : { kind: "Node", name };
  if (kind === "user") return parseUsername(name);
  const [, namespace = "", serviceAccount = ""] = /^([^/:]*)[/:](.*)$/s.exec(name) ?? [];
  return parseUsername(serviceAccountUsername(namespace, serviceAccount));
}

function parseUsername(username: string): Subject | undefined {
  const node = nodeNameOf({ username, groups: [NODES_GROUP] });
  if (node !== undefined) return node ? { kind: "Node", name: node } : undefined;
  if (!username.startsWith("system:serviceaccount:")) return { kind: "User", name: username };
  const serviceAccount = parseServiceAccountUsername(username);
  return serviceAccount && { kind: "ServiceAccount", ...serviceAccount };
}

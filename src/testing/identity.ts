// Turns the `Identity` that a test names into a user.
import { isJsonObject } from "../base/json.ts";
import { UsageError } from "../base/usage-error.ts";
import {
  NODES_GROUP,
  nodeUsername,
  parseServiceAccountUsername,
  serviceAccountUsername,
  type UserInfo,
} from "../model/users.ts";
import type { Identity } from "./types.ts";

const FORMS = 'an identity is { serviceAccount: "NAMESPACE/NAME" }, { user: "NAME", groups } or { node: "NAME" }';

/** With the groups that a certificate has to name. Callers in plain JavaScript may pass anything. */
export function parseIdentity(identity: Identity): UserInfo {
  const given: unknown = identity;
  const { serviceAccount, user, node, groups = [], ...rest } = isJsonObject(given) ? given : {};
  const [name, ...more] = [serviceAccount, user, node].filter((each) => each !== undefined);
  if (!isName(name) || more.length + Object.keys(rest).length > 0) throw new UsageError(FORMS);
  if (!Array.isArray(groups) || !groups.every(isName) || (groups.length > 0 && !user)) throw new UsageError(FORMS);
  if (node) return { username: nodeUsername(name), groups: [NODES_GROUP] };
  return { username: user ? name : toServiceAccountUsername(name), groups };
}

function toServiceAccountUsername(text: string): string {
  const [namespace = "", name = "", ...rest] = text.split("/");
  const username = serviceAccountUsername(namespace, name);
  if (rest.length === 0 && parseServiceAccountUsername(username)) return username;
  throw new UsageError(`${JSON.stringify(text)} is not a service account: write NAMESPACE/NAME`);
}

function isName(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

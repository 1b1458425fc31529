// The different requests that were allowed, of all users, according to audit logs of any size.
import { UsageError } from "../../base/usage-error.ts";
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import { problemAt } from "../manifests/document.ts";
import { STANDARD_INPUT } from "../manifests/files.ts";
import { type AuditEvent, extractEvents, impersonationAttributes, parseEventAttributes, wasRefused } from "./events.ts";
import { FORMAT_ADVICE, visitRecords } from "./records.ts";
import { streamLogText } from "./text.ts";

const MAX_DISTINCT_REQUESTS = 500_000;

/** Of the requests that differ only in an object's name, one is kept, unless the name is among `distinctNames`. */
export async function readAllowedRequests(
  paths: readonly string[],
  distinctNames: ReadonlySet<string>,
): Promise<AccessRequest[]> {
  const requests = new Map<string, AccessRequest>();
  const keep = ({ username = "", groups }: AuditEvent["user"], actions: readonly Attributes[]): void => {
    const user = { username, groups: groups ?? [] };
    for (const action of actions) {
      const isAnyName = action.path === undefined && !distinctNames.has(action.name);
      const key = JSON.stringify([user, isAnyName ? { ...action, name: action.name !== "" } : action]);
      if (!requests.has(key)) requests.set(key, { user, action });
    }
    if (requests.size > MAX_DISTINCT_REQUESTS)
      throw new UsageError(`the log has more than ${MAX_DISTINCT_REQUESTS} different requests; give a shorter one`);
  };
  for (const path of paths) {
    const file = path === "-" ? STANDARD_INPUT : path;
    await visitRecords(streamLogText(path, file), file, (text, line) => {
      const refuse = (problem: string): never => {
        throw problemAt(file, line, problem);
      };
      for (const event of extractEvents(text, refuse)) {
        // This stage has neither the decision nor the impersonated user.
        if (event.stage === "RequestReceived") continue;
        const { user, impersonatedUser } = event;
        if (impersonatedUser) keep(user, impersonationAttributes(impersonatedUser));
        if (!wasRefused(event)) keep(impersonatedUser?.username ? impersonatedUser : user, parseEventAttributes(event));
      }
    });
  }
  if (requests.size > 0) return [...requests.values()];
  throw new UsageError(`there is no allowed request with an outcome in ${paths.join(" or ")}; ${FORMAT_ADVICE}`);
}

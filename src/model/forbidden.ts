import type { AccessRequest } from "./attributes.ts";
import { resourceId } from "./objects.ts";
import { forbidden, StatusError } from "./status.ts";

/** The 403 of a request that no authorizer allowed, in the form that clients match on. It names no policy. */
export function notAuthorized({ user, action }: AccessRequest, reason?: string): StatusError {
  const who = `User ${JSON.stringify(user.username)} cannot ${action.verb}`;
  const why = reason ? `: ${reason}` : "";
  if (action.path !== undefined) {
    return new StatusError(403, "Forbidden", `forbidden: ${who} path ${JSON.stringify(action.path)}${why}`, {});
  }
  const { group, resource, subresource, namespace, name } = action;
  const what = JSON.stringify(subresource ? `${resource}/${subresource}` : resource);
  const where = namespace ? `in the namespace ${JSON.stringify(namespace)}` : "at the cluster scope";
  return forbidden(
    resourceId(group, resource),
    name,
    `${who} resource ${what} in API group ${JSON.stringify(group)} ${where}${why}`,
  );
}

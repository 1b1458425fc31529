// The writes that a start needs, which neither webhooks nor policies see until the server runs.
import { RBAC_GROUP } from "../model/types/rbac.ts";
import { SERVER_USERNAME, serviceAccountUsername } from "../model/users.ts";
import type { AdmissionRequest } from "./plugin.ts";

/** The server writes its namespaces, default roles and `serve -f` files, whose pods need a default account. */
const START_UP_WRITERS = [SERVER_USERNAME, serviceAccountUsername("kube-system", "service-account-controller")];

/** The start deletes nothing but a default binding that names the wrong role. */
export function isNeededToStart({ user, operation, address }: AdmissionRequest): boolean {
  return START_UP_WRITERS.includes(user.username) && (operation !== "DELETE" || address.group === RBAC_GROUP);
}

// Stores the expiries that the server has seen, and removes a Revocation once none of its credentials can be used.
import type { RevocationIndex } from "../authn/revocation-index.ts";
import { HOUR } from "../base/clock.ts";
import { expiryTimestamp, REVOCATIONS, type Revocation, removalTime } from "../model/types/kubevouch.ts";
import type { ControllerContext } from "./controllers.ts";

export function revocationExpiry(context: ControllerContext, revocations: RevocationIndex): void {
  storeWitnessedExpiries(context, revocations);
  const { store, client, clock, log } = context;
  const names = context.queue(async (name) => {
    const revocation = store.get(REVOCATIONS, "", name);
    if (!revocation || revocation.metadata.deletionTimestamp || hasStaleStatus(revocation, revocations)) return;
    const due = removalTime(revocation);
    if (due === undefined) return;
    // Timers stand still while a machine sleeps, and the clock does not.
    if (clock.now() < due) return names.addAfter(Math.min(due - clock.now(), HOUR), name);
    const { resourceVersion } = revocation.metadata;
    await client.delete(REVOCATIONS, revocation, { preconditions: { resourceVersion } });
    log.info("removed a revocation whose credentials have expired", { name });
  });
  store.follow(REVOCATIONS, ({ name, after }) => {
    if (after) names.add(name);
    else names.forget(name);
  });
}

/** Only the replica to which a credential was shown knows its expiry. */
function storeWitnessedExpiries({ store, anyReplica }: ControllerContext, revocations: RevocationIndex): void {
  const names = anyReplica.queue(async (name) => {
    const revocation = store.get(REVOCATIONS, "", name);
    if (!revocation || revocation.metadata.deletionTimestamp) return;
    // Any write brings the status up to date.
    if (hasStaleStatus(revocation, revocations)) await anyReplica.client.update(REVOCATIONS, revocation);
  });
  store.follow(REVOCATIONS, ({ name, after }) => {
    if (after) names.add(name);
  });
  revocations.onExpiryRecorded((name) => names.add(name));
}

function hasStaleStatus({ spec, status }: Revocation, revocations: RevocationIndex): boolean {
  return (spec.credentialIDs ?? []).some((id) => {
    const seen = revocations.recordedExpiry(id);
    const stored = status?.confirmed?.find(({ credentialID }) => credentialID === id)?.expirationTimestamp ?? "";
    return seen !== undefined && stored < expiryTimestamp(seen);
  });
}

// What the stand-in for kube-apiserver does under `kubevouch run`: it applies the run's manifests, and records for its report.
import { admissionChain } from "../../../admission/chain.ts";
import type { AdmissionPlugin } from "../../../admission/plugin.ts";
import { RBAC_GROUP } from "../../../model/types/rbac.ts";
import { MASTERS } from "../../../model/users.ts";
import type { Decision, TestHooks } from "../../../server/api/test-hooks.ts";
import { applyManifests } from "../../../server/setup/apply-manifests.ts";
import type { Engine } from "../../../server/setup/engine.ts";
import type { Environment } from "../../../server/setup/start.ts";
import { currentAccessModel } from "../../../testing/access-model.ts";
import { Activity } from "../../../testing/activity.ts";
import { Relaxation } from "../../../testing/learn.ts";
import { observingHooks } from "../../../testing/observe.ts";
import { Refusals } from "../../../testing/refusals.ts";
import { webhookRouter } from "../../../testing/webhook-routes.ts";
import type { JoinedRun } from "./run-folder.ts";
import { TakeOver } from "./take-over.ts";

/** These name services of a real cluster. A suite installs the webhooks that it serves itself. */
const LEFT_TO_THE_SUITE = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

export function environmentUnder(run: JoinedRun): Pick<Environment, "seed" | "testHooks"> {
  const { username, record } = run;
  let engine: Engine | undefined;
  const refusals = new Refusals(
    () => currentAccessModel((engine as Engine).registry),
    (refusal) => record({ refusal }),
  );
  const activity = new Activity((user, need) => user === username && record(need));
  const relaxation = new Relaxation(username, (reviewed) => record({ reviewed }));
  const observing = observingHooks(() => engine, refusals, activity);
  const grants: AdmissionPlugin = {
    validate({ kind, resource, object, user, dryRun }) {
      if (engine && kind.group === RBAC_GROUP && object && !dryRun && user.username !== username)
        record({ grant: { resource, object, origin: { from: "cluster" } } });
    },
  };
  const takeOver = new TakeOver();
  const warnIfUnchecked = uncheckedWarner(run);
  const testHooks: TestHooks = {
    wrapAuthorizer: run.learns ? (inner) => relaxation.wrap(inner) : undefined,
    wrapAdmission: (chain) => observing.wrapAdmission(admissionChain([chain, grants])),
    wrapApp: (app) => takeOver.wrap(app),
    routeWebhook: webhookRouter(run.webhooks && {}, ""),
    onFailure(failure) {
      takeOver.noteFailure(failure);
      // What the administrator is refused, such as an object that a webhook must reject, is the suite's own business.
      if (failure.user?.username === username || !failure.user?.groups.includes(MASTERS)) observing.onFailure(failure);
    },
    onDecision(decision) {
      warnIfUnchecked(decision);
      observing.onDecision(decision);
    },
  };
  const manifests = run.manifests.filter(({ object }) => !LEFT_TO_THE_SUITE.includes(object.kind ?? ""));
  const seed = async (started: Engine): Promise<void> => {
    await applyManifests(started, manifests);
    takeOver.offer(manifests, started.registry.catalog);
    engine = started;
    record({ started: true });
  };
  return { seed, testHooks };
}

/** "Nothing was refused" says nothing of the roles if the suite lets the identity past them. */
function uncheckedWarner({ username, learns, record }: JoinedRun): (decision: Decision) => void {
  let isDone = learns;
  return ({ user, verdict }) => {
    if (isDone || user.username !== username || verdict.decision !== "allow") return;
    const { by } = verdict.because;
    if (by !== "masters" && by !== "always-allow") return;
    isDone = true;
    const how = by === "masters" ? `puts it in ${MASTERS}` : "runs its server with AlwaysAllow";
    record({ warning: `the roles of ${username} were not put to the test, since the suite ${how}` });
  };
}

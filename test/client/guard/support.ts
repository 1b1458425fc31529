import { buildGuard } from "../../../src/client/guard/guard.ts";
import { isolate, kubeconfigOf, mockServer, saved } from "../../outbound/support.ts";
import { ManualClock } from "../../support/manual-clock.ts";

export const USER = { username: "web", uid: "1", groups: ["shop"], extra: { scopes: ["read"] } };
export const ACCEPTED = { authenticated: true, user: USER, audiences: ["reports"] };
export const READ = { verb: "get", resource: "reports" };

/** A guard before a mock that answers with `tokenStatus` and `accessStatus`, unless `intercept(call)` does. */
export async function mockedGuard(options = {}) {
  isolate();
  const clock = new ManualClock(1_800_000_000_000);
  const world = { clock, errors: [], tokenStatus: ACCEPTED, accessStatus: { allowed: true }, intercept: () => {} };
  const mock = await mockServer(async (call) => {
    const answer = await world.intercept(call);
    const status = call.body.kind === "TokenReview" ? world.tokenStatus : world.accessStatus;
    return answer ?? [201, { ...call.body, status }];
  });
  const kubeconfig = saved(kubeconfigOf(mock, { tokenFile: "token" }), { token: "own" });
  const onError = (error) => world.errors.push(error);
  const guard = await buildGuard({ kubeconfig, audiences: ["reports"], onError, ...options }, clock);
  const statusOf = (token = "caller", access = READ) =>
    guard.check(`Bearer ${token}`, access).then(
      () => 200,
      ({ status }) => status,
    );
  return Object.assign(world, { guard, kubeconfig, calls: mock.calls, statusOf });
}

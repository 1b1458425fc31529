import { timestamp } from "../../src/base/clock.ts";
import { buildClient } from "../../src/client/service-account-client.ts";
import { isolate, kubeconfigOf, mockServer, refusal, saved } from "../outbound/support.ts";
import { ManualClock } from "../support/manual-clock.ts";

export const jwt = (claims) => `eyJhbGciOiJub25lIn0.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.c2ln`;
export const discovery = (...names) => [200, { resources: names.map((name) => ({ name })) }];

/** A cluster whose clock is `skew` ahead of the client's. `intercept(call)` may answer in its place. */
export async function fakeCluster({ skew = 0, seconds = 3600, clock = new ManualClock(1_800_000_000_000) } = {}) {
  isolate();
  const cluster = { clock, issued: [], intercept: () => undefined };
  const issue = () => {
    const iat = Math.floor((clock.now() + skew) / 1000);
    const token = jwt({ iat, jti: cluster.issued.length });
    cluster.issued.push(token);
    return [201, { status: { token, expirationTimestamp: timestamp((iat + seconds) * 1000) } }];
  };
  const mock = await mockServer(async (call) => {
    const answer = await cluster.intercept(call);
    if (answer) return answer;
    if (call.url === "/api/v1") return discovery("serviceaccounts", "serviceaccounts/token");
    return call.url.endsWith("/token") ? issue() : refusal(404, "NotFound");
  });
  const kubeconfig = saved(kubeconfigOf(mock, { token: "parent" }));
  const build = (options = {}) => buildClient({ name: "web", kubeconfig, ...options }, clock);
  return Object.assign(cluster, mock, { kubeconfig, build });
}

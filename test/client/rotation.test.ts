import { inspect } from "node:util";
import { expect, test, vi } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { RotatingToken } from "../../src/client/rotating-token.ts";
import { refusal } from "../outbound/support.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { fakeCluster } from "./support.ts";

test.each([0, 3 * HOUR, -3 * HOUR])(
  "renews once, near four fifths of the granted time, with a skew of %i ms",
  async (skew) => {
    const { build, clock, issued } = await fakeCluster({ skew, seconds: 1000 });
    const client = await build({ expirationSeconds: 7200 });
    clock.advance(780 * SECOND);
    expect(await client.token()).toBe(issued[0]);
    clock.advance(20 * SECOND);
    const tokens = await Promise.all(Array.from({ length: 50 }, client.token));
    expect([new Set(tokens), issued.length]).toEqual([new Set([issued[1]]), 2]);
  },
);

test("for a week, clients always hold a token with time left, and do not renew in step", async () => {
  const [clock, renewals] = [new ManualClock(0), []];
  const obtain = async () => {
    renewals.push(clock.now());
    return { token: `${clock.now() + HOUR}`, lifetime: HOUR };
  };
  const sources = [new RotatingToken(obtain, clock), new RotatingToken(obtain, clock)];
  let leastLeft = HOUR;
  for (; clock.now() < 7 * DAY; clock.advance(15 * SECOND))
    for (const source of sources) leastLeft = Math.min(leastLeft, Number(await source.get()) - clock.now());
  expect(leastLeft).toBeGreaterThanOrEqual(12 * MINUTE);
  expect(renewals.length).toBeLessThan(2 * 216);
  expect(new Set(renewals).size).toBeGreaterThan(216);
});

test("uses a valid token through an outage with back-off, never an expired one, and recovers", async () => {
  const cluster = await fakeCluster();
  const { clock, issued, calls } = cluster;
  const client = await cluster.build();
  cluster.intercept = () => refusal(503);
  clock.advance(50 * MINUTE);
  calls.length = 0;
  for (let second = 0; second < 590; second++, clock.advance(SECOND)) expect(await client.token()).toBe(issued[0]);
  expect(calls.length).toBeGreaterThan(15);
  expect(calls.length).toBeLessThan(50);
  clock.advance(10 * SECOND);
  await expect(client.token()).rejects.toMatchObject({ name: "KubevouchError", code: "unavailable" });
  cluster.intercept = () => undefined;
  clock.advance(30 * SECOND);
  expect(await client.token()).toBe(issued[1]);
});

test("waits as long as the server asks", async () => {
  const cluster = await fakeCluster();
  const client = await cluster.build();
  cluster.intercept = () => refusal(429, "TooManyRequests", { details: { retryAfterSeconds: 20 } });
  cluster.clock.advance(50 * MINUTE);
  await client.token();
  cluster.intercept = () => undefined;
  cluster.clock.advance(19 * SECOND);
  expect(await client.token()).toBe(cluster.issued[0]);
  cluster.clock.advance(SECOND);
  expect(await client.token()).toBe(cluster.issued[1]);
});

test("a server that hangs holds a caller with a valid token for one second", async () => {
  const cluster = await fakeCluster();
  const client = await cluster.build();
  cluster.intercept = vi.fn(() => new Promise(() => {}));
  cluster.clock.advance(50 * MINUTE);
  const waiting = client.token();
  await vi.waitFor(() => expect(cluster.intercept).toHaveBeenCalled());
  cluster.clock.advance(SECOND);
  expect([await waiting, await client.token()]).toEqual([cluster.issued[0], cluster.issued[0]]);
});

test("a refused token is not used again even in an outage, and a late refusal spares its successor", async () => {
  const cluster = await fakeCluster();
  const { issued } = cluster;
  const client = await cluster.build();
  client.invalidate(issued[0]);
  expect(await client.token()).toBe(issued[1]);
  client.invalidate(issued[0]);
  expect(await client.token()).toBe(issued[1]);
  cluster.intercept = () => refusal(503);
  client.invalidate(issued[1]);
  await expect(client.token()).rejects.toMatchObject({ code: "unavailable" });
});

test("neither an error nor a printed client shows a token", async () => {
  const cluster = await fakeCluster();
  const client = await cluster.build();
  const [token] = cluster.issued;
  cluster.intercept = ({ headers }) => refusal(401, "Unauthorized", { message: `${headers.authorization} ${token}` });
  const config = await client.kubeConfig();
  expect(inspect([client, config], { depth: 9 }) + config.exportConfig()).not.toContain(token);
  client.invalidate(token);
  const error = await client.token().catch((thrown) => thrown);
  expect(error.code).toBe("unauthenticated");
  expect(inspect(error)).not.toMatch(/eyJ|parent/);
});

import { expect, test } from "vitest";
import { StatusError } from "../../src/model/status.ts";
import { ExchangeError } from "../../src/outbound/endpoint.ts";
import { withRetries } from "../../src/outbound/retry.ts";

async function pausesAfter(error) {
  const pauses = [];
  const clock = { after: (milliseconds, task) => pauses.push(milliseconds) && task() };
  await expect(withRetries(clock, () => Promise.reject(error))).rejects.toBe(error);
  return pauses;
}

test.each([
  new StatusError(500, undefined, "500"),
  new StatusError(504, undefined, "504"),
  new StatusError(429, undefined, "429"),
  new StatusError(503, undefined, "503 with Retry-After", { retryAfterSeconds: 1 }),
  new ExchangeError("a reset", { cause: { code: "ECONNRESET" } }),
])("$message is tried five times, with growing pauses", async (error) => {
  const stretches = (await pausesAfter(error)).map((pause, n) => pause / (500 * 1.5 ** n));
  expect(stretches.map((stretch) => stretch >= 1 && stretch <= 1.2)).toEqual([true, true, true, true]);
});

test.each([
  new StatusError(503, undefined, "503"),
  new StatusError(403, undefined, "403"),
  new ExchangeError("a timeout"),
  new ExchangeError("a refused connection", { cause: { code: "ECONNREFUSED" } }),
])("$message is tried once", async (error) => {
  expect(await pausesAfter(error)).toEqual([]);
});

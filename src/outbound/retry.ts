// When a failed request to another server is tried again.
// Upstream: k8s.io/apiserver/pkg/util/webhook/webhook.go.
import { type Backoff, backoffDelay, sleep } from "../base/async.ts";
import { type Clock, SECOND } from "../base/clock.ts";
import { StatusError } from "../model/status.ts";
import { ExchangeError } from "./endpoint.ts";

/** These are the values with which kube-apiserver calls its authentication and authorization webhooks. */
const WEBHOOK_BACKOFF: Backoff = { initialMs: 500, factor: 1.5, jitter: 0.2 };
const MAX_WEBHOOK_ATTEMPTS = 5;
const TRANSIENT_CODES = [429, 500, 504];

/** client-go retries a request as often, and pauses for a second each time. */
const MAX_READ_RETRIES = 10;
const READ_BACKOFF: Backoff = { initialMs: 100, maxMs: SECOND };

const MAX_RETRY_DELAY_MS = 30 * SECOND;

/** Retries a webhook call after a transient failure. A timeout is not retried: the caller has waited long enough. */
export async function withRetries<T>(clock: Clock, attempt: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (thrown) {
      if (failures + 1 === MAX_WEBHOOK_ATTEMPTS || !isTransient(thrown)) throw thrown;
    }
    await sleep(clock, backoffDelay(WEBHOOK_BACKOFF, failures));
  }
}

/** Retries a request that changes nothing, if the server is overloaded or the connection drops. */
export async function withReadRetries<T>(clock: Clock, attempt: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (thrown) {
      if (failures === MAX_READ_RETRIES || !(isOverloaded(thrown) || isDropped(thrown))) throw thrown;
      const asked = Math.min(retryAfterSeconds(thrown) * SECOND, MAX_RETRY_DELAY_MS);
      // A clock's timer does not keep the process alive, and a command has nothing else that would.
      const keepAlive = setInterval(() => {}, MAX_RETRY_DELAY_MS);
      await sleep(clock, Math.max(asked, backoffDelay(READ_BACKOFF, failures)));
      clearInterval(keepAlive);
    }
  }
}

/** The milliseconds between the attempts of work that never gives up. It honours Retry-After, up to the same cap. */
export function retryDelay(earlierFailures: number, thrown: unknown, initialMs = SECOND / 4): number {
  const delay = backoffDelay({ initialMs, maxMs: MAX_RETRY_DELAY_MS, jitter: -0.5 }, earlierFailures);
  return Math.max(delay, Math.min(retryAfterSeconds(thrown) * SECOND, MAX_RETRY_DELAY_MS));
}

/** The server's Retry-After, or 0 if it gave none. */
export function retryAfterSeconds(thrown: unknown): number {
  return (thrown instanceof StatusError && Number(thrown.details?.retryAfterSeconds)) || 0;
}

function isTransient(thrown: unknown): boolean {
  if (thrown instanceof StatusError) return TRANSIENT_CODES.includes(thrown.code) || retryAfterSeconds(thrown) > 0;
  return isDropped(thrown);
}

function isOverloaded(thrown: unknown): boolean {
  return (
    thrown instanceof StatusError && (thrown.code === 429 || (thrown.code >= 500 && retryAfterSeconds(thrown) > 0))
  );
}

function isDropped(thrown: unknown): boolean {
  const cause = thrown instanceof ExchangeError ? (thrown.cause as NodeJS.ErrnoException | undefined) : undefined;
  return cause?.code === "ECONNRESET" || cause?.code === "EPIPE";
}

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
  return thrown instanceof ExchangeError && (thrown.cause as NodeJS.ErrnoException | undefined)?.code === "ECONNRESET";
}

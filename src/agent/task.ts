// What every part of the agent works with, and how it waits.

import { sleep } from "../base/async.ts";
import { type Clock, MINUTE } from "../base/clock.ts";
import type { Log, LogFields } from "../base/log.ts";
import { messageOf, UsageError } from "../base/usage-error.ts";
import type { Endpoint } from "../outbound/endpoint.ts";
import { requestJson } from "../outbound/request.ts";
import { retryDelay } from "../outbound/retry.ts";
import { withoutJwts } from "../tokens/jwt.ts";

export interface Task {
  readonly clock: Clock;
  readonly log: Log;
  /** Ends the work. Nothing is written after it has aborted. */
  readonly signal: AbortSignal;
}

export interface ServerTask extends Task {
  readonly endpoint: Endpoint;
  /** The node joined in this run, perhaps because it was revoked, and with it the tokens that it has on disk. */
  readonly hasJustJoined?: boolean;
}

export function post(endpoint: Endpoint, path: string, body: object): Promise<unknown> {
  return requestJson(endpoint, { method: "POST", path, body });
}

export function warn(log: Log, message: string, thrown: unknown, fields?: LogFields): void {
  log.warn(message, { ...fields, error: withoutJwts(messageOf(thrown)) });
}

/** Retries until the attempt succeeds. Resolves to undefined once the task has ended. Only a UsageError is thrown. */
export async function retryForever<T>(task: Task, warning: string, attempt: () => Promise<T>): Promise<T | undefined> {
  const { clock, log, signal } = task;
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      const result = await attempt();
      if (!signal.aborted) return result;
    } catch (thrown) {
      if (signal.aborted) break;
      if (thrown instanceof UsageError) throw thrown;
      warn(log, warning, thrown);
      await sleep(clock, retryDelay(failures, thrown), signal);
    }
  }
  return undefined;
}

/** It looks at the time each minute, because timers stand still while a machine sleeps. */
export async function waitUntil({ clock, signal }: Task, time: number): Promise<void> {
  while (!signal.aborted && clock.now() < time) await sleep(clock, Math.min(time - clock.now(), MINUTE), signal);
}

export function withFields(log: Log, common: LogFields): Log {
  const at = (level: keyof Log): Log["info"] => {
    return (message, fields) => log[level](message, { ...common, ...fields });
  };
  return { info: at("info"), warn: at("warn"), error: at("error") };
}

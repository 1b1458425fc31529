// The requests that were refused, each with what refused it.
import type { AdmissionPlugin, AdmissionRequest } from "../admission/plugin.ts";
import { type NearMiss, nearMisses } from "../analysis/can-i/near-misses.ts";
import type { AccessModel } from "../analysis/shared/access-model.ts";
import { objectText, ruleText } from "../analysis/shared/rule-text.ts";
import { permissionFor } from "../analysis/shared/scoped-rules.ts";
import type { Awaitable } from "../base/async.ts";
import type { AccessRequest, Attributes } from "../model/attributes.ts";
import { RBAC_GROUP } from "../model/types/rbac.ts";
import type { Failure } from "../server/api/test-hooks.ts";
import type { RefusedRequest } from "./types.ts";

const MAX_NEAR_MISSES = 4;

export class Refusals {
  readonly #model: () => AccessModel;
  readonly #byKey = new Map<string, RefusedRequest>();
  /** A webhook or policy refuses with any code that it likes, so such an error is recognized by where it was thrown. */
  readonly #fromAdmission = new WeakSet<object>();
  readonly #onEach: ((refusal: RefusedRequest) => void) | undefined;

  /** `onEach` hears of every refusal, with a count of 1. */
  constructor(model: () => AccessModel, onEach?: (refusal: RefusedRequest) => void) {
    this.#onEach = onEach;
    this.#model = model;
  }

  list(username?: string): RefusedRequest[] {
    return structuredClone([...this.#byKey.values()].filter((each) => !username || each.username === username));
  }

  wrapAdmission(chain: Required<AdmissionPlugin>): Required<AdmissionPlugin> {
    const mark = (thrown: unknown): never => {
      if (thrown instanceof Error) this.#fromAdmission.add(thrown);
      throw thrown;
    };
    const run = (phase: keyof AdmissionPlugin, request: AdmissionRequest): Awaitable<void> => {
      try {
        return chain[phase](request)?.catch(mark);
      } catch (thrown) {
        return mark(thrown);
      }
    };
    return { mutate: (request) => run("mutate", request), validate: (request) => run("validate", request) };
  }

  record(failure: Failure): void {
    const by = this.#stageOf(failure);
    if (!by) return;
    const { refused, user } = failure;
    const { code, message } = failure.error;
    const username = (refused?.user ?? user)?.username;
    const request = requestOf(refused?.action ?? failure.attributes);
    const key = JSON.stringify([username, request, message]);
    const earlier = this.#byKey.get(key);
    const explanation =
      earlier?.explanation ?? [message, ...(refused ? advice(this.#model(), refused) : [])].join("\n");
    const refusal = { by, username, request, code, explanation, count: 1 };
    this.#byKey.set(key, { ...refusal, count: (earlier?.count ?? 0) + 1 });
    this.#onEach?.(refusal);
  }

  #stageOf({ attributes, refused, error }: Failure): RefusedRequest["by"] | undefined {
    if (refused) return "authorization";
    if (this.#fromAdmission.has(error)) return "admission";
    if (error.code === 401) return "authentication";
    if (error.code !== 403) return undefined;
    return attributes.path === undefined && attributes.group === RBAC_GROUP ? "escalation" : "admission";
  }
}

/** Makes one entry of those that say the same. */
export function sumRefusals(refusals: readonly RefusedRequest[]): RefusedRequest[] {
  const sums = new Map<string, RefusedRequest>();
  for (const refusal of refusals) {
    const key = JSON.stringify([refusal.username, refusal.request, refusal.explanation]);
    sums.set(key, { ...refusal, count: refusal.count + (sums.get(key)?.count ?? 0) });
  }
  return [...sums.values()];
}

function requestOf(action: Attributes): RefusedRequest["request"] {
  const none = { group: "", resource: "", subresource: "", namespace: "", name: "" };
  const { group, resource, subresource, namespace, name } = action.path === undefined ? action : none;
  return { verb: action.verb, group, resource, subresource, namespace, name, path: action.path ?? "" };
}

function* advice(model: AccessModel, request: AccessRequest): Iterable<string> {
  yield* nearMisses(model, request).slice(0, MAX_NEAR_MISSES).map(missLine);
  const missing = permissionFor(request.action);
  const where = missing?.namespace ? `in the namespace ${missing.namespace}` : "cluster-wide";
  if (missing) yield `Missing: ${ruleText(missing.rule)}, ${where}`;
}

function missLine({ message, path }: NearMiss): string {
  return `Near miss: ${message}${path?.by === "rbac" ? ` (${objectText(path.binding)} → ${objectText(path.role)})` : ""}`;
}

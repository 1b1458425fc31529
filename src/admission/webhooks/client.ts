// One call of one webhook. It is never retried, since a webhook may have side effects.
import { randomUUID } from "node:crypto";
import { Agent } from "node:https";
import { type Clock, SECOND } from "../../base/clock.ts";
import type { Distribution, Family, Metrics } from "../../base/metrics.ts";
import { messageOf } from "../../base/usage-error.ts";
import { StatusError, unavailable } from "../../model/status.ts";
import { DEFAULT_TIMEOUT_SECONDS, REVIEW_VERSIONS } from "../../model/types/admission.ts";
import { requestJson } from "../../outbound/request.ts";
import { MOST_OBJECT_BYTES } from "../../wire/patch/bounds.ts";
import type { ReviewedWrite } from "../review-request.ts";
import { type CredentialsFor, endpointOf, type ServiceAddresses } from "./endpoint.ts";
import type { Hook } from "./hook-index.ts";
import { FailedCall, type Reply, readReply, type WebhookType } from "./reply.ts";

export interface ClientSources {
  readonly clock: Clock;
  readonly metrics: Metrics;
  readonly serviceAddresses: ServiceAddresses | undefined;
  readonly credentials: Readonly<Partial<Record<WebhookType, CredentialsFor>>>;
}

/** Room for a reply that repeats the request's two objects, as many do, and for a patch in base64. */
const MOST_REPLY_BYTES = 4 * MOST_OBJECT_BYTES;
/** Below the usual servers' own, so that a call does not meet a connection that is just being closed. */
const IDLE_TIMEOUT = 4 * SECOND;
const DURATIONS = {
  name: "apiserver_admission_webhook_admission_duration_seconds",
  help: "Seconds that calls of an admission webhook took.",
  labels: ["name", "operation", "rejected", "type"],
};

export class WebhookClient {
  readonly #sources: ClientSources;
  readonly #agent = new Agent({ keepAlive: true, timeout: IDLE_TIMEOUT });
  readonly #durations: Family<Distribution>;
  #isStopped = false;

  constructor(sources: ClientSources) {
    this.#sources = sources;
    this.#durations = sources.metrics.histogram(DURATIONS, [0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 25]);
  }

  async review(type: WebhookType, hook: Hook, write: ReviewedWrite): Promise<Reply | FailedCall> {
    const { clock } = this.#sources;
    const began = clock.now();
    this.#requireRunning();
    const reply = await this.#exchange(type, hook, write).catch(failedCall);
    // A call that the stop cut off must not count as a failure to ignore.
    this.#requireRunning();
    const rejected = reply instanceof FailedCall ? hook.failurePolicy !== "Ignore" : reply.refusal !== undefined;
    this.#durations
      .with(hook.name, String(write.request.operation), String(rejected), type === "mutation" ? "admit" : type)
      .observe((clock.now() - began) / SECOND);
    return reply;
  }

  stop(): void {
    this.#isStopped = true;
    this.#agent.destroy();
  }

  #requireRunning(): void {
    if (this.#isStopped) throw unavailable("the server is stopping");
  }

  async #exchange(type: WebhookType, hook: Hook, { request, object, oldObject }: ReviewedWrite): Promise<Reply> {
    if (hook.unreachable) throw new Error(hook.unreachable);
    const { clock, serviceAddresses, credentials } = this.#sources;
    const { clientConfig, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = hook;
    const version = hook.admissionReviewVersions?.find((each) => REVIEW_VERSIONS.includes(each)) ?? "v1";
    const uid = randomUUID();
    const { host, ...endpoint } = endpointOf(clientConfig, timeoutSeconds, serviceAddresses, credentials[type]);
    const review = await requestJson(
      { ...endpoint, extras: async () => ({ agent: this.#agent, headers: { host } }) },
      {
        method: "POST",
        body: {
          kind: "AdmissionReview",
          apiVersion: `admission.k8s.io/${version}`,
          request: { uid, ...request, object, oldObject },
        },
        timeoutMs: timeoutSeconds * SECOND,
        maxAnswerBytes: MOST_REPLY_BYTES,
        lastSuccessCode: 206,
        clock,
      },
    );
    return readReply({ type, webhook: hook.name, version, uid }, review);
  }
}

/** The body of an error is not passed on: whatever is at that address did not write it for this caller. */
function failedCall(thrown: unknown): FailedCall {
  return new FailedCall(thrown instanceof StatusError ? `it answered with code ${thrown.code}` : messageOf(thrown));
}

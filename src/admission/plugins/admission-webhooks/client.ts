// Sends one AdmissionReview to one webhook. A call is never retried, since a webhook may have side effects.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Agent } from "node:https";
import { type Clock, SECOND } from "../../../base/clock.ts";
import type { Histogram, MetricFamily, Metrics } from "../../../base/metrics.ts";
import { messageOf } from "../../../base/usage-error.ts";
import { StatusError, unavailable } from "../../../model/status.ts";
import { DEFAULT_TIMEOUT_SECONDS, REVIEW_VERSIONS } from "../../../model/types/admission.ts";
import { requestJson } from "../../../outbound/request.ts";
import { MAX_OBJECT_BYTES } from "../../../wire/patch/bounds.ts";
import type { ReviewRequest } from "../../shared/review-request.ts";
import { type CredentialsFor, resolveEndpoint, type ServiceAddresses } from "./endpoint.ts";
import type { Hook } from "./hook-index.ts";
import { type AdmissionResponse, parseAdmissionResponse, WebhookCallError, type WebhookType } from "./reply.ts";

export interface WebhookClientDeps {
  readonly clock: Clock;
  readonly metrics: Metrics;
  readonly serviceAddresses: ServiceAddresses | undefined;
  readonly credentials: Readonly<Partial<Record<WebhookType, CredentialsFor>>>;
}

/** Large enough for a response that repeats the request's two objects, as many do, and adds a patch in base64. */
const MAX_RESPONSE_BYTES = 4 * MAX_OBJECT_BYTES;
/** Shorter than common servers' idle timeouts, so that a call does not reuse a connection that is being closed. */
const IDLE_TIMEOUT_MS = 4 * SECOND;
const DURATION_METRIC = {
  name: "apiserver_admission_webhook_admission_duration_seconds",
  help: "Seconds that calls of an admission webhook took.",
  labels: ["name", "operation", "rejected", "type"],
};

export class WebhookClient {
  readonly #deps: WebhookClientDeps;
  readonly #agent = new Agent({ keepAlive: true, timeout: IDLE_TIMEOUT_MS });
  readonly #durations: MetricFamily<Histogram>;
  readonly #stopping = new AbortController();

  constructor(deps: WebhookClientDeps) {
    this.#deps = deps;
    setMaxListeners(0, this.#stopping.signal);
    this.#durations = deps.metrics.histogram(DURATION_METRIC, [0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 25]);
  }

  async review(
    type: WebhookType,
    hook: Hook,
    reviewRequest: ReviewRequest,
  ): Promise<AdmissionResponse | WebhookCallError> {
    const { clock } = this.#deps;
    const startedAt = clock.now();
    this.#requireRunning();
    const response = await this.#send(type, hook, reviewRequest).catch(toCallError);
    // A call that shutdown cut off must deny the write, even under `failurePolicy: Ignore`.
    this.#requireRunning();
    const rejected =
      response instanceof WebhookCallError ? hook.failurePolicy !== "Ignore" : response.denial !== undefined;
    this.#durations
      .with(hook.name, String(reviewRequest.request.operation), String(rejected), type === "mutation" ? "admit" : type)
      .observe((clock.now() - startedAt) / SECOND);
    return response;
  }

  stop(): void {
    this.#stopping.abort();
    this.#agent.destroy();
  }

  #requireRunning(): void {
    if (this.#stopping.signal.aborted) throw unavailable("the server is stopping");
  }

  async #send(
    type: WebhookType,
    hook: Hook,
    { request, object, oldObject }: ReviewRequest,
  ): Promise<AdmissionResponse> {
    if (hook.unreachable) throw new Error(hook.unreachable);
    const { clock, serviceAddresses, credentials } = this.#deps;
    const { clientConfig, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = hook;
    const version = hook.admissionReviewVersions?.find((each) => REVIEW_VERSIONS.includes(each)) ?? "v1";
    const uid = randomUUID();
    const { host, ...endpoint } = resolveEndpoint(clientConfig, timeoutSeconds, serviceAddresses, credentials[type]);
    const review = await requestJson(
      { ...endpoint, extras: async () => ({ agent: this.#agent, signal: this.#stopping.signal, headers: { host } }) },
      {
        method: "POST",
        body: {
          kind: "AdmissionReview",
          apiVersion: `admission.k8s.io/${version}`,
          request: { uid, ...request, object, oldObject },
        },
        timeoutMs: timeoutSeconds * SECOND,
        maxAnswerBytes: MAX_RESPONSE_BYTES,
        lastSuccessCode: 206,
        clock,
      },
    );
    return parseAdmissionResponse({ type, webhook: hook.name, version, uid }, review);
  }
}

/** An error's body is not passed on, or a webhook's URL could be used to read from other servers. */
function toCallError(thrown: unknown): WebhookCallError {
  return new WebhookCallError(
    thrown instanceof StatusError ? `it answered with code ${thrown.code}` : messageOf(thrown),
  );
}

// Sends one object to a conversion webhook, and checks what comes back.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/conversion/webhook_converter.go.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Agent } from "node:https";
import { resolveEndpoint, type ServiceAddresses } from "../../admission/plugins/admission-webhooks/endpoint.ts";
import type { Hook } from "../../admission/plugins/admission-webhooks/hook-index.ts";
import { type Clock, SECOND } from "../../base/clock.ts";
import { equalJson, isJsonObject, type JsonObject } from "../../base/json.ts";
import { nextSlice, sliceIsOver } from "../../base/time-slices.ts";
import { messageOf } from "../../base/usage-error.ts";
import type { Causes } from "../../model/causes.ts";
import type { KubeObject, StringMap } from "../../model/objects.ts";
import { StatusError } from "../../model/status.ts";
import { REVIEW_VERSIONS } from "../../model/types/admission.ts";
import { requestJson } from "../../outbound/request.ts";
import type { ConversionRequest, ConversionResult } from "../../registry/converter.ts";
import { annotationCauses, labelCauses } from "../../registry/metadata.ts";
import { checkGrowth, MAX_OBJECT_BYTES } from "../../wire/patch/bounds.ts";

export interface ConversionClientDeps {
  readonly clock: Clock;
  readonly serviceAddresses: ServiceAddresses | undefined;
}

const TIMEOUT_SECONDS = 30;
/** Large enough for a response that repeats the request, as many do. */
const MAX_RESPONSE_BYTES = 4 * MAX_OBJECT_BYTES;
/** Shorter than common servers' idle timeouts, so that a call does not reuse a connection that is being closed. */
const IDLE_TIMEOUT_MS = 4 * SECOND;
const MAX_FAILURE_LENGTH = 2048;

export class ConversionClient {
  readonly #deps: ConversionClientDeps;
  readonly #agent = new Agent({ keepAlive: true, timeout: IDLE_TIMEOUT_MS });
  readonly #stopping = new AbortController();

  constructor(deps: ConversionClientDeps) {
    this.#deps = deps;
    setMaxListeners(0, this.#stopping.signal);
  }

  async convert(hook: Hook, reviewVersions: readonly string[], request: ConversionRequest): Promise<ConversionResult> {
    // Several callers may share the result, so its work counts against the CRD.
    const pause = (): Promise<void> | undefined => (sliceIsOver() ? nextSlice(`definition/${hook.name}`) : undefined);
    await pause();
    const original: KubeObject = JSON.parse(request.json);
    try {
      const version = reviewVersions.find((each) => REVIEW_VERSIONS.includes(each)) ?? "v1";
      const converted = await this.#review(hook, version, original, request.apiVersion);
      await pause();
      const json = JSON.stringify(checkConverted(original, converted, request.apiVersion));
      await pause();
      return { json };
    } catch (thrown) {
      const cause = messageOf(thrown).slice(0, MAX_FAILURE_LENGTH);
      return { failure: `conversion webhook for ${original.apiVersion}, Kind=${original.kind} failed: ${cause}` };
    }
  }

  stop(): void {
    this.#stopping.abort();
    this.#agent.destroy();
  }

  async #review(hook: Hook, version: string, object: KubeObject, desiredAPIVersion: string): Promise<unknown> {
    if (hook.unreachable) throw new Error(hook.unreachable);
    const { clock, serviceAddresses } = this.#deps;
    const { host, ...endpoint } = resolveEndpoint(hook.clientConfig, TIMEOUT_SECONDS, serviceAddresses, undefined);
    const uid = randomUUID();
    const head = { kind: "ConversionReview", apiVersion: `apiextensions.k8s.io/${version}` };
    const review = await requestJson(
      { ...endpoint, extras: async () => ({ agent: this.#agent, signal: this.#stopping.signal, headers: { host } }) },
      {
        method: "POST",
        body: { ...head, request: { uid, desiredAPIVersion, objects: [object] } },
        timeoutMs: TIMEOUT_SECONDS * SECOND,
        maxAnswerBytes: MAX_RESPONSE_BYTES,
        lastSuccessCode: 206,
        clock,
      },
    ).catch((thrown) => {
      // An error's body is not passed on, or a webhook's URL could be used to read from other servers.
      throw thrown instanceof StatusError ? new Error(`it answered with code ${thrown.code}`) : thrown;
    });
    const { kind, apiVersion, response } = isJsonObject(review) ? review : ({} as JsonObject);
    if (!isJsonObject(response)) throw new Error("its answer has no response");
    // The older protocol never asked for these.
    if (version !== "v1beta1") {
      if (!equalJson({ kind, apiVersion }, head))
        throw new Error(`it must answer with a ${head.kind} of ${head.apiVersion}`);
      if (response.uid !== uid) throw new Error("response.uid is not the uid of the request");
    }
    return onlyObjectOf(response);
  }
}

function onlyObjectOf({ result, convertedObjects }: JsonObject): unknown {
  const { status, message } = isJsonObject(result) ? result : ({} as JsonObject);
  if (status !== "Success")
    throw new Error(message && typeof message === "string" ? message : "response.result.status is not Success");
  const objects = Array.isArray(convertedObjects) ? convertedObjects : [];
  if (objects.length !== 1) throw new Error(`it returned ${objects.length} objects, expected 1`);
  return objects[0];
}

/** Returns the object with only the metadata that a webhook may change. */
function checkConverted(original: KubeObject, converted: unknown, apiVersion: string): JsonObject {
  if (!isJsonObject(converted) || !isJsonObject(converted.metadata))
    throw new Error("it must return an object with metadata");
  const { metadata } = converted;
  if (converted.apiVersion !== apiVersion) throw new Error(`the object must have the apiVersion ${apiVersion}`);
  if (converted.kind !== original.kind) throw new Error("the object must have the same kind");
  for (const field of ["name", "namespace", "uid"] as const) {
    if ((metadata[field] ?? "") !== (original.metadata[field] ?? ""))
      throw new Error(`the object must have the same ${field}`);
  }
  checkGrowth(converted, original);
  const checked = (field: "labels" | "annotations", validate: (map: StringMap) => Causes): StringMap | undefined => {
    const map = metadata[field] ?? {};
    if (!isJsonObject(map) || Object.values(map).some((value) => typeof value !== "string"))
      throw new Error(`metadata.${field} must be a map of strings`);
    const [cause] = equalJson(map, original.metadata[field]) ? [] : validate(map as StringMap);
    if (cause) throw new Error(`${cause.field}: ${cause.message}`);
    return Object.keys(map).length > 0 ? (map as StringMap) : undefined;
  };
  const labels = checked("labels", (map) => labelCauses(map, "metadata.labels"));
  return {
    ...converted,
    metadata: { labels, annotations: checked("annotations", (map) => annotationCauses(map, "metadata.annotations")) },
  };
}

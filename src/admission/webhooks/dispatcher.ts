// Which webhooks a write is sent to, in which order, and what their replies do to it.
import type { Authorizer } from "../../authz/authorizer.ts";
import { cloneJson, equivalent } from "../../base/json.ts";
import type { Log } from "../../base/log.ts";
import { internalError } from "../../model/status.ts";
import { type MatchSources, matchWebhook } from "../matching.ts";
import type { AdmissionPlugin, AdmissionRequest, RequestForm } from "../plugin.ts";
import { refusal } from "../refusal.ts";
import { type ReviewedWrite, reviewedWrite } from "../review-request.ts";
import { type ClientSources, WebhookClient } from "./client.ts";
import type { Hook, RouteHook } from "./hook-index.ts";
import { patchedObject } from "./patch.ts";
import { FailedCall, type Reply, type WebhookType } from "./reply.ts";

export interface WebhookSources extends MatchSources, ClientSources {
  /** What match conditions ask. */
  readonly authorizer: Authorizer;
  readonly log: Log;
  readonly route?: RouteHook;
}

interface Invocation {
  readonly hook: Hook;
  readonly form: RequestForm;
  readonly write: ReviewedWrite;
  /** Ends the keys of its audit annotations. */
  readonly place: string;
}

export class Dispatcher {
  readonly #sources: WebhookSources;
  readonly #client: WebhookClient;

  constructor(sources: WebhookSources) {
    this.#sources = sources;
    this.#client = new WebhookClient(sources);
  }

  /** One at a time. A second and last round is for those that asked to see the changes made after their call. */
  async mutate(hooks: readonly Hook[], request: AdmissionRequest, builtIn: Required<AdmissionPlugin>): Promise<void> {
    const watching = new Set<Hook>();
    const due = new Set<Hook>();
    let changes = 0;
    const noteChange = (): void => {
      changes++;
      for (const hook of watching) due.add(hook);
    };
    const runRound = async (round: number): Promise<void> => {
      for (const [index, hook] of hooks.entries()) {
        if (round > 0 && !due.has(hook)) continue;
        const invocation = await this.#invocation(hook, request, `round_${round}_index_${index}`);
        if (!invocation) continue;
        if (await this.#mutateBy(invocation, request)) noteChange();
        if (hook.reinvocationPolicy === "IfNeeded") watching.add(hook);
      }
    };
    await runRound(0);
    if (changes === 0) return;
    const afterWebhooks = cloneJson(request.object);
    await builtIn.mutate(request);
    if (!equivalent(request.object, afterWebhooks)) noteChange();
    await runRound(1);
  }

  /** All at once. Of several refusals the first in their order is given, so that the answer does not depend on timing. */
  async validate(hooks: readonly Hook[], request: AdmissionRequest): Promise<void> {
    const invocations: Invocation[] = [];
    for (const hook of hooks) {
      const invocation = await this.#invocation(hook, request, `round_0_index_${invocations.length}`);
      if (invocation) invocations.push(invocation);
    }
    const outcomes = await Promise.allSettled(invocations.map((each) => this.#ask("validating", each, request)));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }

  stop(): void {
    this.#client.stop();
  }

  async #invocation(hook: Hook, request: AdmissionRequest, place: string): Promise<Invocation | undefined> {
    const form = matchWebhook(this.#sources, hook, request);
    if (!form) return undefined;
    const write = reviewedWrite(request, form);
    return (await this.#meetsConditions(hook, request, write)) ? { hook, form, write, place } : undefined;
  }

  async #meetsConditions(hook: Hook, request: AdmissionRequest, write: ReviewedWrite): Promise<boolean> {
    if (!hook.matchConditions?.length) return true;
    const [{ evaluateConditions }, { writeBindings }] = await Promise.all([
      import("../conditions.ts"),
      import("../expressions.ts"),
    ]);
    const verdict = await evaluateConditions(
      hook.matchConditions,
      writeBindings(request, write, this.#sources.authorizer),
    );
    if (typeof verdict === "boolean") return verdict;
    if (hook.failurePolicy === "Ignore") return false;
    throw refusal(request, `webhook ${JSON.stringify(hook.name)}: ${verdict.failure}`);
  }

  /** Whether the object changed. */
  async #mutateBy(invocation: Invocation, request: AdmissionRequest): Promise<boolean> {
    const { hook, form, write, place } = invocation;
    let mutated = false;
    try {
      const reply = await this.#ask("mutation", invocation, request);
      if (!reply?.patch.length) return false;
      const object = patchedObject(hook, request, form, write.object, reply.patch);
      mutated = !equivalent(object, request.object);
      request.object = object;
      return mutated;
    } finally {
      const note = JSON.stringify({ configuration: hook.configuration, webhook: hook.name, mutated });
      request.annotate(`mutation.webhook.admission.k8s.io/${place}`, note);
    }
  }

  /** Throws if the write must not go on. There is no reply if the call failed and that is to be ignored. */
  async #ask(type: WebhookType, invocation: Invocation, request: AdmissionRequest): Promise<Reply | undefined> {
    const { hook, write, place } = invocation;
    const reply = await this.#client.review(type, hook, write);
    if (reply instanceof FailedCall) {
      const failure = `failed calling webhook ${JSON.stringify(hook.name)}: ${reply.message}`;
      if (hook.failurePolicy !== "Ignore") throw internalError(`Internal error occurred: ${failure}`);
      this.#sources.log.warn("a webhook failed and is ignored", { webhook: hook.name, error: reply.message });
      request.annotate(`failed-open.${type}.webhook.admission.k8s.io/${place}`, hook.name);
      return undefined;
    }
    for (const [key, value] of reply.auditAnnotations) request.annotate(`${hook.name}/${key}`, value);
    for (const warning of reply.warnings) request.warn(warning);
    if (reply.refusal) throw reply.refusal;
    return reply;
  }
}

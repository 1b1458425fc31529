// The MutatingAdmissionWebhook and ValidatingAdmissionWebhook admission plug-ins, which share one dispatcher. It is
// loaded by the first write that matches a webhook, and that write waits for it.
// Upstream: k8s.io/apiserver/pkg/admission/plugin/webhook.

import type { Awaitable } from "../../../base/async.ts";
import { isBuiltIn } from "../../../model/kinds.ts";
import { unavailable } from "../../../model/status.ts";
import { ADMISSION_GROUP, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from "../../../model/types/admission.ts";
import type { Feed } from "../../../store/cluster.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../plugin.ts";
import { isNeededToStart, matchWebhook } from "../../shared/matching.ts";
import type { WebhookDeps, WebhookDispatcher } from "./dispatcher.ts";
import { type Hook, HookIndex } from "./hook-index.ts";

export class AdmissionWebhooks {
  readonly #deps: WebhookDeps;
  readonly #feed: Feed;
  #dispatcher: Promise<WebhookDispatcher> | undefined;
  #state: "starting" | "running" | "stopped" = "starting";

  constructor(feed: Feed, deps: WebhookDeps) {
    this.#feed = feed;
    this.#deps = deps;
  }

  /** `builtIn` is the chain of earlier mutating plug-ins, which runs again if a webhook changes the object. */
  mutating(builtIn: Required<AdmissionPlugin>): AdmissionPlugin {
    const index = new HookIndex(this.#feed, MUTATING_WEBHOOKS, this.#deps.route);
    return {
      mutate: (request): Awaitable<void> => {
        const { hooks } = index;
        return this.#dispatcherFor(hooks, request)?.then((dispatcher) => dispatcher.mutate(hooks, request, builtIn));
      },
    };
  }

  validating(): AdmissionPlugin {
    const index = new HookIndex(this.#feed, VALIDATING_WEBHOOKS, this.#deps.route);
    return {
      validate: (request): Awaitable<void> => {
        const { hooks } = index;
        return this.#dispatcherFor(hooks, request)?.then((dispatcher) => dispatcher.validate(hooks, request));
      },
    };
  }

  /** Ends start-up, during which no webhook is called: one that is down, or needs this server, must not block it. */
  start(): void {
    this.#state = "running";
  }

  /** Ends the calls that are under way, and refuses their writes. */
  async stop(): Promise<void> {
    this.#state = "stopped";
    (await this.#dispatcher)?.stop();
  }

  #dispatcherFor(hooks: readonly Hook[], request: AdmissionRequest): Promise<WebhookDispatcher> | undefined {
    if (hooks.length === 0 || isExempt(request)) return undefined;
    if (this.#state === "starting" && isNeededToStart(request)) return undefined;
    if (!hooks.some((hook) => matchWebhook(this.#deps, hook, request))) return undefined;
    // Controllers retry. Admitting the write instead would make a restart a way to bypass a webhook.
    if (this.#state !== "running") throw unavailable(`webhooks are not called while the server is ${this.#state}`);
    this.#dispatcher ??= import("./dispatcher.ts").then(({ WebhookDispatcher }) => new WebhookDispatcher(this.#deps));
    return this.#dispatcher;
  }
}

/** No webhook sees admission's own configuration, so a broken one can always be removed. */
function isExempt({ address, resource }: AdmissionRequest): boolean {
  return address.group === ADMISSION_GROUP && isBuiltIn(resource);
}

// The two webhook plug-ins. What calls a webhook is loaded by the first write that matches one, which waits for it.

import type { Awaitable } from "../../base/async.ts";
import { isBuiltIn } from "../../model/kinds.ts";
import { unavailable } from "../../model/status.ts";
import { ADMISSION_GROUP, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from "../../model/types/admission.ts";
import type { Feed } from "../../store/cluster.ts";
import { matchWebhook } from "../matching.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../plugin.ts";
import { isNeededToStart } from "../start-up.ts";
import type { Dispatcher, WebhookSources } from "./dispatcher.ts";
import { type Hook, HookIndex } from "./hook-index.ts";

export class Webhooks {
  readonly #sources: WebhookSources;
  readonly #feed: Feed;
  #dispatcher: Promise<Dispatcher> | undefined;
  #state: "starting" | "running" | "stopped" = "starting";

  constructor(feed: Feed, sources: WebhookSources) {
    this.#feed = feed;
    this.#sources = sources;
  }

  /** `builtIn` is the mutation that came before, which runs again if a webhook changes the object. */
  mutating(builtIn: Required<AdmissionPlugin>): AdmissionPlugin {
    const index = new HookIndex(this.#feed, MUTATING_WEBHOOKS, this.#sources.route);
    return {
      mutate: (request): Awaitable<void> => {
        const { hooks } = index;
        return this.#dispatcherFor(hooks, request)?.then((dispatcher) => dispatcher.mutate(hooks, request, builtIn));
      },
    };
  }

  validating(): AdmissionPlugin {
    const index = new HookIndex(this.#feed, VALIDATING_WEBHOOKS, this.#sources.route);
    return {
      validate: (request): Awaitable<void> => {
        const { hooks } = index;
        return this.#dispatcherFor(hooks, request)?.then((dispatcher) => dispatcher.validate(hooks, request));
      },
    };
  }

  /** Until now nothing was dialled, so that a webhook that is down, or needs this server, cannot hold up the start. */
  start(): void {
    this.#state = "running";
  }

  /** Ends the calls that are under way, and refuses their writes. */
  async stop(): Promise<void> {
    this.#state = "stopped";
    (await this.#dispatcher)?.stop();
  }

  #dispatcherFor(hooks: readonly Hook[], request: AdmissionRequest): Promise<Dispatcher> | undefined {
    if (hooks.length === 0 || isExempt(request)) return undefined;
    if (this.#state === "starting" && isNeededToStart(request)) return undefined;
    if (!hooks.some((hook) => matchWebhook(this.#sources, hook, request))) return undefined;
    // Controllers try again. Letting them through would make a restart a way past a webhook.
    if (this.#state !== "running") throw unavailable(`webhooks are not called while the server is ${this.#state}`);
    this.#dispatcher ??= import("./dispatcher.ts").then(({ Dispatcher }) => new Dispatcher(this.#sources));
    return this.#dispatcher;
  }
}

/** No webhook sees admission's own configuration, so a broken one can always be removed. */
function isExempt({ address, resource }: AdmissionRequest): boolean {
  return address.group === ADMISSION_GROUP && isBuiltIn(resource);
}

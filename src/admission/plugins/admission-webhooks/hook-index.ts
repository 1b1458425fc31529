// Keeps the webhooks of the stored webhook configurations in the order in which they are called.
// Upstream: k8s.io/apiserver/pkg/admission/configuration.
import type { ResourceId } from "../../../model/objects.ts";
import type { Webhook, WebhookConfiguration } from "../../../model/types/admission.ts";
import type { Feed } from "../../../store/cluster.ts";

export interface Hook extends Webhook {
  /** The name of the webhook configuration that lists it. */
  readonly configuration: string;
  /** Set on the conversion webhook of a CRD. */
  readonly converts?: true;
  /** If set, each call fails with this message, and nothing is dialled. */
  readonly unreachable?: string;
}

/** Lets a test server redirect a webhook. Returns undefined to switch it off. */
export type RouteHook = (hook: Hook) => Hook | undefined;

/** The mutating or the validating webhooks. A configuration takes effect before its write is answered. */
export class HookIndex {
  readonly #byConfiguration = new Map<string, readonly Hook[]>();
  #ordered: readonly Hook[] | undefined;

  constructor(feed: Feed, resource: ResourceId<WebhookConfiguration>, route: RouteHook = (hook) => hook) {
    feed.follow(resource, ({ name, after }) => {
      const hooks = after?.webhooks?.flatMap((webhook) => route({ ...webhook, configuration: name }) ?? []);
      if (hooks) this.#byConfiguration.set(name, hooks);
      else this.#byConfiguration.delete(name);
      this.#ordered = undefined;
    });
  }

  /** Sorted by configuration name, then as listed. A later change makes a new array and leaves this one alone. */
  get hooks(): readonly Hook[] {
    this.#ordered ??= [...this.#byConfiguration.keys()].sort().flatMap((name) => this.#byConfiguration.get(name) ?? []);
    return this.#ordered;
  }
}

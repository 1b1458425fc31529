import type { ResourceId } from "../../model/objects.ts";
import type { Webhook, WebhookConfiguration } from "../../model/types/admission.ts";
import type { Feed } from "../../store/cluster.ts";

export interface Hook extends Webhook {
  /** The name of the object that lists it. */
  readonly configuration: string;
  /** Why each call fails without being dialled. */
  readonly unreachable?: string;
}

/** The webhook as it is to be called, or undefined if it is switched off. */
export type RouteHook = (hook: Hook) => Hook | undefined;

/** The webhooks of one type. They follow the feed, so a configuration counts as soon as its write is answered. */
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

  /** By the configuration's name, then as listed. A later change leaves the array as it is. */
  get hooks(): readonly Hook[] {
    this.#ordered ??= [...this.#byConfiguration.keys()].sort().flatMap((name) => this.#byConfiguration.get(name) ?? []);
    return this.#ordered;
  }
}

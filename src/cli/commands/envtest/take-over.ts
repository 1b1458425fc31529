// A suite is written for an empty server, so it creates what it needs even if the run's manifests have made it already:
// the operator's namespace, say. The administrator's first create of such an object replaces it, and succeeds.
import { AsyncLocalStorage } from "node:async_hooks";
import { SYSTEM_NAMESPACES } from "../../../model/types/core.ts";
import { MASTERS } from "../../../model/users.ts";
import type { Catalog } from "../../../registry/catalog.ts";
import type { Failure } from "../../../server/api/test-hooks.ts";
import type { App } from "../../../server/transport/http.ts";
import type { Manifest } from "../../../sources/manifests/objects.ts";

const keyOf = (group: string, plural: string, namespace: string, name: string): string =>
  JSON.stringify([group, plural, namespace, name]);

export class TakeOver {
  readonly #offered = new Set<string>();
  /** The create that is being answered, which `wrap` learns of through `noteFailure`. */
  readonly #collision = new AsyncLocalStorage<{ key?: string; name?: string }>();

  /** Also offers the namespaces that were made for the manifests. */
  offer(manifests: readonly Manifest[], catalog: Catalog): void {
    for (const { object } of manifests) {
      const type = catalog.findVersion(object.apiVersion ?? "", object.kind ?? "")?.type;
      const namespace = type?.namespaced ? object.metadata.namespace || "default" : "";
      if (type) this.#offered.add(keyOf(type.group, type.plural, namespace, object.metadata.name ?? ""));
      this.#offered.add(keyOf("", "namespaces", "", namespace));
    }
    for (const name of SYSTEM_NAMESPACES) this.#offered.delete(keyOf("", "namespaces", "", name));
  }

  noteFailure({ attributes, user, error }: Failure): void {
    const collision = this.#collision.getStore();
    if (!collision || attributes.path !== undefined) return;
    if (error.reason !== "AlreadyExists" || !user?.groups.includes(MASTERS)) return;
    collision.name = error.details?.name ?? "";
    collision.key = keyOf(attributes.group, attributes.resource, attributes.namespace, collision.name);
  }

  /** Sends such a create again as an update. If that fails, as with another `roleRef`, the first answer stands. */
  wrap(app: App): App {
    return async (request) => {
      if (request.method !== "POST") return app(request);
      let read: Promise<Uint8Array> | undefined;
      const body = (): Promise<Uint8Array> => {
        read ??= request.body();
        return read;
      };
      const { method, url, headers, certificates, peerAddress, connection } = request;
      const create = { method, url, headers, certificates, peerAddress, connection, body };
      const collision: { key?: string; name?: string } = {};
      const refusal = await this.#collision.run(collision, app, create);
      if (!collision.key || !this.#offered.has(collision.key)) return refusal;
      const { pathname, search, searchParams } = new URL(url, "https://server");
      if (!searchParams.has("dryRun")) this.#offered.delete(collision.key);
      const objectUrl = `${pathname}/${encodeURIComponent(collision.name ?? "")}${search}`;
      const replaced = await app({ ...create, method: "PUT", url: objectUrl });
      return replaced.code === 200 ? { ...replaced, code: 201 } : refusal;
    };
  }
}

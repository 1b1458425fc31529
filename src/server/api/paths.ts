// Everything that is served outside the resources: health, version, discovery, OpenAPI and webhooks.
// Upstream: k8s.io/apiserver/pkg/server/mux/pathrecorder.go.

import type { Awaitable } from "../../base/async.ts";
import type { ResourceType } from "../../model/kinds.ts";
import { methodNotAllowed, noSuchPath } from "../../model/status.ts";
import type { Caller } from "../../registry/caller.ts";
import type { Catalog } from "../../registry/catalog.ts";
import { type HttpRequest, type HttpResponse, jsonResponse, textResponse } from "../transport/http.ts";
import { discoveryRoutes } from "./discovery/routes.ts";
import { VERSION } from "./discovery/version.ts";
import { type HealthChecks, healthResponse } from "./health.ts";

export type PathHandler = (request: HttpRequest, query: URLSearchParams) => Awaitable<HttpResponse>;
export type PostHandler = (request: HttpRequest, caller: Caller) => Awaitable<HttpResponse>;

const PROBES = ["healthz", "livez", "readyz"];

export class PathRoutes {
  readonly #catalog: Catalog;
  readonly #fixed = new Map<string, PathHandler>();
  readonly #posts = new Map<string, PostHandler>();
  readonly #public = new Set<string>();
  #discovered: { types: readonly ResourceType[]; handlers: ReadonlyMap<string, PathHandler> } | undefined;

  constructor(catalog: Catalog, checks: HealthChecks, readiness: HealthChecks) {
    this.#catalog = catalog;
    this.add("/", () =>
      jsonResponse(200, { paths: [...this.#fixed.keys(), ...this.#discovery().keys()].sort().slice(1) }),
    );
    this.add("/version", () => jsonResponse(200, VERSION));
    for (const probe of PROBES) {
      const own = probe === "readyz" ? new Map([...checks, ...readiness]) : checks;
      this.add(`/${probe}`, (_, query) => healthResponse(probe, own, query));
      for (const check of own)
        this.add(`/${probe}/${check[0]}`, (_, query) => healthResponse(probe, new Map([check]), query));
    }
  }

  add(path: string, handler: PathHandler): void {
    this.#fixed.set(path, handler);
  }

  /** A path that takes only POST, which RBAC grants as the verb `post` on a non-resource URL. */
  addPost(path: string, handler: PostHandler): void {
    this.#posts.set(path, handler);
  }

  /** Lets anybody read these paths, spelled exactly so, without authentication or authorization. */
  makePublic(...paths: string[]): void {
    for (const path of paths) this.#public.add(path);
  }

  publicHandler({ method }: HttpRequest, path: string): PathHandler | undefined {
    return this.#public.has(path) && (method === "GET" || method === "HEAD") ? this.#fixed.get(path) : undefined;
  }

  /** Whether the path is one of the few that do not depend on what is stored. */
  isFixed(path: string): boolean {
    return this.#fixed.has(path) || this.#posts.has(path) || path === "/api" || path === "/apis";
  }

  serve(request: HttpRequest, path: string, query: URLSearchParams, caller: Caller): Awaitable<HttpResponse> {
    const bare = path.length > 1 && path.endsWith("/") ? path.slice(0, -1) : path;
    const post = this.#posts.get(bare);
    if (post && request.method !== "POST") throw methodNotAllowed("this path takes only POST");
    if (post) return post(request, caller);
    const handler = this.#fixed.get(bare) ?? this.#discovery().get(bare);
    // Only the API's own paths answer with a Status.
    if (!handler && !/^\/apis?\//.test(bare)) return textResponse(404, "404 page not found\n");
    if (!handler) throw noSuchPath();
    if (request.method !== "GET" && request.method !== "HEAD") throw methodNotAllowed("this path can only be read");
    return handler(request, query);
  }

  #discovery(): ReadonlyMap<string, PathHandler> {
    const { types } = this.#catalog;
    if (this.#discovered?.types !== types) this.#discovered = { types, handlers: discoveryRoutes(this.#catalog) };
    return this.#discovered.handlers;
  }
}

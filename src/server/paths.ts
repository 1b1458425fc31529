// Everything that is served outside the resources: health, version and discovery.
import type { ResourceType } from "../model/kinds.ts";
import type { Awaitable } from "../model/objects.ts";
import { methodNotAllowed, noSuchPath } from "../model/status.ts";
import type { Catalog } from "../registry/catalog.ts";
import { discoveryDocuments } from "./discovery.ts";
import { type HealthChecks, healthResponse } from "./health.ts";
import { type HttpRequest, type HttpResponse, header, jsonResponse } from "./http.ts";
import { negotiate, objectResponse } from "./output.ts";

export type PathHandler = (request: HttpRequest, query: URLSearchParams) => Awaitable<HttpResponse>;

const PROBES = ["healthz", "livez", "readyz"];

/** Clients choose their features by this, so it is the version of Kubernetes that kubevouch answers as. */
const VERSION = {
  major: "1",
  minor: "34",
  emulationMajor: "1",
  emulationMinor: "34",
  minCompatibilityMajor: "1",
  minCompatibilityMinor: "33",
  gitVersion: "v1.34.3+kubevouch",
  gitCommit: "",
  gitTreeState: "",
  buildDate: "",
  goVersion: "",
  compiler: `node ${process.version}`,
  platform: `${process.platform}/${process.arch}`,
};

export class PathRoutes {
  readonly #catalog: Catalog;
  readonly #fixed = new Map<string, PathHandler>();
  #discovered: { types: readonly ResourceType[]; handlers: Map<string, PathHandler> } | undefined;

  constructor(catalog: Catalog, checks: HealthChecks) {
    this.#catalog = catalog;
    this.add("/", () =>
      jsonResponse(200, { paths: [...this.#fixed.keys(), ...this.#discovery().keys()].sort().slice(1) }),
    );
    this.add("/version", () => jsonResponse(200, VERSION));
    for (const probe of PROBES) {
      this.add(`/${probe}`, (_, query) => healthResponse(probe, checks, query));
      for (const check of checks)
        this.add(`/${probe}/${check[0]}`, (_, query) => healthResponse(probe, new Map([check]), query));
    }
  }

  add(path: string, handler: PathHandler): void {
    this.#fixed.set(path, handler);
  }

  serve(request: HttpRequest, path: string, query: URLSearchParams): Awaitable<HttpResponse> {
    const bare = path.length > 1 && path.endsWith("/") ? path.slice(0, -1) : path;
    const handler = this.#fixed.get(bare) ?? this.#discovery().get(bare);
    if (!handler) throw noSuchPath();
    if (request.method !== "GET" && request.method !== "HEAD") throw methodNotAllowed("this path can only be read");
    return handler(request, query);
  }

  #discovery(): Map<string, PathHandler> {
    const { types } = this.#catalog;
    if (this.#discovered?.types !== types) this.#discovered = { types, handlers: discoveryHandlers(types) };
    return this.#discovered.handlers;
  }
}

function discoveryHandlers(types: readonly ResourceType[]): Map<string, PathHandler> {
  const handlers = new Map<string, PathHandler>();
  for (const [path, document] of discoveryDocuments(types)) {
    handlers.set(path, (request) => objectResponse(negotiate(header(request, "accept")), 200, document));
  }
  return handlers;
}

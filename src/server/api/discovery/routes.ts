// The routes of discovery and OpenAPI, with content negotiation and ETags.
// Upstream: k8s.io/apiserver/pkg/server/routes/openapi.go.
import { subtle } from "node:crypto";
import type { Awaitable } from "../../../base/async.ts";
import type { ResourceType } from "../../../model/kinds.ts";
import { notAcceptable } from "../../../model/status.ts";
import type { Catalog, ServedKind } from "../../../registry/catalog.ts";
import { type HttpRequest, type HttpResponse, header } from "../../transport/http.ts";
import { type MediaRange, matchesMediaType, parseAccept } from "../accept.ts";
import { negotiate, objectResponse } from "../output.ts";
import { AGGREGATED_TYPE, aggregatedDocument } from "./aggregated.ts";
import { discoveryDocuments, pathOfVersion } from "./groups.ts";

type Route = (request: HttpRequest) => Awaitable<HttpResponse>;

const JSON_TYPE = "application/json";
const V2_PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
const V2_PROTOBUF_AS_ASKED = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";

/** The routes of the kinds served at this moment. Large documents are made when first asked for. */
export function discoveryRoutes(catalog: Catalog): Map<string, Route> {
  const { types } = catalog;
  const kinds = types.flatMap(({ group, version, plural }) => catalog.find(group, version, plural) ?? []);
  const routes = new Map<string, Route>([["/openapi/v2", openApiV2Route(kinds)], ...openApiV3Routes(kinds)]);
  for (const [path, document] of discoveryDocuments(types)) {
    const plain = plainRoute(document);
    const isRoot = path === "/api" || path === "/apis";
    routes.set(
      path,
      isRoot
        ? orAggregated(
            plain,
            types.filter(({ group }) => (group === "") === (path === "/api")),
          )
        : plain,
    );
  }
  return routes;
}

/** With many CRDs a document is large, so each format of it is written out once. */
function plainRoute(document: unknown): Route {
  const written = new Map<string, HttpResponse>();
  return async (request) => {
    const output = negotiate(header(request, "accept"));
    const response = written.get(output.format) ?? objectResponse(output, 200, document);
    written.set(output.format, response);
    await request.connection?.reserve((response.body as string).length);
    return { ...response, headers: { ...response.headers } };
  };
}

function orAggregated(plain: Route, types: readonly ResourceType[]): Route {
  const aggregated = cachedRoute(AGGREGATED_TYPE, () => JSON.stringify(aggregatedDocument(types)));
  return (request) => {
    const wanted = acceptedRanges(request).find((range) => isAggregated(range) || !range.parameters.has("as"));
    return wanted && isAggregated(wanted) ? aggregated(request) : plain(request);
  };
}

function isAggregated({ type, parameters }: MediaRange): boolean {
  return `${type};g=${parameters.get("g")};v=${parameters.get("v")};as=${parameters.get("as")}` === AGGREGATED_TYPE;
}

function openApiV2Route(kinds: readonly ServedKind[]): Route {
  const json = cachedRoute(JSON_TYPE, async () => (await import("./openapi-v2.ts")).openApiV2Json(kinds));
  const protobuf = cachedRoute(V2_PROTOBUF, async () => (await import("./openapi-v2.ts")).openApiV2Protobuf(kinds));
  return negotiatedRoute([JSON_TYPE, json], [V2_PROTOBUF, protobuf], [V2_PROTOBUF_AS_ASKED, protobuf]);
}

function openApiV3Routes(served: readonly ServedKind[]): [string, Route][] {
  const versions = new Map<string, ServedKind[]>();
  for (const kind of served) {
    const path = pathOfVersion(kind.type);
    if (!versions.has(path)) versions.set(path, []);
    versions.get(path)?.push(kind);
  }
  const index = Array.from(versions.keys(), (path) => [path.slice(1), { serverRelativeURL: `/openapi/v3${path}` }]);
  const documents = Array.from(versions, ([path, kinds]): [string, Route] => [
    `/openapi/v3${path}`,
    jsonOnly(async () => (await import("./openapi-v3.ts")).openApiV3(kinds)),
  ]);
  return [["/openapi/v3", jsonOnly(() => JSON.stringify({ paths: Object.fromEntries(index) }))], ...documents];
}

function jsonOnly(make: () => Awaitable<string | Buffer>): Route {
  return negotiatedRoute([JSON_TYPE, cachedRoute(JSON_TYPE, make)]);
}

function negotiatedRoute(...offers: (readonly [type: string, route: Route])[]): Route {
  return (request) => {
    const [chosen] = acceptedRanges(request).flatMap((range) =>
      offers.filter(([type]) => matchesMediaType(range, type)),
    );
    if (!chosen) throw notAcceptable(`this document comes as ${offers.map(([type]) => type).join(" or ")}`);
    return chosen[1](request);
  };
}

function acceptedRanges(request: HttpRequest): MediaRange[] {
  return parseAccept(header(request, "accept"));
}

/** Builds the body once, and answers 304 to a client that sends its ETag. */
function cachedRoute(contentType: string, make: () => Awaitable<string | Buffer>): Route {
  const build = async (): Promise<{ body: Buffer; etag: string }> => {
    const made = await make();
    const body = typeof made === "string" ? Buffer.from(made) : made;
    return { body, etag: `"${Buffer.from(await subtle.digest("SHA-256", body)).toString("hex")}"` };
  };
  let built: ReturnType<typeof build> | undefined;
  return async (request) => {
    built ??= build();
    const { body, etag } = await built;
    const headers = { etag, vary: "Accept" };
    if (header(request, "if-none-match")?.includes(etag)) return { code: 304, headers, body: "" };
    await request.connection?.reserve(body.length);
    return { code: 200, headers: { ...headers, "content-type": contentType }, body };
  };
}

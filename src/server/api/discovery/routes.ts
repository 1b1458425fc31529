// The routes of discovery and OpenAPI, with content negotiation and ETags.
// Upstream: k8s.io/apiserver/pkg/server/routes/openapi.go.
import { createHash } from "node:crypto";
import type { Awaitable } from "../../../base/async.ts";
import type { ResourceType } from "../../../model/kinds.ts";
import { notAcceptable } from "../../../model/status.ts";
import type { Catalog, ServedKind } from "../../../registry/catalog.ts";
import { type HttpRequest, type HttpResponse, header } from "../../transport/http.ts";
import { type MediaRange, matchesMediaType, parseAccept } from "../accept.ts";
import { negotiate, objectResponse } from "../output.ts";
import { AGGREGATED_TYPE, aggregatedDocument } from "./aggregated.ts";
import { discoveryDocuments, pathOfVersion } from "./groups.ts";
import { OPENAPI_INFO } from "./version.ts";

type Route = (request: HttpRequest) => Awaitable<HttpResponse>;

const JSON_TYPE = "application/json";
const V2_PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
const V2_PROTOBUF_AS_ASKED = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";

/** The routes of the kinds served at this moment. Large documents are made when first asked for. */
export function discoveryRoutes(catalog: Catalog): Map<string, Route> {
  const { types } = catalog;
  const routes = new Map<string, Route>([["/openapi/v2", openApiV2()], ...openApiV3Routes(catalog)]);
  for (const [path, document] of discoveryDocuments(types)) {
    const plain: Route = (request) => objectResponse(negotiate(header(request, "accept")), 200, document);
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

/** kubectl and helm fail without this document, and leave validation to the server for kinds that it lacks. */
function openApiV2(): Route {
  const json = cachedRoute(JSON_TYPE, () =>
    JSON.stringify({ swagger: "2.0", info: OPENAPI_INFO, paths: {}, definitions: {} }),
  );
  // An empty body is a valid protobuf message with no fields set.
  const protobuf = cachedRoute(V2_PROTOBUF, () => "");
  return negotiatedRoute([JSON_TYPE, json], [V2_PROTOBUF, protobuf], [V2_PROTOBUF_AS_ASKED, protobuf]);
}

function openApiV3Routes(catalog: Catalog): [string, Route][] {
  const versions = new Map<string, ServedKind[]>();
  for (const type of catalog.types) {
    const [path, kind] = [pathOfVersion(type), catalog.find(type.group, type.version, type.plural)];
    if (kind) versions.set(path, [...(versions.get(path) ?? []), kind]);
  }
  const index = Array.from(versions.keys(), (path) => [path.slice(1), { serverRelativeURL: `/openapi/v3${path}` }]);
  const documents = Array.from(versions, ([path, kinds]): [string, Route] => [
    `/openapi/v3${path}`,
    jsonOnly(async () => (await import("./openapi-v3.ts")).openApiV3(kinds)),
  ]);
  return [["/openapi/v3", jsonOnly(() => ({ paths: Object.fromEntries(index) }))], ...documents];
}

function jsonOnly(make: () => Awaitable<object>): Route {
  return negotiatedRoute([JSON_TYPE, cachedRoute(JSON_TYPE, async () => JSON.stringify(await make()))]);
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
function cachedRoute(contentType: string, make: () => Awaitable<string>): Route {
  const build = async (): Promise<{ body: string; etag: string }> => {
    const body = await make();
    return { body, etag: `"${createHash("sha256").update(body).digest("hex")}"` };
  };
  let built: ReturnType<typeof build> | undefined;
  return async (request) => {
    built ??= build();
    const { body, etag } = await built;
    const headers = { etag, vary: "Accept" };
    if (header(request, "if-none-match")?.includes(etag)) return { code: 304, headers, body: "" };
    return { code: 200, headers: { ...headers, "content-type": contentType }, body };
  };
}

// Counts requests. Label values come from the server's own tables, so a caller cannot multiply the series.
// Upstream: k8s.io/apiserver/pkg/endpoints/metrics/metrics.go.
import { type Counter, type Histogram, type MetricFamily, type Metrics, OVERFLOW } from "../../../base/metrics.ts";
import type { RequestInfo } from "../../../model/request-info.ts";
import type { Catalog } from "../../../registry/catalog.ts";
import { endOf, type HttpRequest, type HttpResponse, header, isStream, type Stream } from "../../transport/http.ts";
import type { AuthOutcome } from "../caller.ts";
import type { PathRoutes } from "../paths.ts";

type ResourceLabels = readonly [
  group: string,
  version: string,
  resource: string,
  subresource: string,
  scope: string,
  component: string,
];

const RESOURCE_LABELS = ["group", "version", "resource", "subresource", "scope", "component"];
const NO_RESOURCE: ResourceLabels = ["", "", "", "", "", ""];
const METHODS = new Set(["GET", "POST", "PUT", "PATCH", "DELETE"]);
const DURATION_BUCKETS = [
  0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60,
];
const DECISIONS = { allow: "allowed", deny: "denied", "no-opinion": "no-opinion" };

export class RequestMetrics {
  readonly #catalog: Catalog;
  readonly #paths: PathRoutes;
  readonly #totals: MetricFamily<Counter>;
  readonly #durations: MetricFamily<Histogram>;
  readonly #longRunning: MetricFamily<Counter>;
  readonly #authentications: MetricFamily<Counter>;
  readonly #authorizations: MetricFamily<Counter>;

  constructor(metrics: Metrics, catalog: Catalog, paths: PathRoutes) {
    this.#catalog = catalog;
    this.#paths = paths;
    const labels = ["verb", "dry_run", ...RESOURCE_LABELS];
    const byResult = (name: string, help: string): MetricFamily<Counter> =>
      metrics.counter({ name, help, labels: ["result"] });
    this.#totals = metrics.counter({
      name: "apiserver_request_total",
      help: "Requests answered.",
      labels: [...labels, "code"],
    });
    this.#durations = metrics.histogram(
      { name: "apiserver_request_duration_seconds", help: "Seconds from a request to the end of its answer.", labels },
      DURATION_BUCKETS,
    );
    this.#longRunning = metrics.gauge({
      name: "apiserver_longrunning_requests",
      help: "Open watches.",
      labels: ["verb", ...RESOURCE_LABELS],
    });
    this.#authentications = byResult("authentication_attempts", "Requests by how their authentication ended.");
    this.#authorizations = byResult("authorization_attempts_total", "Requests by the authorizers' decision.");
  }

  /** Drops the series of resources and versions that are no longer served. Call it when a CRD has changed. */
  dropUnserved(): void {
    const isUnserved = ([group = "", version = "", resource = ""]: readonly string[]): boolean =>
      resource !== "" && group !== OVERFLOW && !this.#catalog.find(group, version, resource);
    this.#totals.drop((values) => isUnserved(values.slice(2)));
    this.#durations.drop((values) => isUnserved(values.slice(2)));
    this.#longRunning.drop((values) => isUnserved(values.slice(1)));
  }

  countAuthOutcome(request: HttpRequest, { user, verdict }: AuthOutcome): void {
    const presented = user || request.headers.has("authorization") || request.certificates.length > 0;
    this.#authentications.with(user ? "success" : presented ? "error" : "failure").add();
    if (verdict) this.#authorizations.with(DECISIONS[verdict.decision]).add();
  }

  /**
   * Pass `requestInfo` only for an authorized request.
   * Send the returned response: it times a streamed body to its end.
   */
  count(
    request: HttpRequest,
    requestInfo: RequestInfo | undefined,
    response: HttpResponse,
    started: number,
  ): HttpResponse {
    const verb = resolveVerb(request, requestInfo);
    const dryRun = requestInfo?.query.get("dryRun") === "All" ? "All" : "";
    const resourceLabels = requestInfo ? this.#resolveLabels(requestInfo) : NO_RESOURCE;
    this.#totals.with(verb, dryRun, ...resourceLabels, String(response.code)).add();
    const durations = this.#durations.with(verb, dryRun, ...resourceLabels);
    const finish = (): void => durations.observe((performance.now() - started) / 1000);
    const { body } = response;
    const end = endOf(response);
    if (end) void this.#whileOpen(this.#longRunning.with(verb, ...resourceLabels), end).then(finish);
    else if (!isStream(body)) finish();
    else return { ...response, body: followedBy(body, finish) };
    return response;
  }

  async #whileOpen(open: Counter, end: Promise<void>): Promise<void> {
    open.add();
    await end;
    open.add(-1);
  }

  #resolveLabels({ attributes, name }: RequestInfo): ResourceLabels {
    if (attributes.path !== undefined)
      return this.#paths.isFixed(attributes.path) ? ["", "", "", attributes.path, "", ""] : NO_RESOURCE;
    const type = this.#catalog.find(attributes.group, attributes.version, attributes.resource)?.type;
    const subresource =
      attributes.subresource && type?.subresources.find((each) => each.name === attributes.subresource)?.name;
    if (!type || subresource === undefined) return NO_RESOURCE;
    const scope = name || attributes.verb === "create" ? "resource" : attributes.namespace ? "namespace" : "cluster";
    return [type.group, type.version, type.plural, subresource, scope, "apiserver"];
  }
}

function resolveVerb(request: HttpRequest, requestInfo: RequestInfo | undefined): string {
  if (requestInfo?.attributes.verb === "list") return "LIST";
  if (requestInfo?.attributes.verb === "watch") return "WATCH";
  if (request.method === "PATCH" && header(request, "content-type")?.startsWith("application/apply-patch"))
    return "APPLY";
  return METHODS.has(request.method) ? request.method : "other";
}

async function* followedBy(body: Stream, finish: () => void): Stream {
  try {
    yield* body;
  } finally {
    finish();
  }
}

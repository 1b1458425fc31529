// Counts requests. Label values come from the server's own tables, so a caller cannot multiply the series.
import type { Count, Distribution, Family, Metrics } from "../../../base/metrics.ts";
import type { RequestInfo } from "../../../model/request-info.ts";
import type { Catalog } from "../../../registry/catalog.ts";
import { endOf, type HttpRequest, type HttpResponse, header, isStream } from "../../transport/http.ts";
import type { AuthOutcome } from "../gate.ts";
import type { PathRoutes } from "../paths.ts";

type Place = readonly [
  group: string,
  version: string,
  resource: string,
  subresource: string,
  scope: string,
  component: string,
];

const PLACE = ["group", "version", "resource", "subresource", "scope", "component"];
const NOWHERE: Place = ["", "", "", "", "", ""];
const METHODS = new Set(["GET", "POST", "PUT", "PATCH", "DELETE"]);
const SECONDS = [0.005, 0.025, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60];
const DECISIONS = { allow: "allowed", deny: "denied", "no-opinion": "no-opinion" };

export class RequestMetrics {
  readonly #catalog: Catalog;
  readonly #paths: PathRoutes;
  readonly #totals: Family<Count>;
  readonly #durations: Family<Distribution>;
  readonly #open: Family<Count>;
  readonly #authentications: Family<Count>;
  readonly #authorizations: Family<Count>;

  constructor(metrics: Metrics, catalog: Catalog, paths: PathRoutes) {
    this.#catalog = catalog;
    this.#paths = paths;
    const labels = ["verb", "dry_run", ...PLACE];
    const byResult = (name: string, help: string): Family<Count> => metrics.counter({ name, help, labels: ["result"] });
    this.#totals = metrics.counter({
      name: "apiserver_request_total",
      help: "Requests answered.",
      labels: [...labels, "code"],
    });
    this.#durations = metrics.histogram(
      { name: "apiserver_request_duration_seconds", help: "Seconds from a request to the end of its answer.", labels },
      SECONDS,
    );
    this.#open = metrics.gauge({
      name: "apiserver_longrunning_requests",
      help: "Open watches.",
      labels: ["verb", ...PLACE],
    });
    this.#authentications = byResult("authentication_attempts", "Requests by how their authentication ended.");
    this.#authorizations = byResult("authorization_attempts_total", "Requests by the authorizers' decision.");
  }

  countPassage(request: HttpRequest, { user, verdict }: AuthOutcome): void {
    const presented = user || request.headers.has("authorization") || request.certificates.length > 0;
    this.#authentications.with(user ? "success" : presented ? "error" : "failure").add();
    if (verdict) this.#authorizations.with(DECISIONS[verdict.decision]).add();
  }

  /** `target` only for an authorized request. Returns the response to send, which times a list to its end. */
  count(request: HttpRequest, target: RequestInfo | undefined, response: HttpResponse, started: number): HttpResponse {
    const verb = verbOf(request, target);
    const dryRun = target?.query.get("dryRun") === "All" ? "All" : "";
    const place = target ? this.#placeOf(target) : NOWHERE;
    this.#totals.with(verb, dryRun, ...place, String(response.code)).add();
    const durations = this.#durations.with(verb, dryRun, ...place);
    const finish = (): void => durations.observe((performance.now() - started) / 1000);
    const { body } = response;
    const end = endOf(response);
    if (end) void this.#whileOpen(this.#open.with(verb, ...place), end).then(finish);
    else if (!isStream(body)) finish();
    else return { ...response, body: followedBy(body, finish) };
    return response;
  }

  async #whileOpen(open: Count, end: Promise<void>): Promise<void> {
    open.add();
    await end;
    open.add(-1);
  }

  #placeOf({ attributes: action, name }: RequestInfo): Place {
    if (action.path !== undefined)
      return this.#paths.isFixed(action.path) ? ["", "", "", action.path, "", ""] : NOWHERE;
    const type = this.#catalog.find(action.group, action.version, action.resource)?.type;
    const subresource = action.subresource && type?.subresources.find((each) => each.name === action.subresource)?.name;
    if (!type || subresource === undefined) return NOWHERE;
    const scope = name || action.verb === "create" ? "resource" : action.namespace ? "namespace" : "cluster";
    return [type.group, type.version, type.plural, subresource, scope, "apiserver"];
  }
}

function verbOf(request: HttpRequest, target: RequestInfo | undefined): string {
  if (target?.attributes.verb === "list") return "LIST";
  if (target?.attributes.verb === "watch") return "WATCH";
  if (request.method === "PATCH" && header(request, "content-type")?.startsWith("application/apply-patch"))
    return "APPLY";
  return METHODS.has(request.method) ? request.method : "other";
}

async function* followedBy(body: AsyncIterable<string>, finish: () => void): AsyncIterable<string> {
  try {
    yield* body;
  } finally {
    finish();
  }
}

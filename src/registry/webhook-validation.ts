// Validates how a webhook is reached, for admission and conversion webhooks alike.
// Upstream: k8s.io/apiserver/pkg/util/webhook/validation.go.
import { type Causes, invalidValue, required } from "../model/causes.ts";
import { dns1035Label, dnsSubdomain } from "../model/names.ts";
import { REVIEW_VERSIONS, type ServiceReference, type WebhookClientConfig } from "../model/types/admission.ts";
import { nameCause } from "./metadata.ts";

export function* validateReviewVersions(versions: readonly string[], field: string): Causes {
  const advice = `must include ${REVIEW_VERSIONS.join(" or ")}`;
  if (versions.length === 0) return yield required(field, advice);
  const seen = new Set<string>();
  for (const [i, version] of versions.entries()) {
    if (seen.has(version)) yield invalidValue(`${field}[${i}]`, version, "is listed twice");
    else yield* nameCause(`${field}[${i}]`, version, dns1035Label);
    seen.add(version);
  }
  if (!REVIEW_VERSIONS.some((version) => seen.has(version))) yield invalidValue(field, versions, advice);
}

export function* validateClientConfig({ url, service }: WebhookClientConfig, field: string): Causes {
  if ((url === undefined) === (service === undefined)) yield required(field, "give either url or service");
  else if (service) yield* validateService(service, `${field}.service`);
  else {
    const problem = urlProblem(url ?? "");
    // The URL is not quoted, since it may hold a password.
    if (problem) yield invalidValue(`${field}.url`, undefined, problem);
  }
}

function urlProblem(text: string): string | undefined {
  if (!/^https:\/\/[^/]/i.test(text) || /[\\\p{Cc}]/u.test(text) || !URL.canParse(text))
    return "must have the form https://host[:port][/path]";
  const { username, password, search, hash } = new URL(text);
  return username || password || search || hash ? "may have no user, password, query or fragment" : undefined;
}

function* validateService({ namespace, name, port = 0, path = "" }: ServiceReference, field: string): Causes {
  if (!name) yield required(`${field}.name`);
  if (!namespace) yield required(`${field}.namespace`);
  if (port < 1 || port > 65535) yield invalidValue(`${field}.port`, port, "must be between 1 and 65535");
  if (path === "" || path === "/") return;
  if (!path.startsWith("/")) yield invalidValue(`${field}.path`, path, "must start with '/'");
  for (const segment of path.replace(/^\/|\/$/g, "").split("/")) {
    const problem = dnsSubdomain(segment);
    if (problem) return yield invalidValue(`${field}.path`, path, `each segment ${problem}`);
  }
}

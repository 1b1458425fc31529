// The answers of /healthz, /livez and /readyz.
// Upstream: k8s.io/apiserver/pkg/server/healthz/healthz.go.
import type { Awaitable } from "../../base/async.ts";
import { type HttpResponse, textResponse } from "../transport/http.ts";

/** Each check passes unless it throws. */
export type HealthChecks = ReadonlyMap<string, () => Awaitable<void>>;

/** Answers `/PROBE` and `/PROBE/CHECK`. Anybody may ask, so a failure gives no reason. */
export async function healthResponse(
  probe: string,
  checks: HealthChecks,
  query: URLSearchParams,
): Promise<HttpResponse> {
  const excluded = query.getAll("exclude").flatMap((names) => names.split(",").map((name) => name.trim()));
  let failed = false;
  let report = "";
  for (const [name, check] of checks) {
    const passed = excluded.includes(name) || (await passes(check));
    failed ||= !passed;
    report += passed ? `[+]${name} ${excluded.includes(name) ? "excluded: ok" : "ok"}\n` : `[-]${name} failed\n`;
  }
  const unknown = excluded.filter((name) => !checks.has(name)).map((name) => JSON.stringify(name));
  if (unknown.length > 0) report += `warn: there is no check to exclude by the name ${unknown.join(", ")}\n`;
  if (failed) return textResponse(500, `${report}${probe} check failed\n`);
  return textResponse(200, query.has("verbose") ? `${report}${probe} check passed\n` : "ok");
}

async function passes(check: () => Awaitable<void>): Promise<boolean> {
  try {
    await check();
    return true;
  } catch {
    return false;
  }
}

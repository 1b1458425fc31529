// The line that --v=3 logs for each request.
// Upstream: k8s.io/apiserver/pkg/server/httplog.
import type { Clock } from "../../base/clock.ts";
import type { Log } from "../../base/log.ts";
import { type App, header } from "../transport/http.ts";

/** A watch is logged when it starts. The query is left out, since a client may have put a credential there. */
export function withRequestLog(app: App, log: Log, clock: Clock): App {
  return async (request) => {
    const startedAt = clock.now();
    const response = await app(request);
    log.info("answered a request", {
      method: request.method,
      path: request.url.split("?", 1)[0],
      code: response.code,
      milliseconds: clock.now() - startedAt,
      userAgent: header(request, "user-agent"),
    });
    return response;
  };
}

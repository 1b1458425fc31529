// The three points at which a request is audited. Without an audit log, none of these filters is in the chain.
// Upstream: k8s.io/apiserver/pkg/endpoints/filters/audit.go.
import type { Auditor } from "../audit/request-audit.ts";
import type { AuthOutcome, RequestCaller } from "../caller.ts";
import type { AuthHandler, Handler } from "./handler.ts";
import { toStatusError } from "./response.ts";

interface Deps {
  readonly auditor: Auditor | undefined;
}

/** Starts the request's audit, and records its failure at any later stage. */
export function withAuditInit(next: Handler, { auditor }: Deps): Handler {
  if (!auditor) return next;
  return async (request) => {
    const audit = auditor(request.http, request.requestInfo.attributes, request.auditID);
    try {
      return await next({ ...request, http: audit.request, audit });
    } catch (thrown) {
      await audit.recordFailure(toStatusError(thrown));
      throw thrown;
    }
  };
}

/** Records who asked and what was decided, for a refused request too, before anything is done. */
export function withAuditRequestReceived(next: AuthHandler<AuthOutcome>, { auditor }: Deps): AuthHandler<AuthOutcome> {
  if (!auditor) return next;
  return async (request, auth) => {
    await request.audit?.recordRequestReceived(auth);
    return await next(request, auth);
  };
}

/** Records the response. It may read a whole list to do so, and therefore runs while the request has its seat. */
export function withAuditResponse(next: AuthHandler<RequestCaller>, { auditor }: Deps): AuthHandler<RequestCaller> {
  if (!auditor) return next;
  return async (request, caller) => {
    const response = await next(request, caller);
    return request.audit ? await request.audit.recordResponse(response) : response;
  };
}

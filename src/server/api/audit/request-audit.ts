// Records one request's audit events, and holds the request back for as long as the audit mode asks.
// Upstream: k8s.io/apiserver/pkg/audit/context.go.

import { AuditContext, type Auditing } from "../../../audit/context.ts";
import { sourceAddresses } from "../../../audit/event.ts";
import type { Stage } from "../../../audit/policy.ts";
import type { Verdict } from "../../../authz/authorizer.ts";
import { explain } from "../../../authz/explain.ts";
import type { Counter } from "../../../base/metrics.ts";
import type { Annotate } from "../../../model/annotate.ts";
import type { Attributes } from "../../../model/attributes.ts";
import { internalError, type StatusError } from "../../../model/status.ts";
import { ANONYMOUS } from "../../../model/users.ts";
import { LazyJson, LazyObject } from "../../../registry/write/lazy.ts";
import type { AuditMode } from "../../config/options.ts";
import { endOf, type HttpRequest, type HttpResponse, header } from "../../transport/http.ts";
import type { AuthOutcome } from "../caller.ts";
import { readResponse } from "./response-body.ts";

export type Auditor = (request: HttpRequest, attributes: Attributes, id: string) => RequestAudit;

interface Setup extends Auditing {
  readonly mode: AuditMode;
  readonly rejected: Counter;
}

const BEARER = /^\s*bearer (\S+)/i;

export class RequestAudit {
  readonly annotate: Annotate;
  /** The request to serve in place of the original. It shows its body to the audit. */
  readonly request: HttpRequest;
  readonly #setup: Setup;
  readonly #trail: AuditContext;
  readonly #isWatch: boolean;
  /** Undefined until somebody has authenticated. */
  #username: string | undefined;
  #hasReadBody = false;

  constructor(setup: Setup, request: HttpRequest, attributes: Attributes, id: string) {
    const claimed = [header(request, "x-forwarded-for"), header(request, "x-real-ip")] as const;
    const sourceIPs = sourceAddresses(...claimed, request.peerAddress);
    const trail = new AuditContext(setup, {
      id,
      url: request.url,
      action: attributes,
      sourceIPs,
      userAgent: header(request, "user-agent"),
      bearerToken:
        request.certificates.length === 0 ? BEARER.exec(header(request, "authorization") ?? "")?.[1] : undefined,
    });
    this.#setup = setup;
    this.#trail = trail;
    this.#isWatch = attributes.verb === "watch";
    this.annotate = trail.annotate;
    const body = (): Promise<Uint8Array> => {
      this.#hasReadBody = true;
      return request.body();
    };
    this.request = { ...request, body, onDecoded: (value) => this.#recordBody(value) };
  }

  /** For allowed and refused requests alike. In blocking-strict mode it throws if the event cannot be written. */
  async recordRequestReceived({ user, impersonatedUser, verdict }: AuthOutcome): Promise<void> {
    this.#trail.identify(user);
    if (!user) return;
    this.#username = user.username;
    const written = await this.#record("RequestReceived");
    this.#trail.impersonate(impersonatedUser);
    // After a refused impersonation the verdict is not about this request.
    if (verdict && (impersonatedUser || !header(this.request, "impersonate-user"))) this.#annotateWith(verdict);
    if (written || this.#setup.mode !== "blocking-strict") return;
    this.#setup.rejected.add();
    throw internalError("the request was not carried out, because the audit log cannot be written");
  }

  /** A list is recorded before it is sent, so a client that hangs up cannot read it without an event. */
  async recordResponse(given: HttpResponse): Promise<HttpResponse> {
    const end = endOf(given);
    const reads = !end && this.#trail.wantsResponse;
    const { response, value, isTaken } = reads
      ? await readResponse(given, this.#username ?? ANONYMOUS, (json) => this.#trail.answeredJson(json))
      : { response: given, value: undefined, isTaken: false };
    if (reads && value === undefined && !isTaken) this.annotate("audit.k8s.io/truncated", "true");
    this.#trail.answered(response.code, value);
    await this.#record(end ? "ResponseStarted" : "ResponseComplete");
    void end?.then(() => this.#record("ResponseComplete"));
    return response;
  }

  async recordFailure(error: StatusError): Promise<void> {
    this.#trail.failed(error.toStatus(), this.#hasReadBody);
    const isAuthenticated = this.#username !== undefined;
    if (this.#isWatch || !isAuthenticated) await this.#record("ResponseStarted");
    if (isAuthenticated) await this.#record("ResponseComplete");
  }

  /** A heavy body is parsed only if tokens must be looked for in it. */
  #recordBody(body: unknown): void {
    const trail = this.#trail;
    if (!(body instanceof LazyJson) || body.isParsed) trail.sent(body instanceof LazyJson ? body.value : body);
    else {
      const metadata = body instanceof LazyObject ? body.identity : {};
      if (!trail.readsRequest) trail.sent({ metadata });
      else if (!trail.sentJson(body instanceof LazyObject ? body.wholeJson : body.json, metadata))
        trail.sent(body.value);
    }
  }

  #annotateWith(verdict: Verdict): void {
    const evidence = verdict.decision === "no-opinion" ? undefined : explain(verdict.because);
    const remarks = verdict.decision === "allow" ? [] : [verdict.reason, verdict.error];
    this.annotate("authorization.k8s.io/decision", verdict.decision === "allow" ? "allow" : "forbid");
    this.annotate("authorization.k8s.io/reason", [evidence, ...remarks].filter(Boolean).join("; "));
  }

  #record(stage: Stage): Promise<boolean> | true {
    const written = this.#trail.record(stage);
    return this.#setup.mode === "batch" || written;
  }
}

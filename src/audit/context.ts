// Collects what is known of one request, and writes its audit events.
// Upstream: k8s.io/apiserver/pkg/audit/context.go.

import type { Clock } from "../base/clock.ts";
import { cloneJson } from "../base/json.ts";
import type { Annotate } from "../model/annotate.ts";
import type { Attributes } from "../model/attributes.ts";
import type { KubeObject } from "../model/objects.ts";
import type { Status } from "../model/status.ts";
import type { UserInfo } from "../model/users.ts";
import { userJson } from "../model/users.ts";
import {
  buildFailureStatus,
  dropManagedFields,
  microTime,
  objectReference,
  truncateName,
  truncateText,
} from "./event.ts";
import { type AuditRule, ruleFor, type Stage } from "./policy.ts";
import { carriesTokens, quotesToken, REDACTED, redactTokens, withoutSignatures } from "./redact.ts";
import type { AuditWriter } from "./writer.ts";

export interface Auditing {
  readonly rules: readonly AuditRule[];
  readonly writer: Pick<AuditWriter, "write">;
  readonly clock: Clock;
}

export interface ReceivedRequest {
  readonly id: string;
  readonly url: string;
  readonly action: Attributes;
  readonly sourceIPs: readonly string[];
  readonly userAgent: string | undefined;
}

const MAX_ANNOTATIONS = 256;

export class AuditContext {
  readonly #auditing: Auditing;
  readonly #arrival: ReceivedRequest;
  readonly #received: number;
  readonly #annotations = new Map<string, string>();
  /** Undefined while the caller is unknown, and where the policy wants no event. */
  #rule: AuditRule | undefined;
  #user: UserInfo | undefined;
  #impersonated: UserInfo | undefined;
  #objectRef: object | undefined;
  #responseStatus: object | undefined;
  #requestObject: unknown;
  #responseObject: unknown;
  #tokens: readonly string[] = [];

  constructor(auditing: Auditing, arrival: ReceivedRequest) {
    this.#auditing = auditing;
    this.#arrival = arrival;
    this.#received = auditing.clock.now();
    this.#objectRef = objectReference(arrival.action);
  }

  readonly annotate: Annotate = (key, value) => {
    if (!this.#annotations.has(key) && this.#annotations.size < MAX_ANNOTATIONS) this.#annotations.set(key, value);
  };

  /** Bodies outside the resources, such as a webhook's, are never recorded. */
  get wantsResponse(): boolean {
    return this.#rule?.level === "RequestResponse" && this.#arrival.action.path === undefined;
  }

  identify(user: UserInfo | undefined): void {
    const rule = ruleFor(this.#auditing.rules, user, this.#arrival.action);
    this.#rule = rule?.level === "None" ? undefined : rule;
    this.#user = user;
  }

  impersonate(user: UserInfo | undefined): void {
    this.#impersonated = user;
  }

  /** Takes a copy, since admission goes on to change the body. */
  sent(body: unknown): void {
    if (!this.#rule) return;
    const { action } = this.#arrival;
    if (action.verb === "create" || action.verb === "update")
      this.#objectRef = objectReference(action, (body as KubeObject).metadata);
    if (this.#rule.level === "Metadata" && !carriesTokens(action)) return;
    const copy = cloneJson(body);
    this.#tokens = this.#clean(copy);
    if (this.#rule.level !== "Metadata" && action.path === undefined) this.#requestObject = copy;
  }

  /** Takes ownership of `body`, and may change it. */
  answered(code: number, body?: unknown): void {
    this.#responseStatus = { metadata: {}, code };
    if (body !== undefined) this.#clean(body);
    this.#responseObject = body;
  }

  failed(status: Status, afterReadingBody: boolean): void {
    const failure = buildFailureStatus(status, afterReadingBody && carriesTokens(this.#arrival.action));
    this.#responseStatus = { ...failure, kind: undefined, apiVersion: undefined };
    if (this.wantsResponse) this.#responseObject = failure;
  }

  /** Resolves when the event is written, or to false when it is lost. True where the policy wants none. */
  record(stage: Stage): Promise<boolean> | true {
    const rule = this.#rule;
    if (!rule || rule.omitStages.includes(stage)) return true;
    return this.#auditing.writer.write(withoutSignatures(JSON.stringify(this.#event(rule, stage))), rule.level);
  }

  #clean(body: unknown): string[] {
    if (this.#rule?.omitManagedFields) dropManagedFields(body);
    return carriesTokens(this.#arrival.action) ? redactTokens(body, this.#tokens) : [];
  }

  #event({ level }: AuditRule, stage: Stage): object {
    const { id, url, action, sourceIPs, userAgent } = this.#arrival;
    return {
      kind: "Event",
      apiVersion: "audit.k8s.io/v1",
      level,
      auditID: id,
      stage,
      requestURI: truncateText(url),
      verb: truncateName(action.verb) ?? "",
      user: this.#user ? userJson(this.#user) : {},
      impersonatedUser: this.#impersonated && userJson(this.#impersonated),
      sourceIPs,
      userAgent: truncateName(userAgent),
      objectRef: this.#objectRef,
      responseStatus: this.#responseStatus,
      requestObject: this.#requestObject,
      responseObject: this.#responseObject,
      requestReceivedTimestamp: microTime(this.#received),
      stageTimestamp: microTime(stage === "RequestReceived" ? this.#received : this.#auditing.clock.now()),
      annotations: this.#annotations.size > 0 ? Object.fromEntries(this.#shownAnnotations()) : undefined,
    };
  }

  /** The server's own annotations are never redacted, or a client could erase them by sending their text as a token. */
  *#shownAnnotations(): Iterable<[string, string]> {
    for (const [key, value] of this.#annotations) {
      const isOwn = /^(authorization|authentication)\.(k8s|kubernetes)\.io\//.test(key);
      const hidden = !isOwn && carriesTokens(this.#arrival.action) && quotesToken(value, this.#tokens);
      yield [key, hidden ? REDACTED : truncateText(value)];
    }
  }
}

// Collects what is known of one request, and writes its audit events.
// Upstream: k8s.io/apiserver/pkg/audit/context.go.

import type { Clock } from "../base/clock.ts";
import { cloneJson } from "../base/json.ts";
import type { AdmittedObjects, Annotate } from "../model/annotate.ts";
import type { Attributes } from "../model/attributes.ts";
import type { KubeObject } from "../model/objects.ts";
import type { Status } from "../model/status.ts";
import type { UserInfo } from "../model/users.ts";
import { userJson } from "../model/users.ts";
import { REDACTED, tokenMatcher, tokensInSecret } from "../tokens/quoted-tokens.ts";
import { recordedJson, withMember } from "./body-json.ts";
import {
  buildFailureStatus,
  dropManagedFields,
  microTime,
  objectReference,
  truncateName,
  truncateText,
} from "./event.ts";
import { type AuditRule, ruleFor, type Stage } from "./policy.ts";
import { carriesTokens, redactTokens, withoutSignatures, withoutTokens } from "./redact.ts";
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
  /** Only where the request stands or falls by it, or a client could erase any text by sending it as a token. */
  readonly bearerToken?: string | undefined;
}

interface Annotation {
  readonly value: string;
  /** Present where admission wrote it. */
  readonly shown: AdmittedObjects | undefined;
}

const MAX_ANNOTATIONS = 256;

export class AuditContext {
  readonly #auditing: Auditing;
  readonly #arrival: ReceivedRequest;
  readonly #received: number;
  readonly #annotations = new Map<string, Annotation>();
  /** Undefined while the caller is unknown, and where the policy wants no event. */
  #rule: AuditRule | undefined;
  #user: UserInfo | undefined;
  #impersonated: UserInfo | undefined;
  #objectRef: object | undefined;
  #responseStatus: object | undefined;
  #requestObject: unknown;
  #responseObject: unknown;
  #requestJson: string | undefined;
  #responseJson: string | undefined;
  #tokens: readonly string[] = [];

  constructor(auditing: Auditing, arrival: ReceivedRequest) {
    this.#auditing = auditing;
    this.#arrival = arrival;
    this.#received = auditing.clock.now();
    this.#objectRef = objectReference(arrival.action);
  }

  readonly annotate: Annotate = (key, value, shown) => {
    if (!this.#annotations.has(key) && this.#annotations.size < MAX_ANNOTATIONS)
      this.#annotations.set(key, { value, shown });
  };

  /** Bodies outside the resources, such as a webhook's, are never recorded. */
  get wantsResponse(): boolean {
    return this.#rule?.level === "RequestResponse" && this.#arrival.action.path === undefined;
  }

  /** Whether `sent` looks at more of a body than the name, namespace, uid and version in its metadata. */
  get readsRequest(): boolean {
    return this.#rule !== undefined && (this.#rule.level !== "Metadata" || carriesTokens(this.#arrival.action));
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

  /** As `sent`, for a body that is at hand as JSON. False if it must be parsed and given to `sent` after all. */
  sentJson(json: string, metadata: KubeObject["metadata"]): boolean {
    this.#requestJson = this.#asRecorded(json);
    if (this.#requestJson === undefined) return false;
    this.sent({ metadata });
    this.#requestObject = undefined;
    return true;
  }

  /** Gives the body for a following `answered` that has none. False if it must be parsed after all. */
  answeredJson(json: string): boolean {
    this.#responseJson = this.#asRecorded(json);
    return this.#responseJson !== undefined;
  }

  /** Takes ownership of `body`, and may change it. */
  answered(code: number, body?: unknown): void {
    this.#responseStatus = { metadata: {}, code };
    if (body !== undefined) this.#clean(body);
    this.#responseObject = body;
  }

  failed(status: Status, afterReadingBody: boolean): void {
    const { action, bearerToken } = this.#arrival;
    this.#responseJson = undefined;
    const failure = buildFailureStatus(status, afterReadingBody && carriesTokens(action), bearerToken);
    this.#responseStatus = { ...failure, kind: undefined, apiVersion: undefined };
    if (this.wantsResponse) this.#responseObject = failure;
  }

  /** Resolves when the event is written, or to false when it is lost. True where the policy wants none. */
  record(stage: Stage): Promise<boolean> | true {
    const rule = this.#rule;
    if (!rule || rule.omitStages.includes(stage)) return true;
    const event = withMember(JSON.stringify(this.#event(rule, stage)), "requestObject", this.#requestJson);
    const line = withoutSignatures(withMember(event, "responseObject", this.#responseJson));
    return this.#auditing.writer.write(line, rule.level);
  }

  #asRecorded(json: string): string | undefined {
    if (carriesTokens(this.#arrival.action)) return undefined;
    return recordedJson(json, this.#rule?.omitManagedFields ?? false);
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

  /**
   * Only admission's annotations are searched for the body's tokens, or a client could erase the server's own by
   * sending their text as a token. Their keys cannot tell them apart, since a policy can have any name.
   */
  *#shownAnnotations(): Iterable<[string, string]> {
    const { action, bearerToken } = this.#arrival;
    let quotesToken: ((text: string) => boolean) | undefined;
    for (const [key, { value, shown }] of this.#annotations) {
      const text = truncateText(value);
      if (shown && carriesTokens(action)) quotesToken ??= tokenMatcher(this.#admittedTokens());
      const isHidden = (part: string): boolean => shown !== undefined && quotesToken?.(part) === true;
      const name = key.slice(key.indexOf("/") + 1);
      yield [
        isHidden(name) ? key.slice(0, -name.length) + REDACTED : key,
        isHidden(text) ? REDACTED : withoutTokens(text, bearerToken),
      ];
    }
  }

  /** The tokens that were sent, and those of the stored and the mutated Secrets. */
  #admittedTokens(): string[] {
    const shown = new Set(Array.from(this.#annotations.values(), (annotation) => annotation.shown));
    return [...this.#tokens, ...[...shown].flatMap((each) => [each?.object, each?.oldObject].flatMap(tokensInSecret))];
  }
}

// What crosses between the main thread and a worker. Large values go as JSON text, which is one copy of memory: a
// structured clone would cost the main thread more than a parse, whether or not it needs the content.
import type { FeatureGates } from "../../../model/feature-gates.ts";
import { StatusError, tooLarge } from "../../../model/status.ts";
import type { UserInfo } from "../../../model/users.ts";
import { ConversionFailed, ConversionNeeded, type ConversionRequest } from "../../../registry/converter.ts";
import type { RequestContext } from "../../../registry/request-context.ts";
import { type Identity, LazyJson, LazyObject } from "../../../registry/write/lazy.ts";
import { weighJson } from "../../../wire/weight.ts";

/** A stage to run, with all that is needed to build its request's context anew. */
export interface StageJob {
  readonly stage: string;
  readonly input: Packed;
  readonly request: Pick<RequestContext, "subresource" | "namespace" | "name" | "dryRun" | "fieldManager">;
  /** Present if a webhook converts the kind. */
  readonly conversions: RequestContext["conversions"];
  readonly user: UserInfo;
  readonly kind: KindReference;
  readonly gates: FeatureGates;
  readonly now: number;
  /** The stored objects that earlier runs of this job asked for, by key. */
  readonly objects: ReadonlyMap<string, JsonEntry | undefined>;
}

export interface JsonEntry {
  readonly json: string;
  readonly revision: number;
}

export interface KindReference {
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly isScale: boolean;
  /** A custom kind's `Definition`, and a number that no other has. */
  readonly definition: { readonly id: number; readonly json: string } | undefined;
}

export type Job = StageJob | DecodeJob;

/** Decodes a body that is no object of a kind. */
export interface DecodeJob {
  readonly bytes: Uint8Array;
  readonly contentType: string | undefined;
}

export type Answer =
  | { readonly output: Packed; readonly warnings: readonly string[] }
  | { readonly refusal: Refusal; readonly warnings: readonly string[] }
  /** The stage reads this stored object, and is to be run again with it. */
  | { readonly needsObject: string }
  /** The stage is to be run again with the result of this. */
  | { readonly needsConversion: ConversionRequest }
  /** The stage needs a conversion that has failed with this message. */
  | { readonly conversionFailure: string }
  /** The stage asks an index, which only the main thread has. */
  | { readonly needsMainThread: true }
  /** The stack of an error that nobody expected. */
  | { readonly failure: string };

type Refusal = Pick<StatusError, "code" | "reason" | "message" | "details">;

export interface Packed {
  readonly plain: Readonly<Record<string, unknown>>;
  readonly lazy: Readonly<Record<string, { json: string; weight: number; identity: Identity | undefined }>>;
}

/** Defaults can make an object fifty times its body. What is this far past any object's limit goes no further. */
const MAX_OUTPUT_CHARACTERS = 16 * 2 ** 20;

/** A worker weighs what it returns, so a stage's output may be light again. */
export function packOutput(record: object): Packed {
  return pack(record, (json, { weight }) => {
    if (json.length > MAX_OUTPUT_CHARACTERS)
      throw tooLarge(`the object would be larger than ${MAX_OUTPUT_CHARACTERS} bytes`);
    return Math.max(weight, weighJson(json));
  });
}

export function packInput(record: object): Packed {
  return pack(record, () => 0);
}

function pack(record: object, weigh: (json: string, member: LazyJson) => number): Packed {
  const packed = { plain: {} as Record<string, unknown>, lazy: {} as Record<string, Packed["lazy"][string]> };
  for (const [key, member] of Object.entries(record)) {
    if (member instanceof LazyJson) {
      const { json } = member;
      packed.lazy[key] = { json, weight: weigh(json, member), identity: identityOf(member) };
    } else packed.plain[key] = member;
  }
  return packed;
}

function identityOf(member: LazyJson): Identity | undefined {
  if (!(member instanceof LazyObject)) return undefined;
  const { name, generateName, namespace, uid, resourceVersion } = member.identity;
  return { name, generateName, namespace, uid, resourceVersion };
}

export function unpack<T>({ plain, lazy }: Packed): T {
  const record = { ...plain };
  for (const [key, { json, weight, identity }] of Object.entries(lazy))
    record[key] = identity ? LazyObject.fromJson(json, identity, weight) : new LazyJson(undefined, weight, json);
  return record as T;
}

export function toRefusal({ code, reason, message, details }: StatusError): Refusal {
  return { code, reason, message, details };
}

/** Gives the answer's warnings to `warn`, and returns its output or throws its error. */
export function outputOf<T>(answer: Answer, warn: (text: string) => void): T {
  if ("needsConversion" in answer) throw new ConversionNeeded(answer.needsConversion);
  if ("conversionFailure" in answer) throw new ConversionFailed(answer.conversionFailure);
  if (!("warnings" in answer))
    throw new Error(`on a worker thread: ${"failure" in answer ? answer.failure : "no output"}`);
  for (const warning of answer.warnings) warn(warning);
  if ("output" in answer) return unpack(answer.output);
  const { code, reason, message, details } = answer.refusal;
  throw new StatusError(code, reason, message, details);
}

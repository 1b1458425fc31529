// The answer to a write: the object as a client would now read it.
import type { Awaitable } from "../../base/async.ts";
import type { KubeObject } from "../../model/objects.ts";
import { isShownAsStored } from "../../registry/catalog.ts";
import type { Registry, RequestContext, Stage } from "../../registry/request-context.ts";
import { LazyObject } from "../../registry/write/lazy.ts";
import { runStage } from "../../registry/write/stage.ts";
import { toObjectJson } from "../../store/stored-json.ts";
import { toYaml } from "../../wire/yaml.ts";
import { type HttpResponse, jsonTextResponse } from "../transport/http.ts";
import { isPlainJson, type Output, objectResponse } from "./output.ts";

/** The function of the kind's storage that turns the object into what is shown, if it needs one. */
type Through = "read" | "readBack" | undefined;

/** Writing YAML takes this many times as long as a stage over JSON does. */
const YAML_COST = 4;

export function writtenResponse(
  registry: Registry,
  ctx: RequestContext,
  output: Output,
  code: number,
  object: LazyObject,
): Awaitable<HttpResponse> {
  const { receipt } = ctx;
  if (receipt?.object === object && receipt.json && isPlainJson(output) && isShownAsStored(ctx.kind))
    return jsonTextResponse(code, toObjectJson(receipt.json, Number(object.identity.resourceVersion)));
  return showAnew(registry, ctx, output, code, object);
}

async function showAnew(
  registry: Registry,
  ctx: RequestContext,
  output: Output,
  code: number,
  object: LazyObject,
): Promise<HttpResponse> {
  const format = output.view ? undefined : output.format;
  const weight = object.weight * (format === "yaml" ? YAML_COST : 1);
  // A conversion webhook is asked only about what has just been stored, or would have been.
  const isConverted = ctx.kind.storage.converter !== undefined && !ctx.dryRun;
  const json = isConverted && ctx.receipt?.object === object ? ctx.receipt.json : undefined;
  const through: Through = json ? "read" : isConverted ? undefined : "readBack";
  const input = {
    object: json ? LazyObject.fromJson(json, object.identity, weight) : object,
    through,
    format,
  };
  const { shown, text } = await runStage(registry, ctx, SHOW_WRITTEN, input, weight);
  if (shown) return objectResponse(output, code, shown.value);
  if (format === "json") return jsonTextResponse(code, text);
  return { code, headers: { "content-type": "application/yaml" }, body: text };
}

/** Gives the text in a format, or without one the object, for a view. */
export const SHOW_WRITTEN: Stage<
  { object: LazyObject; through: Through; format: Output["format"] | undefined },
  { shown: LazyObject; text?: undefined } | { shown?: undefined; text: string }
> = {
  name: "show a written object",
  run({ kind }, { object, through, format }) {
    const stored: KubeObject = (through && kind.storage[through]?.(object.value)) ?? object.value;
    const shown = kind.shown?.(stored) ?? stored;
    if (!format) return { shown: LazyObject.of(shown, object.weight) };
    return { text: format === "json" ? JSON.stringify(shown) : toYaml(shown) };
  },
};

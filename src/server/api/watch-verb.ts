import type { WatchEvent } from "../../registry/watch/events.ts";
import { Watch } from "../../registry/watch/watch.ts";
import type { HttpResponse } from "../transport/http.ts";
import { eventObjects } from "./output.ts";
import type { Exchange } from "./verbs.ts";

/** Watchers of one change share its object, so it is written out once for all of them. */
const texts = new WeakMap<object, string>();

export async function watch({ resources: { registry, watches }, query, ctx, output }: Exchange): Promise<HttpResponse> {
  const view = eventObjects(output);
  const encode = ({ type, object }: WatchEvent): string =>
    `{"type":"${type}","object":${textOf(type === "ERROR" ? object : (view(object, type === "BOOKMARK") as object))}}\n`;
  return {
    code: 200,
    headers: { "content-type": "application/json" },
    body: new Watch(registry, watches, ctx, query, encode),
  };
}

function textOf(object: object): string {
  const text = texts.get(object) ?? JSON.stringify(object);
  texts.set(object, text);
  return text;
}

// A request is { method, path, body, right }. The method is POST unless given, and `right` judges the answer's body.
import { inParallel } from "../lists.mjs";

export function check(request, { code, body }) {
  if (code < 300 && request.right(body)) return body;
  throw new Error(`wrong answer to ${request.path}: ${code} ${body.message ?? JSON.stringify(body.status)}`);
}

export async function ask(client, request) {
  return check(request, await client.send(request.method ?? "POST", request.path, request.body));
}

export const checkSample = (client, requests) => inParallel(requests.slice(0, 100), (request) => ask(client, request));

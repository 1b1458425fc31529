// The request line and headers, through the whole server where only that reads them.
import assert from "node:assert/strict";
import fc from "fast-check";
import { formatLabelSelector, parseFieldSelector, parseLabelSelector } from "../../../src/model/selector-syntax.ts";
import { mutants, oneOf, textEdit } from "../mutate.ts";
import { attempt } from "../oracles.ts";
import { POD } from "../seeds.ts";
import { fuzzedEngine, verdictOf } from "../server.ts";

const PODS = "/api/v1/namespaces/default/pods";
const SELECTOR_MARKS = [..."=!(),<> \\/.-", "==", "!=", " in ", " notin "];
const URLS = [
  `${PODS}/a/status?resourceVersion=0&pretty=true&fieldValidation=Strict&fieldManager=a`,
  `${PODS}?labelSelector=a%3Da,b+notin+(b)&fieldSelector=spec.nodeName%3Dnode-a&limit=1`,
  `${PODS}?resourceVersion=1&resourceVersionMatch=NotOlderThan&includeObject=Object`,
  `${PODS}?watch=true&timeoutSeconds=1&allowWatchBookmarks=true&resourceVersion=0`,
  `${PODS}/a?gracePeriodSeconds=1&propagationPolicy=Orphan`,
  ...["/api/v1/watch/namespaces/default", "/apis/rbac.authorization.k8s.io/v1/roles", "/apis/apps/v1", "/version"],
  ...["/openapi/v3/apis/policy/v1?hash=a", "/readyz/ping?verbose&exclude=a", "/.well-known/openid-configuration"],
];
const ACCEPTS = [
  "application/json;as=Table;v=v1;g=meta.k8s.io,application/json",
  "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io;q=0.9",
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList",
  "application/vnd.kubernetes.protobuf, application/yaml;q=0.5",
  "*/*",
];

async function start(onFinished) {
  const engine = await fuzzedEngine(onFinished);
  await engine.idle();
  await engine.create(POD);
  return engine;
}

async function verdictOn(engine, user, method, url) {
  const sent = method === "GET" || method === "DELETE" ? undefined : POD;
  const { code, body } = await engine.as(user).open(method, url, sent);
  // A watch would never end by itself.
  await body[Symbol.asyncIterator]?.().return?.();
  const isStatus = code >= 400 && String(body).startsWith("{");
  return verdictOf(engine, { code, body: isStatus ? JSON.parse(String(body)) : {} });
}

export const REQUEST_TARGETS = {
  url: {
    runs: 600,
    start,
    inputs: fc.tuple(
      oneOf(["admin", "admin", "admin", "node-a", "nobody"]),
      oneOf(["GET", "GET", "GET", "GET", "PUT", "POST", "DELETE", "PATCH"]),
      mutants(URLS, textEdit([..."/?&=%+#;", "%2F", "%00", "%ff", "%2e%2e", "watch", "proxy", "9".repeat(20)])),
    ),
    // The dry run comes first and so counts, which keeps one input from changing the answer to the next.
    check: ([user, method, url], engine) =>
      verdictOn(engine, user, method, url.includes("?") ? url.replace("?", "?dryRun=All&") : `${url}?dryRun=All`),
  },
  accept: {
    runs: 300,
    start,
    inputs: fc.tuple(oneOf([PODS, `${PODS}/a`, "/apis"]), mutants(ACCEPTS, textEdit([...',;="*/ ', "q=", "NaN"]))),
    check: async ([url, accept], engine) => verdictOf(engine, await engine.as("admin", { accept }).get(url)),
  },
  "continue-token": {
    runs: 200,
    start,
    inputs: mutants(["20/default/a", "1//a"], textEdit(["/", "9".repeat(16), "\uffff"])),
    check: async (text, engine) =>
      verdictOf(
        engine,
        await engine.admin.get(`/api/v1/pods?limit=1&continue=${Buffer.from(text).toString("base64url")}`),
      ),
  },
  "label-selector": {
    runs: 1000,
    inputs: mutants(["a=b,c!=d", "a.b/c in (a, b),!d", "a notin (),b", "a>1,b<2"], textEdit(SELECTOR_MARKS)),
    check(text) {
      const parsed = attempt(() => parseLabelSelector(text));
      const matchExpressions = parsed?.value.filter(({ operator }) => operator !== "Gt" && operator !== "Lt") ?? [];
      assert.deepEqual(parseLabelSelector(formatLabelSelector({ matchExpressions })), matchExpressions);
      return parsed;
    },
  },
  "field-selector": {
    runs: 1000,
    inputs: mutants(["metadata.name=a,spec.nodeName!=", "a==b\\,c\\=\\\\"], textEdit(SELECTOR_MARKS)),
    check(text) {
      const parsed = attempt(() => parseFieldSelector(text));
      for (const { values } of parsed?.value ?? [])
        assert.deepEqual(parseFieldSelector(`a=${values[0].replace(/[\\,=]/g, "\\$&")}`)[0].values, values);
      return parsed;
    },
  },
};

import { expect, onTestFinished, test } from "vitest";
import { readUserKubeconfig } from "../../src/outbound/kubeconfig.ts";
import { listAll } from "../../src/outbound/list.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { startServer } from "../support/server.ts";
import { mockServer, refusal } from "./support.ts";

async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

const page = (next) => [200, { apiVersion: "v1", kind: "PodList", metadata: { continue: next }, items: [{}] }];

test("reads every page, names each item's kind, and can leave all but metadata on the server", async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  const { endpoint } = readUserKubeconfig([server.kubeconfig]);
  const path = "/api/v1/namespaces/default/secrets";
  for (const name of "abcde")
    await requestJson(endpoint, { method: "POST", path, body: { metadata: { name }, data: { k: "Y2FuYXJ5" } } });
  const counts = [];
  const all = await collect(
    listAll(endpoint, path, { query: { limit: "2" }, onPage: ({ count }) => counts.push(count) }),
  );
  expect(all.map(({ kind, metadata }) => `${kind}/${metadata.name}`)).toEqual([..."abcde"].map((n) => `Secret/${n}`));
  expect(counts).toEqual([2, 4, 5]);
  const bare = await collect(listAll(endpoint, path, { metadataOnly: true }));
  expect(bare).toHaveLength(5);
  expect(JSON.stringify(bare)).not.toContain("Y2FuYXJ5");
});

test.each([
  ["expires", refusal(410, "Expired"), /expired before its last page/],
  ["is refused", refusal(403), /refused/],
  ["repeats itself", page("next"), /does not advance/],
  ["stops being a list", [200, { kind: "Status" }], /not a list/],
])("a list that %s after its first page is an error", async (_, second, message) => {
  const endpoint = await mockServer(({ url }) => (url.includes("continue=") ? second : page("next")));
  await expect(collect(listAll(endpoint, "/api/v1/pods"))).rejects.toThrow(message);
});

/** Each list that starts sees a later revision, in which the first item is another. The first `expiries` lists expire. */
function expiringServer(expiries) {
  let revision = 0;
  return mockServer(({ url }) => {
    const query = new URLSearchParams(url.split("?")[1]);
    const list = (names, next) => [
      200,
      {
        apiVersion: "v1",
        kind: "PodList",
        metadata: { continue: next, resourceVersion: `${revision}` },
        items: names.map((name) => ({ metadata: { name } })),
      },
    ];
    if (query.has("continue")) return revision <= expiries ? refusal(410, "Expired") : list(["last"]);
    const first = [`of-${++revision}`, "kept"];
    return query.has("limit") ? list(first, "next") : list([...first, "last"]);
  });
}

test.each([
  [0, "of-1"],
  [1, "of-2"],
  [Number.POSITIVE_INFINITY, "of-3"],
])("a list that expires %d times gives the objects of one revision, each once", async (expiries, first) => {
  const versions = [];
  const options = { trim: ({ metadata }) => metadata.name, onPage: (each) => versions.push(each.resourceVersion) };
  const names = await collect(listAll(await expiringServer(expiries), "/api/v1/pods", options));
  expect([names, `of-${versions.at(-1)}`]).toEqual([[first, "kept", "last"], first]);
});

import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { MINUTE } from "../../../src/base/clock.ts";
import { WatchHub } from "../../../src/registry/watch/hub.ts";
import { DEFAULT_HISTORY } from "../../../src/store/history.ts";
import { binding, configMap, namespace, pod, role, secret, tokenRequest } from "../../parity/lib/objects.mjs";
import { collectionOf, pathOf, testEngine } from "../../support/engine.ts";
import { timePerReading } from "../../support/slices.ts";
import { brief, watching } from "../../support/watch.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";
const edited = (object, labels) => ({
  ...object,
  metadata: { ...object.metadata, resourceVersion: undefined, labels },
});

test("replaying any watch, with any selector, gives exactly the final list", async () => {
  const { admin, create } = await testEngine();
  await create(namespace("a"), namespace("a-2"));
  const where = { ns: fc.constantFrom("a", "a-2"), name: fc.constantFrom("p", "q", "r") };
  const labels = fc.dictionary(fc.constantFrom("tier", "n"), fc.constantFrom("web", "2", "10"), {
    noNullPrototype: true,
  });
  const writes = fc.array(
    fc.record({
      ...where,
      labels,
      node: fc.constantFrom(undefined, "n1", "n2"),
      act: fc.constantFrom("put", "put", "bind", "delete", "remove"),
    }),
    { maxLength: 12 },
  );
  const selector = fc.record({
    scope: fc.constantFrom("", "/namespaces/a"),
    labelSelector: fc.constantFrom("", "", "tier", "!tier", "tier=web", "tier notin (web)", "n>5"),
    fieldSelector: fc.constantFrom(
      "",
      "spec.nodeName=n1",
      "spec.nodeName=",
      "spec.nodeName!=n1",
      "metadata.name=p",
      "metadata.name=p,spec.nodeName=n2",
      "metadata.namespace=a-2",
    ),
    start: fc.constantFrom("state", "list", "late"),
  });
  const write = async ({ ns, name, labels, node, act }) => {
    const wanted = pod(ns, name, { nodeName: node }, { labels });
    const stored = await admin.get(pathOf(wanted));
    if (stored.code === 404) return admin.post(collectionOf(wanted), wanted);
    if (act === "put") return admin.put(pathOf(wanted), edited(stored.body, labels));
    if (act === "bind")
      return admin.post(`${pathOf(wanted)}/binding`, { metadata: { name }, target: { name: node ?? "n1" } });
    return admin.delete(pathOf(wanted), act === "remove" ? { gracePeriodSeconds: 0 } : {});
  };
  const key = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;
  const byKey = (items) => new Map(items.map(({ apiVersion, kind, ...item }) => [key(item), item]));

  const property = fc.asyncProperty(
    selector,
    fc.array(writes, { minLength: 1, maxLength: 3 }),
    async ({ scope, start, ...selectors }, rounds) => {
      const url = `/api/v1${scope}/pods?${new URLSearchParams(selectors)}`;
      const first = (await admin.get(url)).body;
      const state = byKey(start === "state" ? [] : first.items);
      const open = () =>
        watching(
          admin,
          `${url}&watch=1${start === "state" ? "" : `&resourceVersion=${first.metadata.resourceVersion}`}`,
        );
      let watch = start === "late" ? undefined : await open();
      for (const round of rounds) {
        const writing = Promise.all(round.map(write));
        if (round === rounds.at(-1)) watch ??= await open();
        await writing;
      }
      let last = 0;
      for (const { type, object } of await watch.close()) {
        const version = Number(object.metadata.resourceVersion);
        if (version > Number(first.metadata.resourceVersion) || start !== "state")
          expect(version).toBeGreaterThan(last);
        last = version;
        expect(state.has(key(object))).toBe(type !== "ADDED");
        if (type === "DELETED") state.delete(key(object));
        else state.set(key(object), byKey([object]).get(key(object)));
      }
      expect(state).toEqual(byKey((await admin.get(url)).body.items));
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 150 });
});

test("a version that has left the history is a 410, as an event and for a page", async () => {
  const { admin, create } = await testEngine({ history: { ...DEFAULT_HISTORY, steps: 2 } });
  const made = [];
  for (const name of "ab") made.push(await create(secret("default", name)));
  const page = (await admin.get(`${SECRETS}?limit=1`)).body.metadata.continue;
  for (const name of "cde") made.push(await create(secret("default", name)));
  const from = async (index) =>
    brief(
      await (
        await watching(admin, `${SECRETS}?watch=1&resourceVersion=${made[index].metadata.resourceVersion}`)
      ).close(),
    );
  expect(await from(2)).toEqual(["ADDED d", "ADDED e"]);
  expect(await from(1)).toEqual(["ERROR 410"]);
  expect((await admin.get(`${SECRETS}?limit=1&continue=${page}`)).body).toMatchObject({ code: 410, reason: "Expired" });
});

test("a quiet watch that asks for bookmarks gets the present version each minute", async () => {
  const { admin, create, clock } = await testEngine();
  const [asking, plain] = [
    await watching(admin, `${SECRETS}?watch=1&allowWatchBookmarks=true`),
    await watching(admin, `${SECRETS}?watch=1`),
  ];
  const { resourceVersion } = (await create(configMap("default", "other"))).metadata;
  clock.advance(MINUTE);
  expect(await plain.close()).toEqual([]);
  expect(asking.events).toEqual([
    { type: "BOOKMARK", object: { apiVersion: "v1", kind: "Secret", metadata: { resourceVersion } } },
  ]);
});

test("a watcher that stops reading holds up nobody, and loses nothing", async () => {
  const { admin, create } = await testEngine();
  const reader = (await admin.open("GET", `${SECRETS}?watch=1`)).body[Symbol.asyncIterator]();
  const neighbour = await watching(admin, `${SECRETS}?watch=1`);
  for (let i = 0; i < 20; i++) await create(secret("default", `s${i}`, { stringData: { a: "x".repeat(2 ** 20) } }));
  expect(await neighbour.close()).toHaveLength(20);
  for (let i = 0; i < 20; i++) expect(JSON.parse((await reader.next()).value).object.metadata.name).toBe(`s${i}`);
});

test("a watcher that is further behind than the history is dropped", async () => {
  const { admin, create, clock } = await testEngine();
  const stalled = (await admin.open("GET", `${SECRETS}?watch=1`)).body;
  await create(secret("default", "unread"));
  await clock.advance(DEFAULT_HISTORY.milliseconds + MINUTE);
  await stalled.ended;
  const reader = stalled[Symbol.asyncIterator]();
  expect(JSON.parse((await reader.next()).value)).toMatchObject({ type: "ERROR", object: { code: 410 } });
  expect((await reader.next()).done).toBe(true);
});

test("a change is offered only to the watches of its node or name", async () => {
  const { admin, create } = await testEngine();
  const subscribe = vi.spyOn(WatchHub.prototype, "subscribe");
  for (const selector of ["spec.nodeName=n1", "spec.nodeName=n2", "metadata.name=p", "metadata.name=q"])
    await admin.open("GET", `/api/v1/pods?watch=1&fieldSelector=${selector}`);
  const offers = subscribe.mock.results.map(({ value }) => vi.spyOn(value.topic, "append"));
  subscribe.mockRestore();
  await create(pod("default", "p", { nodeName: "n1" }));
  expect(offers.map((offer) => offer.mock.calls.length)).toEqual([1, 0, 1, 0]);
});

test("a watch of one node in one namespace gets no pod of another", async () => {
  const { admin, create } = await testEngine();
  await create(namespace("default-2"));
  const watch = await watching(admin, "/api/v1/namespaces/default/pods?watch=1&fieldSelector=spec.nodeName=n1");
  await create(pod("default-2", "theirs", { nodeName: "n1" }), pod("default", "ours", { nodeName: "n1" }));
  expect(brief(await watch.close())).toEqual(["ADDED ours"]);
});

test("the watchers of a large object get the very same bytes, whatever they select", async () => {
  const { admin, create } = await testEngine();
  const open = async (query) => (await admin.open("GET", `${SECRETS}?watch=1&${query}`)).body[Symbol.asyncIterator]();
  const readers = await Promise.all(["", "labelSelector=a!=b", "fieldSelector=type=Opaque"].map(open));
  await create(secret("default", "large", { stringData: { a: "x".repeat(2 ** 19) } }));
  const chunks = await Promise.all(readers.map(async (reader) => (await reader.next()).value));
  expect(chunks[0]).toBeInstanceOf(Uint8Array);
  expect(new Set(chunks).size).toBe(1);
});

describe("an open watch ends with its caller's access", () => {
  const watcher = role("default", "watcher", [{ apiGroups: [""], resources: ["secrets"], verbs: ["watch"] }]);
  const grant = binding("default", "watcher", watcher, [
    { kind: "User", name: "alice" },
    { kind: "ServiceAccount", name: "default" },
  ]);
  const tokenFor = async (admin, spec) =>
    (await admin.post("/api/v1/namespaces/default/serviceaccounts/default/token", tokenRequest(spec))).body.status
      .token;

  test("a grant, with no event of the same flush after it", async () => {
    const { admin, create, as } = await testEngine();
    // A slice that ends would let the create overtake the delete.
    timePerReading(0);
    await create(watcher, grant, secret("default", "before"));
    const watch = await watching(as("alice"), `${SECRETS}?watch=1`);
    await Promise.all([admin.delete(pathOf(grant)), create(secret("default", "after"))]);
    expect(brief(await watch.done)).toEqual(["ADDED before", "ERROR 403"]);
  });

  test.each([1, 3, 5])("a grant, with no later event, when slices end after %i ms a step", async (milliseconds) => {
    const { admin, create, as } = await testEngine();
    await create(watcher, grant);
    timePerReading(milliseconds);
    const watch = await watching(as("alice"), `${SECRETS}?watch=1`);
    await admin.delete(pathOf(grant));
    await create(secret("default", "after"));
    expect(brief(await watch.done)).toEqual(["ERROR 403"]);
  });

  test("a node's last pod that uses the Secret", async () => {
    const { admin, create, as } = await testEngine();
    const user = (name) => pod("default", name, { nodeName: "node-a", imagePullSecrets: [{ name: "s" }] });
    await create(user("one"), user("two"));
    const watch = await watching(as("node-a"), `${SECRETS}?watch=1&fieldSelector=metadata.name=s`);
    await admin.delete(pathOf(user("one")), { gracePeriodSeconds: 0 });
    await create(secret("default", "s"));
    await admin.delete(pathOf(user("two")), { gracePeriodSeconds: 0 });
    expect(brief(await watch.done)).toEqual(["ADDED s", "ERROR 403"]);
  });

  test("a token's pod", async () => {
    const { admin, create, as } = await testEngine();
    const web = await create(watcher, grant, pod("default", "web"));
    const watch = await watching(
      as(await tokenFor(admin, { boundObjectRef: { kind: "Pod", name: "web" } })),
      `${SECRETS}?watch=1`,
    );
    await admin.delete(pathOf(web));
    expect(brief(await watch.done)).toEqual(["ERROR 401"]);
  });

  test("a token's lifetime, with no write at all", async () => {
    const { admin, create, as, clock } = await testEngine();
    await create(watcher, grant);
    const watch = await watching(as(await tokenFor(admin, { expirationSeconds: 600 })), `${SECRETS}?watch=1`);
    clock.advance(12 * MINUTE);
    expect(brief(await watch.done)).toEqual(["ERROR 401"]);
  });
});

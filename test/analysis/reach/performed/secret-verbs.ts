// The experiment behind `SECRET_READING_VERBS`: an identity with one verb on Secrets tries every request and option.
import { expect, test } from "vitest";
import { SECRET_READING_VERBS } from "../../../../src/analysis/shared/equivalent-verbs.ts";
import { RESOURCE_VERBS } from "../../../../src/analysis/shared/question.ts";
import { secret } from "../../../parity/lib/objects.mjs";
import { ALICE, grant, rule, SHOP } from "../../../support/reach.ts";

const [ALL, DB] = [`${SHOP}/secrets`, `${SHOP}/secrets/db`];
const BY_NAME = "fieldSelector=metadata.name%3Ddb";
const db = (rest = {}) => secret("shop", "db", rest);
const shown = (as) => (client) => client.with({ accept: `application/json;as=${as};v=v1;g=meta.k8s.io` });
const [table, metadata] = [shown("Table"), shown("PartialObjectMetadata")];
const firstEvent = async (as, path) => {
  const { code, take, close } = await as.watch(path);
  const raw = JSON.stringify(code === 200 ? await take(1) : []);
  close();
  return { raw };
};

/** None of them changes the Secret. */
const REQUESTS = {
  get: (as) => as.get(DB),
  "get metadata": (as) => metadata(as).get(DB),
  "get a table": (as) => table(as).get(DB),
  "get a table with objects": (as) => table(as).get(`${DB}?includeObject=Object`),
  list: (as) => as.get(ALL),
  "list by name": (as) => as.get(`${ALL}?${BY_NAME}`),
  "list by data": (as) => as.get(`${ALL}?fieldSelector=data.password%3Dx`),
  watch: (as) => firstEvent(as, `${ALL}?watch=1&resourceVersion=0`),
  "watch by name": (as) => firstEvent(as, `${ALL}?watch=1&resourceVersion=0&${BY_NAME}`),
  "watch by path": (as) => firstEvent(as, "/api/v1/watch/namespaces/shop/secrets/db?resourceVersion=0"),
  proxy: (as) => as.get("/api/v1/proxy/namespaces/shop/secrets/db"),
  "create again": (as) => as.post(ALL, db()),
  "create again, dry": (as) => as.post(`${ALL}?dryRun=All`, db()),
  "create as a table": (as) => table(as).post(`${ALL}?includeObject=Object`, db()),
  "update without a body": (as) => as.put(`${DB}?dryRun=All`, ""),
  "update without data": (as) => as.put(`${DB}?dryRun=All`, db()),
  "update with other data": (as) => as.put(`${DB}?dryRun=All`, db({ stringData: { other: "x" } })),
  "update an old version": (as) => as.put(DB, db({ metadata: { resourceVersion: "1" } })),
  "update another uid": (as) => as.put(DB, db({ metadata: { uid: "x" } })),
  "update the type": (as) => as.put(DB, db({ type: "kubernetes.io/tls" })),
  "update strictly": (as) => as.put(`${DB}?fieldValidation=Strict`, db({ unknown: 1 })),
  "update as a table": (as) => table(as).put(`${DB}?dryRun=All&includeObject=Object`, db()),
  "merge nothing": (as) => as.patch(`${DB}?dryRun=All`, {}),
  "merge nothing strategically": (as) => as.patch(`${DB}?dryRun=All`, {}, "strategic"),
  "patch nothing": (as) => as.patch(`${DB}?dryRun=All`, [], "json"),
  "patch with a failing test": (as) => as.patch(DB, [{ op: "test", path: "/data/password", value: "" }], "json"),
  apply: (as) => as.patch(`${DB}?dryRun=All&fieldManager=x`, db(), "apply"),
  "apply a conflict": (as) => as.patch(`${DB}?dryRun=All&fieldManager=x`, db({ data: { password: "eA==" } }), "apply"),
  delete: (as) => as.delete(`${DB}?dryRun=All`),
  "delete in the background": (as) => as.delete(`${DB}?dryRun=All&propagationPolicy=Background`),
  "delete in the foreground": (as) => as.delete(`${DB}?dryRun=All&propagationPolicy=Foreground`),
  "delete and orphan": (as) => as.delete(`${DB}?dryRun=All&propagationPolicy=Orphan`),
  "delete with orphanDependents": (as) => as.delete(`${DB}?dryRun=All&orphanDependents=true`),
  "delete with a grace period": (as) => as.delete(`${DB}?dryRun=All&gracePeriodSeconds=30`),
  "delete another uid": (as) => as.delete(DB, { preconditions: { uid: "x" } }),
  "delete as a table": (as) => table(as).delete(`${DB}?dryRun=All&includeObject=Object`),
  "delete all": (as) => as.delete(`${ALL}?dryRun=All`),
  "delete all by name": (as) => as.delete(`${ALL}?dryRun=All&${BY_NAME}`),
};

const REVEALING = {
  get: ["get", "get a table with objects"],
  list: ["list", "list by name"],
  watch: ["watch", "watch by name", "watch by path"],
  patch: ["merge nothing", "merge nothing strategically", "patch nothing", "apply"],
  delete: ["delete in the foreground", "delete and orphan", "delete with orphanDependents"],
  deletecollection: ["delete all", "delete all by name"],
};

/** The requests whose answer has the password anywhere, in an error's message or a header too. */
async function revealing(as) {
  const replies = await Promise.all(Object.values(REQUESTS).map((send) => send(as)));
  const texts = replies.map(({ raw, headers }) => raw + JSON.stringify(headers));
  return Object.keys(REQUESTS).filter((_, i) => ["hunter2", btoa("hunter2")].some((form) => texts[i].includes(form)));
}

export function secretVerbs(scene) {
  test("the verbs that reveal it are those that the questions count", () =>
    expect(Object.keys(REVEALING)).toEqual(SECRET_READING_VERBS));

  test.each(SECRET_READING_VERBS)("%s reveals it", async (verb) => {
    const { claims, alice } = await scene([grant(ALICE, "shop", rule(verb, "secrets"))]);
    expect([claims, await revealing(alice)]).toEqual([
      ["read-secret: every Secret in namespace shop"],
      REVEALING[verb],
    ]);
  });

  test("all the other verbs together do not, even if it is immutable or has a finalizer", async () => {
    const others = RESOURCE_VERBS.filter((verb) => !SECRET_READING_VERBS.includes(verb));
    const { claims, alice, create } = await scene([grant(ALICE, "shop", rule(others.join(" "), "secrets"))]);
    expect([claims, await revealing(alice)]).toEqual([[], []]);
    await create(db({ immutable: true, metadata: { finalizers: ["example.com/keep"] } }));
    expect(await revealing(alice)).toEqual([]);
  });

  test("with a finalizer, a plain delete reveals it too", async () => {
    const { alice, create } = await scene([grant(ALICE, "shop", rule("delete", "secrets"))]);
    await create(db({ metadata: { finalizers: ["example.com/keep"] } }));
    expect(await revealing(alice)).toEqual(expect.arrayContaining(["delete", "delete as a table"]));
  });

  test.each(SECRET_READING_VERBS)("%s by name reveals it only if the request has that name", async (verb) => {
    const { claims, alice } = await scene([grant(ALICE, "shop", rule(verb, "secrets", "db"))]);
    const isNamed = verb !== "deletecollection";
    expect([claims, (await revealing(alice)).length > 0]).toEqual([
      isNamed ? ["read-secret: Secret shop/db"] : [],
      isNamed,
    ]);
  });

  test("no verb on another name reveals it", async () => {
    const { claims, alice } = await scene([grant(ALICE, "shop", rule("*", "secrets", "*"))]);
    expect([claims, await revealing(alice)]).toEqual([["read-secret: Secret shop/*"], []]);
  });

  test('the name "" is that of a request for the collection', async () => {
    const hit = await scene([grant(ALICE, "shop", rule("deletecollection", "secrets", ""))]);
    expect(hit.claims).toEqual(["read-secret: every Secret in namespace shop"]);
    expect(await revealing(hit.alice)).toContain("delete all");
    const miss = await scene([grant(ALICE, "shop", rule("get patch delete", "secrets", ""))]);
    expect([miss.claims, await revealing(miss.alice)]).toEqual([[], []]);
  });
}

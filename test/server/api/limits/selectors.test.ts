import { once } from "node:events";
import { expect, test } from "vitest";
import { configFile, reply, webhookEntry } from "../../../authz/webhook-support.ts";
import { mockServer } from "../../../outbound/support.ts";
import { adminBinding } from "../../../support/admin-binding.ts";
import { clientOf, testEngine } from "../../../support/engine.ts";
import { bearer, engineFor, head, KIB, listening, MAPS, until } from "../../../support/limits.ts";

const joined = (count, part) => Array.from({ length: count }, (_, at) => part(at)).join(",");
const LARGE = `labelSelector=${joined(2000, (at) => `!k${at}`)}`;

test.each([
  ["terms of a label selector", 1000, (count) => `labelSelector=${joined(count, (at) => `k${at}+in+(a,b)`)}`],
  ["values of a label selector", 10_000, (count) => `labelSelector=k+in+(${joined(count, (at) => `v${at}`)})`],
  ["characters of a label selector", 256 * KIB, (count) => `labelSelector=${"k".padEnd(count, "+")}`],
  ["terms of a field selector", 1000, (count) => `fieldSelector=${joined(count, () => "metadata.name!=a\\,b")}`],
  ["characters of a field selector", 256 * KIB, (count) => `fieldSelector=${"metadata.name=".padEnd(count, "a")}`],
])("the %s end at %d for the anonymous user alone", async (_, most, query) => {
  const { app, as, create } = await engineFor();
  await create(adminBinding("system:anonymous"));
  expect((await as("alice").get(`${MAPS}?${query(most + 1)}`)).code).toBe(200);
  expect((await clientOf(app).get(`${MAPS}?${query(most)}`)).code).toBe(200);
  expect(await clientOf(app).get(`${MAPS}?${query(most + 1)}`)).toMatchObject({
    code: 400,
    body: { message: expect.stringContaining(String(most)) },
  });
});

test("a known user's selector ends at 100,000 values", async () => {
  const { as } = await engineFor();
  const code = async (count) =>
    (await as("alice").get(`${MAPS}?labelSelector=k+in+(${joined(count, () => "v")})`)).code;
  expect([await code(100_000), await code(100_001)]).toEqual([200, 400]);
});

test("a large selector selects, and lets nobody in", async () => {
  const { app, as, admin } = await engineFor();
  for (const [name, labels] of Object.entries({ a: { on: "1" }, b: { on: "1", k1999: "" }, c: {}, n1999: { on: "1" } }))
    await admin.post(MAPS, { metadata: { name, labels } });
  const url = `${MAPS}?${LARGE},on&fieldSelector=${joined(2000, (at) => `metadata.name!=n${at}`)}`;
  expect((await as("alice").get(url)).body.items.map(({ metadata }) => metadata.name)).toEqual(["a"]);
  const codes = [];
  for (const client of [as("alice", { "impersonate-user": "carol" }), as("made-up"), clientOf(app)])
    codes.push((await client.get(url)).code);
  expect(codes).toEqual([403, 401, 403]);
});

test("a webhook is shown a large selector, unless the caller is anonymous", async () => {
  const shown = [];
  const webhook = await mockServer(({ body }) => {
    const { spec } = typeof body === "string" ? JSON.parse(body) : body;
    shown.push(spec.resourceAttributes.labelSelector?.requirements.length);
    return reply({ allowed: true });
  });
  const { app, as } = await testEngine({ options: { authorizationConfig: configFile([webhookEntry(webhook)]) } });
  for (const more of ["", "", ",a"]) await as("alice").get(`${MAPS}?${LARGE}${more}`);
  await clientOf(app).get(`${MAPS}?${LARGE}`);
  expect(shown).toEqual([2000, 2001, undefined]);
});

test("one user holds 4 MiB of large selectors at most, until its watches end", async () => {
  const { http1 } = await listening();
  const watch = async (user, selector = "k".padEnd(1000 * KIB, "+")) => {
    const socket = await http1();
    socket.write(head("GET", `${MAPS}?watch=true&labelSelector=${selector}`, bearer(user)));
    await once(socket, "data");
    return { socket, code: Number(socket.received.split(" ")[1]) };
  };
  const held = [];
  for (let each = 0; each < 5; each++) held.push(await watch("alice"));
  expect(held.map(({ code }) => code)).toEqual([200, 200, 200, 200, 429]);
  expect([(await watch("alice", "k")).code, (await watch("bob")).code]).toEqual([200, 200]);
  for (const { socket } of held) socket.destroy();
  await until(async () => expect((await watch("alice")).code).toBe(200));
});

import { describe, expect, test } from "vitest";
import { SECOND } from "../../../../src/base/clock.ts";
import { engineFor, MAPS } from "../../../support/limits.ts";

const MAP = { metadata: { generateName: "m" } };
const turns = async () => {
  for (let each = 0; each < 10; each++) await new Promise(setImmediate);
};

/** A write that keeps its place until `finish` sends its body. */
function slowWrite(client) {
  const write = {};
  const answer = client.post(MAPS, new Promise((resolve) => (write.finish = () => resolve(MAP))));
  return Object.assign(write, { answer });
}

function watched(answer) {
  const state = { code: undefined };
  void answer.then(({ code }) => (state.code = code));
  return state;
}

describe("requests in flight", () => {
  test("one user gets half of the places, and then waits while others are served", async () => {
    const { as } = await engineFor({ maxMutatingRequestsInflight: 4 });
    const first = slowWrite(as("alice"));
    expect((await as("alice").post(MAPS, MAP)).code).toBe(201);
    slowWrite(as("alice"));
    const third = as("alice").post(MAPS, MAP);
    const state = watched(third);
    expect((await as("bob").post(MAPS, MAP)).code).toBe(201);
    expect((await as("alice").get(MAPS)).code).toBe(200);
    await turns();
    expect(state.code).toBeUndefined();
    first.finish();
    expect((await third).code).toBe(201);
  });

  test("impersonating others gains no places", async () => {
    const { as } = await engineFor({ maxMutatingRequestsInflight: 2 });
    slowWrite(as("alice"));
    await turns();
    const state = watched(as("alice", { "impersonate-user": "bob" }).post(MAPS, MAP));
    expect((await as("bob").post(MAPS, MAP)).code).toBe(201);
    await turns();
    expect(state.code).toBeUndefined();
  });

  test("after 30 seconds without a place the answer is 429, and system:masters needs none", async () => {
    const { as, admin, clock } = await engineFor({ maxMutatingRequestsInflight: 1 });
    const holder = slowWrite(as("alice"));
    const waiting = as("bob").post(MAPS, MAP);
    const state = watched(waiting);
    await turns();
    expect((await admin.post(MAPS, MAP)).code).toBe(201);
    clock.advance(29 * SECOND);
    await turns();
    expect(state.code).toBeUndefined();
    clock.advance(SECOND);
    expect(await waiting).toMatchObject({
      code: 429,
      headers: { "retry-after": "1" },
      body: { reason: "TooManyRequests" },
    });
    holder.finish();
    expect((await as("bob").post(MAPS, MAP)).code).toBe(201);
  });

  test("users take turns, however many requests one has waiting", async () => {
    const { as } = await engineFor({ maxMutatingRequestsInflight: 1 });
    const holder = slowWrite(as("alice"));
    const order = [];
    const all = ["alice", "alice", "alice", "bob"].map((user) =>
      as(user)
        .post(MAPS, MAP)
        .then(() => order.push(user)),
    );
    await turns();
    holder.finish();
    await Promise.all(all);
    expect(order).toEqual(["alice", "bob", "alice", "alice"]);
  });

  test("a burst far beyond the places is served", async () => {
    const { as } = await engineFor({ maxRequestsInflight: 2 });
    const answers = await Promise.all(Array.from({ length: 5000 }, () => as("alice").get("/version")));
    expect(new Set(answers.map(({ code }) => code))).toEqual(new Set([200]));
  });

  test("a user's queue has room for 5,000, of which large headers take ten, and then refuses at once", async () => {
    const { as } = await engineFor({ maxMutatingRequestsInflight: 1 });
    slowWrite(as("alice"));
    const large = as("alice", { padding: "x".repeat(630_000) });
    const states = Array.from({ length: 501 }, () => watched(large.post(MAPS, MAP)));
    await turns();
    expect(states.map(({ code }) => code)).toEqual([...Array(500).fill(undefined), 429]);
  });

  test("0 is no limit", async () => {
    const { as } = await engineFor({ maxMutatingRequestsInflight: 0 });
    for (let each = 0; each < 300; each++) slowWrite(as("alice"));
    expect((await as("alice").post(MAPS, MAP)).code).toBe(201);
  });
});

describe("watches", () => {
  const WATCH = `${MAPS}?watch=true`;

  test("are counted for each user and in all, and take no place", async () => {
    const { as, admin } = await engineFor({ maxWatches: 3, maxWatchesPerUser: 2, maxRequestsInflight: 1 });
    const answers = [];
    for (const user of ["alice", "alice", "alice", "bob", "bob"]) answers.push(await as(user).open("GET", WATCH));
    expect(answers.map(({ code }) => code)).toEqual([200, 200, 429, 200, 429]);
    expect(answers[2].headers["retry-after"]).toBe("1");
    answers[0].body.cancel();
    await turns();
    expect((await as("alice").open("GET", WATCH)).code).toBe(200);
    expect((await admin.open("GET", WATCH)).code).toBe(200);
  });

  test("one that is refused is not counted", async () => {
    const { as } = await engineFor({ maxWatchesPerUser: 1 });
    expect((await as("alice").open("GET", `${WATCH}&labelSelector=(`)).code).toBe(400);
    expect((await as("alice").open("GET", "/api/v1/nothings?watch=true")).code).toBe(404);
    expect((await as("alice").open("GET", WATCH)).code).toBe(200);
  });
});

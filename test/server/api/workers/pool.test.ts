import { expect, test } from "vitest";
import { ThreadPool } from "../../../../src/server/api/workers/pool.ts";
import { folderWith } from "../../../support/folder.ts";
import { ManualClock } from "../../../support/manual-clock.ts";

const SCRIPT = `
const { parentPort, threadId } = require("node:worker_threads");
parentPort.on("message", (job) => {
  if (job === "throw") throw new Error("broken");
  if (job === "exit") process.exit();
  if (job === "spin") for (;;);
  if (job === "fill") for (const kept = []; ; ) kept.push({ a: [kept.length] });
  parentPort.postMessage(threadId);
});`;

function poolOf(threads) {
  const clock = new ManualClock();
  const script = `${folderWith({ "worker.cjs": SCRIPT })}/worker.cjs`;
  const pool = new ThreadPool({ script, threads, heapMebibytes: 32, clock });
  return { clock, run: (user, job = "") => pool.run(user, () => job) };
}

test.each([
  ["throw", { message: "broken" }],
  ["exit", { message: "a worker thread ended before its job did" }],
  ["fill", { code: 413, message: "the request takes over 32 MiB of memory to work on" }],
])("a job that ends its thread (%s) fails alone", async (job, error) => {
  const { run } = poolOf(1);
  const [failed, next] = await Promise.allSettled([run("alice", job), run("bob")]);
  expect(failed.reason).toMatchObject(error);
  expect(next.status).toBe("fulfilled");
});

test("a job that does not end is ended, and meanwhile its user cannot take the other thread", async () => {
  const { run, clock } = poolOf(2);
  const outcomes = Promise.allSettled([run("alice", "spin"), run("alice")]);
  await run("bob");
  clock.advance(60_000);
  expect((await outcomes).map(({ reason }) => reason.code)).toEqual([413, 429]);
  await run("alice");
});

test("users take turns", async () => {
  const { run } = poolOf(1);
  const order = [];
  await Promise.all(["a", "a", "a", "a", "b"].map((user) => run(user).then(() => order.push(user))));
  expect(order.join("")).toBe("aabaa");
});

test("a thread is kept between jobs, and ends after ten idle seconds", async () => {
  const { run, clock } = poolOf(2);
  const first = await run("alice");
  clock.advance(9000);
  expect(await run("bob")).toBe(first);
  clock.advance(10_000);
  expect(await run("bob")).not.toBe(first);
});

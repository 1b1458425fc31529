import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { readUserKubeconfig } from "../../src/outbound/kubeconfig.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { folderWith } from "../support/folder.ts";
import { kubeconfigOf, mockServer, refusal, saved } from "./support.ts";

/** A kubeconfig whose plug-in gives the tokens 1, 2, 3 and so on. */
function counting(mock, status = {}, user = {}) {
  const log = join(folderWith({ runs: "" }), "runs");
  const program = `fs.appendFileSync(process.env.LOG, "x");
    console.log(JSON.stringify({ status: { token: String(fs.statSync(process.env.LOG).size), ...${JSON.stringify(status)} } }))`;
  const exec = { command: process.execPath, args: ["-e", program], env: [{ name: "LOG", value: log }] };
  const path = saved(kubeconfigOf(mock, { exec, ...user }));
  return {
    ask: (method = "GET") => requestJson(readUserKubeconfig([path]).endpoint, { method, path: "/x" }),
    runs: () => readFileSync(log).length,
  };
}

const tokensOf = (mock) => mock.calls.map(({ token }) => token).join();

test("runs once for all requests, however often the kubeconfig is read", async () => {
  const mock = await mockServer();
  const { ask, runs } = counting(mock);
  await Promise.all([ask(), ask()]);
  await ask();
  expect([tokensOf(mock), runs()]).toEqual(["1,1,1", 1]);
});

test("runs again when the token has expired, and not before", async () => {
  const [mock, expires] = [await mockServer(), Date.now() + HOUR];
  const { ask } = counting(mock, { expirationTimestamp: new Date(expires).toISOString() });
  onTestFinished(() => vi.useRealTimers());
  for (const time of [expires - HOUR, expires - 1, expires]) {
    vi.useFakeTimers({ toFake: ["Date"], now: time });
    await ask();
  }
  expect(tokensOf(mock)).toBe("1,1,2");
});

test("runs once more for reads that are refused together, which then succeed", async () => {
  const mock = await mockServer(({ token }) => (token === "1" ? refusal(401) : [200, {}]));
  const { ask, runs } = counting(mock);
  expect([await Promise.all([ask(), ask(), ask()]), runs()]).toEqual([[{}, {}, {}], 2]);
});

test.each([
  ["GET", 401, "1,2,3,4"],
  ["POST", 401, "1,2"],
  ["GET", 403, "1,1"],
])("two %ss that always get %i carry the tokens %s", async (method, code, tokens) => {
  const mock = await mockServer(() => refusal(code));
  const { ask } = counting(mock);
  for (const _ of "12") await expect(ask(method)).rejects.toMatchObject({ code });
  expect(tokensOf(mock)).toBe(tokens);
});

test("does not run beside a token that is given outright", async () => {
  const mock = await mockServer();
  const { ask, runs } = counting(mock, {}, { token: "given" });
  await ask();
  expect([tokensOf(mock), runs()]).toEqual(["given", 0]);
});

const running = (program) => ({ command: process.execPath, args: ["-e", program] });
const giving = (answer) => running(`console.log(${JSON.stringify(JSON.stringify(answer))})`);

test.each([
  [{ command: "./absent", installHint: "Get it:\n  make login\n" }, /absent was not found.* Get it: make login$/],
  [{ ...running("process.exit(3)"), installHint: "Get it" }, /ended with exit code 3$/],
  [running("for (;;) fs.writeSync(1, 'x'.repeat(4096))"), /larger than/],
  [{ ...giving({ status: { token: "t" } }), interactiveMode: "Always" }, /standard input is not a terminal/],
  [{ command: "x", interactiveMode: "always" }, /exec: interactiveMode must be one of/],
  [{ command: "x", args: "a b" }, /args must be a list/],
  [{ command: "x", env: [{ value: "v" }] }, /env\[0\]: name is missing/],
  [giving({ apiVersion: "v0", status: { token: "t" } }), /apiVersion is not/],
  [giving({ status: { token: "a\nb" } }), /token is not printable/],
  [giving({ status: { token: "t", expirationTimestamp: "soon" } }), /is not a time/],
  [giving({ status: { clientKeyData: "k" } }), /not a pair/],
])("sends nothing, and names the cause: %#", async (exec, message) => {
  const mock = await mockServer();
  const ask = async () =>
    requestJson(readUserKubeconfig([saved(kubeconfigOf(mock, { exec }))]).endpoint, { method: "GET" });
  await expect(ask()).rejects.toThrow(message);
  expect(mock.calls).toEqual([]);
});

import { execFile } from "node:child_process";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { REVOKED } from "../../../src/model/types/kubevouch.ts";
import { namespace, pod, serviceAccount, tokenRequest } from "../../parity/lib/objects.mjs";
import { productCommand, startProduct, startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { collectionOf, pathOf } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { INVALID_SINCE, mounting, TRACKING, tokenIn, tokenSecret } from "../../support/legacy.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine } from "../support.ts";

const segment = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const jwt = (payload) => `${segment({ alg: "ES256", kid: "key-1" })}.${segment(payload)}.c2lnbmF0dXJlLW9mLWl0`;
const SAMPLE = jwt({
  iss: "https://issuer.test",
  aud: ["vault"],
  exp: 1_700_000_000,
  "kubernetes.io": { namespace: "shop" },
});
const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);

/** In an empty home, so that no kubeconfig is found but one that is named. */
function tokens(args, input = "") {
  const [command, ...rest] = [...productCommand(), "tokens", ...args];
  const home = folderWith();
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    const done = (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr });
    execFile(command, rest, { cwd: home, env: { PATH: process.env.PATH, HOME: home } }, done).stdin.end(input);
  });
}

describe("tokens inspect without a server", { timeout: 30_000 }, () => {
  test.each(["%\n", '"Bearer %"\r\n', "Authorization: bearer '%'"])("decodes %j, and never prints it", async (form) => {
    const { code, stdout, stderr } = await tokens(["inspect", "--offline"], form.replace("%", SAMPLE));
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toMatch(/^exp +2023-11-14T22:13:20Z \(\d+ days ago\)$/m);
    expect(stdout).toMatch(/^kubernetes.io.namespace +shop$/m);
    expect(stdout).toMatch(/Not verified.*\n.*has expired/);
    for (const part of SAMPLE.split(".")) expect(stdout).not.toContain(part);
  });

  test("claims stay text, whatever their size and depth", async () => {
    const deep = JSON.parse(`${'{"a":'.repeat(2000)}1${"}".repeat(2000)}`);
    const { code, stdout } = await tokens(
      ["inspect", "--offline"],
      jwt({ "x\x1b[2J": "\nAccepted as root", exp: 1e300, deep }),
    );
    expect(code).toBe(0);
    expect(stdout).toMatch(/^x\\u001b\[2J +\\u000aAccepted as root\nexp +a time out of range/m);
  });

  test.each([
    ["nothing", [], "Bearer \n", /holds no token/],
    ["two tokens", [], `${SAMPLE}\n${SAMPLE}`, /several words or lines/],
    ["half a token", [], SAMPLE.slice(0, 60), /damaged/],
    ["a token in base64", [], btoa(SAMPLE), /base64 -d/],
    ["an opaque token, offline", ["--offline"], "abcdef.0123456789abcdef", /nothing to decode/],
    ["an argument", [SAMPLE], "", /standard input/],
  ])("%s is bad input", async (_, args, input, pattern) => {
    const result = await tokens(["inspect", ...args], input);
    expectOneLine(result, pattern);
    expect(result.stderr).not.toContain("eyJ");
  });

  test("a token in place of the subcommand is not repeated", async () => {
    expectOneLine(await tokens([SAMPLE]), /unknown command '\[a token\]'/);
  });

  test("with no kubeconfig it says so", async () => {
    expect(await tokens(["inspect"], SAMPLE)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/no kubeconfig.*--offline/),
    });
  });
});

describeWith(["openssl"], "against a mock", () => {
  let space: Workspace;
  beforeAll(() => {
    space = new Workspace();
    return () => space.remove();
  });
  const ask = async (answer, args, input = "") => {
    const { url } = await space.mock(answer);
    return tokens([...args, "--kubeconfig", space.kubeconfig(url, { token: "mine" })], input);
  };

  test("a refusal that quotes the token is censored, and the issuer is never asked", async () => {
    const issuer = await space.mock(() => ({}));
    const token = jwt({ iss: issuer.url, aud: issuer.url, exp: 1 });
    const { code, stdout } = await ask(
      ({ spec }) => ({ status: { error: `bad ${spec.token}\x1b` } }),
      ["inspect"],
      token,
    );
    expect(stdout).toContain("Refused: bad [the token]\\u001b\nThe claims show that the token has expired");
    expect([code, issuer.calls]).toEqual([1, []]);
  });

  test("a revoked token gets no list of what would make it good", async () => {
    const refused = async (error) => (await ask(() => ({ status: { error } }), ["inspect"], jwt({ iss: "a" }))).stdout;
    expect(await refused("no")).toContain("For the token to be accepted");
    expect(await refused(REVOKED)).toMatch(/has been revoked\n$/);
  });

  test("an audience that the server does not confirm is a refusal", async () => {
    const answer = () => ({ status: { authenticated: true, user: { username: "ann" } } });
    expect((await ask(answer, ["inspect", "--audience", "vault"], SAMPLE)).code).toBe(1);
    expect((await ask(answer, ["inspect"], SAMPLE)).code).toBe(0);
  });

  test("tokens legacy asks for no Secret's data, and names stay text", async () => {
    const accepts = [];
    const answer = (_, { url, headers }) => {
      if (url.includes("/secrets")) accepts.push(headers.accept);
      return { kind: "List", items: url.includes("/secrets") ? [tokenSecret("old", "a\x1b[2J\u009b")] : [] };
    };
    expect((await ask(answer, ["legacy"])).stdout).toContain("a\\u001b[2J\\u009b");
    const { stdout } = await ask(answer, ["legacy", "-o", "json"]);
    expect([stdout.includes("\u009b"), JSON.parse(stdout).tokens[0].account]).toEqual([false, "a\x1b[2J\u009b"]);
    expect([...new Set(accepts)]).toEqual(["application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"]);
  });
});

describeWith(["openssl"], "against kubevouch", () => againstServer(startProduct));
describeWith(["openssl", "etcd", "kube-apiserver", "kube-controller-manager"], "against upstream", () =>
  againstServer(startReference),
);

function againstServer(start) {
  const SLOW = { timeout: 60_000 };
  const old = (name, labels = undefined) => tokenSecret(name, "bot", { namespace: "ci", labels });
  let [space, server] = [undefined, undefined];
  const as = (token, ...args) => [...args, "--kubeconfig", space.kubeconfig(server.url, { token })];
  const inspect = (token, ...args) => tokens(as("admin-token", "inspect", ...args), token);
  const create = (object) =>
    vi.waitFor(async () => expect((await server.admin.post(collectionOf(object), object)).code).toBe(201), 10_000);
  const legacyToken = (name) =>
    vi.waitFor(async () => tokenIn((await server.admin.get(pathOf(old(name)))).body), 10_000);
  const issue = async (spec) =>
    (await server.admin.post("/api/v1/namespaces/ci/serviceaccounts/bot/token", tokenRequest(spec))).body.status.token;

  beforeAll(async () => {
    space = new Workspace();
    server = await start(space);
    const secrets = ["idle", "invalid", "mounted"].map((name) => ({ name }));
    const objects = [
      namespace("ci"),
      serviceAccount("ci", "bot", { secrets }),
      old("idle"),
      old("manual"),
      old("mounted"),
    ];
    objects.push(
      old("invalid", { [INVALID_SINCE]: inDays(0) }),
      pod("ci", "web", { serviceAccountName: "bot", ...mounting("mounted") }),
    );
    for (const object of objects) await create(object);
    await vi.waitFor(async () => expect((await server.admin.get(TRACKING)).code).toBe(200), 10_000);
  }, 200_000);
  afterAll(() => Promise.resolve(server?.stop()).then(() => space?.remove()));

  test("tokens legacy says what will happen to each", SLOW, async () => {
    expect((await inspect(await legacyToken("manual"))).code).toBe(0);
    const { code, stdout } = await tokens(as("admin-token", "legacy"));
    expect(code).toBe(0);
    expect(
      stdout
        .trimEnd()
        .split("\n")
        .slice(1)
        .map((line) => line.split(/ {2,}/)),
    ).toEqual([
      ["ci", "idle", "bot", "not recorded", "-", `invalidated on ${inDays(366)}, deleted on ${inDays(732)}`],
      ["ci", "invalid", "bot", "not recorded", "-", `refused since ${inDays(0)}, deleted on ${inDays(366)}`],
      ["ci", "manual", "bot", inDays(0), "-", "stays: made by hand"],
      ["ci", "mounted", "bot", "not recorded", "web", "stays while it is mounted"],
    ]);
    const json = await tokens(as("admin-token", "legacy", "-n", "ci", "-o", "json", "--clean-up-period", "240h"));
    expect(JSON.parse(json.stdout).tokens[0]).toMatchObject({
      automatic: true,
      next: "invalidate",
      invalidateAt: `${inDays(11)}T00:00:00Z`,
    });
    expect(await tokens(as("admin-token", "legacy", "-n", "default"))).toMatchObject({ code: 0, stdout: "" });
  });

  test("tokens inspect names the server, and says why", SLOW, async () => {
    const token = await issue({ audiences: ["vault"] });
    const accepted = await inspect(token, "--audience", "vault");
    expect(accepted).toMatchObject({ code: 0, stderr: `Sending the token to ${server.url}\n` });
    expect(accepted.stdout).toContain("Accepted as system:serviceaccount:ci:bot");
    const refusals = [
      [await inspect(token, "--audience", "other"), /audiences \["vault"\] include none/],
      [await inspect(token), /give --audience/],
      [await inspect(await legacyToken("invalid")), /Refused: .*(invalid-since|marked invalid|invalidated)/],
      [await inspect("no-such-token"), /Refused: .*invalid bearer token/],
    ] as const;
    for (const [result, reason] of refusals)
      expect(result).toMatchObject({ code: 1, stdout: expect.stringMatching(reason) });
  });

  test("a caller without the rights gets no verdict and no list", SLOW, async () => {
    const token = await issue({});
    expect(await tokens(as(token, "inspect"), token)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/not reviewed.*forbidden/),
    });
    expectOneLine(await tokens(as(token, "legacy")), /answered 403.*forbidden/);
  });
}

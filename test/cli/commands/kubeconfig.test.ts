import { X509Certificate } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { HOUR, MINUTE, SECOND } from "../../../src/base/clock.ts";
import { folderWith } from "../../support/folder.ts";
import { expectOneLine, issue, kubevouch, serve } from "../support.ts";

const ACCOUNT = "--service-account=default/default";

test.each([
  [[], /say whose kubeconfig/],
  [["--group=g"], /say whose kubeconfig/],
  [["--node=a", "--user=b"], /cannot be used with/],
  [["--node=a", "--group=system:masters"], /cannot be used with/],
  [["--user=a", "--kubeconfig=file"], /cannot be used with/],
  [["--node=Node_A"], /lower-case letters/],
  [["--user=a\nb"], /without control characters/],
  [["--user=a", "--group="], /Give a value/],
  [["--service-account=web"], /NAMESPACE\/NAME/],
  [["--service-account=default/.."], /The name must be/],
  [["--user=a", "--duration=0"], /at least 1s/],
  [[ACCOUNT, "--kubeconfig=file", "--duration=9m"], /at least 10m/],
  [["--node=a"], /run "kubevouch serve" first/],
])("refuses %j and creates nothing", async (flags, message) => {
  const folder = folderWith();
  expectOneLine(await kubevouch(folder, "kubeconfig", ...flags), message);
  expect(readdirSync(folder)).toEqual([]);
});

test("a credential lasts as asked, or as long as the server grants, and its expiry is printed", async () => {
  const { folder } = await serve(["--service-account-max-token-expiration=2h"]);
  for (const [flags, lifetime] of [
    [["--user=ann"], HOUR],
    [["--node=a", "--duration=1m30s"], 90 * SECOND],
    [[ACCOUNT, "--duration=20m"], 20 * MINUTE],
    [[ACCOUNT, "--duration=9h"], 2 * HOUR],
  ]) {
    const before = Date.now() - SECOND;
    const { stdout, stderr } = await issue(folder, ...flags);
    const expires = Date.parse(/expires (\S+)\n$/.exec(stderr)[1]);
    expect(expires - lifetime).toSatisfy((issued) => issued >= before && issued <= Date.now());
    const { token, "client-certificate-data": cert } = parse(stdout).users[0].user;
    const end = token
      ? JSON.parse(Buffer.from(token.split(".")[1], "base64url")).exp * SECOND
      : Date.parse(new X509Certificate(atob(cert)).validTo);
    expect(end).toBe(expires);
  }
  expectOneLine(await kubevouch(folder, "kubeconfig", "--user=a", "--duration=100000h"), /when the CA .* expires/);
});

test("warns of system:masters alone", async () => {
  const { folder } = await serve();
  expect((await issue(folder, "--user=a", "--group=system:masters")).stderr).toMatch(/warning: system:masters/);
  expect((await issue(folder, "--user=a", "--group=masters")).stderr).not.toMatch(/warning/);
});

test("--kubeconfig asks as that file's user, and passes on its server name but not its credential", async () => {
  const server = await serve();
  const config = parse(readFileSync(server.kubeconfig, "utf8"));
  config.clusters[0].cluster["tls-server-name"] = "kubernetes.default";
  const folder = folderWith({ config: stringify(config) });
  const printed = parse((await issue(folder, ACCOUNT, "--kubeconfig=config")).stdout);
  expect(printed.clusters).toEqual(config.clusters);
  expect(Object.keys(printed.users[0].user)).toEqual(["token"]);
  const { path } = await issue(server.folder, "--user=ann");
  expectOneLine(await kubevouch(folder, "kubeconfig", ACCOUNT, `--kubeconfig=${path}`), /forbidden/);
});

test("a token needs its account and a running server, and a certificate only the CA", async () => {
  const folder = folderWith();
  const server = await serve(["--data-dir=state"], { folder });
  const ask = (flag) => kubevouch(folder, "kubeconfig", "--data-dir=state", flag);
  expectOneLine(await ask("--service-account=default/absent"), /"absent" not found/);
  await server.stop();
  expectOneLine(await ask(ACCOUNT), /needs a running server/);
  expect((await ask("--node=a")).code).toBe(0);
  for (const name of ["ca.crt", "ca.key"]) rmSync(join(server.dataDir, name));
  expectOneLine(await ask("--node=a"), /has no CA/);
});

import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { startEtcd } from "../../support/etcd.ts";
import { describeWith } from "../../support/programs.ts";
import { failedStart, startServer } from "../../support/server.ts";

test.concurrent.for([
  [["--etcd-servers=127.0.0.1:1"], "Give URLs with a scheme and a port"],
  [["--etcd-prefix=/a"], "--etcd-prefix needs --etcd-servers"],
  [["--etcd-servers=http://127.0.0.1:1", "--in-memory"], "--in-memory or --etcd-servers, not both"],
  [["--etcd-servers=http://127.0.0.1:1", "--etcd-cafile=ca.crt"], "has no TLS"],
  [["--etcd-servers=https://127.0.0.1:1", "--etcd-certfile=a.crt"], "go together"],
])("%s stops the start", async ([flags, message], { expect }) => {
  expect(await failedStart(flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

describeWith(["etcd", "openssl"], "etcd over TLS", () => {
  test("needs the client certificate, and a server certificate from the given CA for its address", async () => {
    const [space, stranger] = [new Workspace(), new Workspace()];
    onTestFinished(() => void [space.remove(), stranger.remove()]);
    const own = space.certificate(
      "etcd",
      [],
      ["extendedKeyUsage=serverAuth,clientAuth", "subjectAltName=IP:127.0.0.1"],
    );
    const client = space.certificate("kubevouch");
    const ca = space.path("ca.crt");
    const tls = [`--cert-file=${own.certFile}`, `--key-file=${own.keyFile}`, `--trusted-ca-file=${ca}`];
    const etcd = await startEtcd({ tls: true, flags: [...tls, "--client-cert-auth"] });
    onTestFinished(etcd.stop);
    const servers = `--etcd-servers=https://127.0.0.1:${await freePort()},${etcd.urls}`;
    const identity = [`--etcd-certfile=${client.certFile}`, `--etcd-keyfile=${client.keyFile}`];

    const misnamed = space.certificate(
      "etcd",
      [],
      ["extendedKeyUsage=serverAuth,clientAuth", "subjectAltName=DNS:etcd"],
    );
    const other = await startEtcd({
      tls: true,
      flags: [`--cert-file=${misnamed.certFile}`, `--key-file=${misnamed.keyFile}`],
    });
    onTestFinished(other.stop);

    const refused = [
      failedStart([`--etcd-servers=${other.urls}`, `--etcd-cafile=${ca}`, ...identity]),
      failedStart([servers, `--etcd-cafile=${ca}`]),
      failedStart([servers, `--etcd-cafile=${stranger.path("ca.crt")}`, ...identity]),
    ];
    const server = await startServer([servers, `--etcd-cafile=${ca}`, ...identity, "--unsafe-store-keys-unencrypted"]);
    expect((await server.admin().get("/api/v1/namespaces/default")).code).toBe(200);
    const { code, stderr } = await server.stop();
    expect([code, stderr]).toEqual([0, expect.not.stringContaining("Warning")]);
    for (const ended of await Promise.all(refused))
      expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining("cannot read from etcd at") });
  });
});

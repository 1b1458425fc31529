import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { MINUTE } from "../../../src/base/clock.ts";
import { createAuthority } from "../../../src/pki/issue.ts";
import { Client } from "../../parity/lib/client.mjs";
import { startEtcd } from "../../support/etcd.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, issue, kubevouch, serve } from "../support.ts";

async function whoIs(kubeconfig, url) {
  const { clusters, users } = parse(kubeconfig);
  const ca = atob(clusters[0].cluster["certificate-authority-data"]);
  const [cert, key] = ["client-certificate-data", "client-key-data"].map((field) => atob(users[0].user[field]));
  const { body } = await new Client(url, { ca, cert, key }).post(
    "/apis/authentication.k8s.io/v1/selfsubjectreviews",
    {},
  );
  return body.status.userInfo;
}

describeWith(["etcd"], "kubeconfig in a replica's directory", () => {
  let etcd: Awaited<ReturnType<typeof startEtcd>>;
  beforeAll(async () => {
    etcd = await startEtcd();
  });
  afterAll(() => etcd.stop());
  function replica(prefix, ...flags) {
    const shared = [`--etcd-servers=${etcd.urls}`, `--etcd-prefix=${prefix}`, "--unsafe-store-keys-unencrypted"];
    return serve([...shared, ...flags], { folder: folderWith() });
  }

  test("gives certificates that every replica accepts, and says what the server cannot sign", async () => {
    const first = await replica("/shared", "--cluster-signing-duration=2h");
    const second = await replica("/shared");
    expect(existsSync(join(second.dataDir, "ca.key"))).toBe(false);
    for (const [flags, username, groups, minutes] of [
      [["--node=a"], "system:node:a", ["system:nodes"], 60],
      [["--user=#Änn, O=x", "--group=b", "--group=a+c", "--duration=9h"], "#Änn, O=x", ["a+c", "b"], 120],
    ]) {
      const { stdout, stderr } = await issue(second.folder, ...flags);
      const user = await whoIs(stdout, first.url);
      expect([user.username, user.groups.sort()]).toEqual([username, [...groups, "system:authenticated"].sort()]);
      expect(stderr).toContain(user.extra["authentication.kubernetes.io/credential-id"][0]);
      expect((Date.parse(/expires (\S+)/.exec(stderr)[1]) - Date.now()) / MINUTE).toBeCloseTo(minutes, 0);
    }
    const ask = (...flags) => kubevouch(second.folder, "kubeconfig", "--user=ann", ...flags);
    expectOneLine(await ask("--group=system:masters"), /bind the role cluster-admin/);
    expectOneLine(await ask("--duration=9m"), /at least 10m/);
    await second.stop();
    expectOneLine(await ask(), /has no ca\.key.*ECONNREFUSED/);
  });

  test("prints no certificate that the server would refuse", async () => {
    const other = folderWith(await createAuthority(Date.now()));
    const flags = ["cert", "key"].map((part) => `--cluster-signing-${part}-file=${join(other, part)}`);
    const { folder } = await replica("/other", ...flags);
    expectOneLine(await kubevouch(folder, "kubeconfig", "--user=ann"), /does not trust for clients/);
  });
});

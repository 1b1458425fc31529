import { expect, onTestFinished, test } from "vitest";
import { aesgcm, encryptionFile } from "../../support/encryption.ts";
import { startEtcd } from "../../support/etcd.ts";
import { describeWith } from "../../support/programs.ts";
import { startServer } from "../../support/server.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";
const SECRET = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, data: { password: "aHVudGVyMg==" } };

describeWith(["etcd"], "replicas on etcd", () => {
  test("during a rotation, one that has the new key reads on and one that lacks it serves nothing", async () => {
    const etcd = await startEtcd();
    onTestFinished(() => etcd.stop());
    const replica = async (...keys) => {
      const file = encryptionFile({ resources: ["secrets"], providers: [aesgcm(...keys)] });
      const server = await startServer([`--etcd-servers=${etcd.urls}`, `--encryption-provider-config=${file}`]);
      onTestFinished(() => server.stop());
      return server;
    };
    const forgotten = await replica("old");
    const prepared = await replica("old", "new");
    expect((await forgotten.admin().get("/api/v1/namespaces")).code).toBe(200);
    const ahead = await replica("new", "old");
    expect((await ahead.admin().post(SECRETS, SECRET)).code).toBe(201);

    expect((await forgotten.admin().get("/api/v1/namespaces")).code).toBe(503);
    expect((await forgotten.admin().get("/readyz")).code).toBeGreaterThanOrEqual(500);
    expect((await prepared.admin().get(`${SECRETS}/db`)).body.data).toEqual(SECRET.data);
    expect((await forgotten.stop()).stderr).toContain('is encrypted with the key \\"new\\"');
  }, 60_000);
});

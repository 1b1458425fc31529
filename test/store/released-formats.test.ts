// Data that a release wrote must open in every later one. A fixture is never made again, only joined by newer ones.
// Each holds the store and the signing key of a throwaway server, in base64, and a token that it issued.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { claims, TOKEN_REVIEW, tokenReview } from "../parity/lib/objects.mjs";
import { folderWith } from "../support/folder.ts";
import { startServer } from "../support/server.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";

test("a data directory of format 1 opens whole, and its token is still good", async () => {
  const { token, files } = JSON.parse(gunzipSync(readFileSync("test/store/fixtures/format-1.json.gz")).toString());
  const folder = folderWith({});
  mkdirSync(join(folder, ".kubevouch"));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(folder, ".kubevouch", name), content, "base64");
  const server = await startServer([], { folder });
  onTestFinished(() => server.stop());
  const admin = server.admin();

  const { items } = (await admin.get(SECRETS)).body;
  expect(items.map(({ metadata, data }) => [metadata.name, atob(data.a)])).toEqual([["kept", "new"]]);
  expect((await admin.get("/api/v1/namespaces/default/pods/web")).body.metadata.uid).toBe(
    claims(token)["kubernetes.io"].pod.uid,
  );
  const { user } = (await admin.post(TOKEN_REVIEW, tokenReview(token))).body.status;
  expect(user.username).toBe("system:serviceaccount:default:default");
  const account = admin.with({ "impersonate-user": user.username });
  expect([(await account.get(`${SECRETS}/kept`)).code, (await account.get(SECRETS)).code]).toEqual([200, 403]);
});

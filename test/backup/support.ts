import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { kubevouch } from "../cli/support.ts";
import { binding, pod, role, secret, TOKEN_REVIEW, tokenRequest, tokenReview } from "../parity/lib/objects.mjs";
import { folderWith } from "../support/folder.ts";
import { tokenIn, tokenSecret } from "../support/legacy.ts";

export const DEFAULT = "/api/v1/namespaces/default";
export const PASSWORD = btoa("correct horse");
/** What `populate` made on a server with `encryption()`. */
export const FIXTURE = resolve("test/backup/fixtures/format-1.backup");
export const FIXTURE_TOKENS = readFileSync("test/backup/fixtures/format-1.tokens", "utf8").trim().split("\n");
const ACCOUNT = "system:serviceaccount:default:default";
const PATIENT = { timeout: 10_000 };
const RBAC = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";

export async function succeed(...args) {
  const result = await kubevouch(folderWith(), ...args);
  expect(result.code, result.stderr).toBe(0);
  return result;
}

/** The flag for a configuration that encrypts Secrets with a key of this letter. */
export function encryption(letter = "a") {
  const keys = [{ name: "one", secret: btoa(letter.repeat(32)) }];
  const resources = [{ resources: ["secrets"], providers: [{ aesgcm: { keys } }] }];
  const config = { apiVersion: "apiserver.config.k8s.io/v1", kind: "EncryptionConfiguration", resources };
  return `--encryption-provider-config=${join(folderWith({ config: JSON.stringify(config) }), "config")}`;
}

/** Gives the account `default` one Secret to read, and returns a token bound to a pod and a legacy one. */
export async function populate(admin) {
  const create = async (path, object) => {
    const { code, body } = await admin.post(path, object);
    expect(code, JSON.stringify(body)).toBe(201);
    return body;
  };
  await expect.poll(async () => (await admin.get(`${DEFAULT}/serviceaccounts/default`)).code, PATIENT).toBe(200);
  const reader = role("default", "reader", [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }]);
  await create(`${RBAC}/roles`, reader);
  await create(`${RBAC}/rolebindings`, binding("default", "it", reader, [{ kind: "ServiceAccount", name: "default" }]));
  await create(`${DEFAULT}/secrets`, secret("default", "kept", { data: { a: btoa("old") } }));
  await admin.patch(`${DEFAULT}/secrets/kept`, { data: { a: PASSWORD } });
  await create(`${DEFAULT}/secrets`, secret("default", "gone"));
  await admin.delete(`${DEFAULT}/secrets/gone`);
  await create(`${DEFAULT}/pods`, pod("default", "web"));
  const boundObjectRef = { apiVersion: "v1", kind: "Pod", name: "web" };
  const bound = await create(`${DEFAULT}/serviceaccounts/default/token`, tokenRequest({ boundObjectRef }));
  await create(`${DEFAULT}/secrets`, tokenSecret("legacy", "default"));
  const legacy = async () => (await admin.get(`${DEFAULT}/secrets/legacy`)).body;
  await expect.poll(async () => (await legacy()).data?.token, PATIENT).toBeDefined();
  return [bound.status.token, tokenIn(await legacy())];
}

/** What `populate` made is there, and its tokens are good. */
export async function expectPopulated(admin, tokens, account = admin.with({ "impersonate-user": ACCOUNT })) {
  for (const token of tokens) {
    const { status } = (await admin.post(TOKEN_REVIEW, tokenReview(token))).body;
    expect(status.user?.username, status.error).toBe(ACCOUNT);
  }
  expect((await account.get(`${DEFAULT}/secrets/kept`)).body.data).toEqual({ a: PASSWORD });
  expect((await account.get(`${DEFAULT}/secrets/gone`)).code).toBe(404);
  expect((await account.get(`${DEFAULT}/secrets`)).code).toBe(403);
}

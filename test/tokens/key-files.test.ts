import { createPublicKey, generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { createAuthority } from "../../src/pki/issue.ts";
import { readSigningKey, readVerifyingKeys } from "../../src/tokens/key-ring.ts";
import { scratchFile } from "../pki/scratch.ts";

const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 });
const ec = generateKeyPairSync("ec", { namedCurve: "P-384" });
const pem = (key, type, more = {}) => key.export({ type, format: "pem", ...more });
const edwards = pem(generateKeyPairSync("ed25519").privateKey, "pkcs8");

test("reads every form of key from a bundle with a byte order mark, CRLF and notes", async () => {
  const ca = await createAuthority(Date.now());
  const forms = [pem(rsa.publicKey, "spki"), pem(rsa.privateKey, "pkcs1"), pem(ec.privateKey, "sec1")];
  const bundle = [...forms, pem(ec.privateKey, "pkcs8"), edwards, ca.cert].join("# a note\n");
  const keys = readVerifyingKeys(scratchFile(`\uFEFF${bundle.replaceAll("\n", "\r\n")}`));
  const expected = [rsa.publicKey, rsa.publicKey, ec.publicKey, ec.publicKey, createPublicKey(ca.key)];
  expect(keys.map((key) => pem(key, "spki"))).toEqual(expected.map((key) => pem(key, "spki")));
});

test.each([
  ["holds no private key", pem(ec.publicKey, "spki")],
  ["is encrypted", pem(ec.privateKey, "pkcs8", { cipher: "aes-128-cbc", passphrase: "word" })],
  ["is encrypted", pem(ec.privateKey, "sec1", { cipher: "aes-128-cbc", passphrase: "word" })],
  ["is damaged", pem(ec.privateKey, "pkcs8").split("\n").toSpliced(1, 1).join("\n")],
  ["cannot sign tokens", edwards],
])("says that a signing key's file %s", (cause, content) => {
  const path = scratchFile(content);
  expect(() => readSigningKey(path)).toThrow(`${path} ${cause}`);
});

test("refuses a missing file, and one with no usable key", () => {
  expect(() => readVerifyingKeys(`${scratchFile("")}.pub`)).toThrow("file.pub: there is no such file");
  expect(() => readVerifyingKeys(scratchFile(edwards))).toThrow("no key in");
});

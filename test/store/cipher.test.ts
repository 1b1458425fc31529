import { expect, test } from "vitest";
import { isPrivateCurrent, openPrivate, sealPrivate } from "../../src/store/cipher.ts";
import { aesgcm, cipherOf, IDENTITY, secretOf } from "../support/encryption.ts";

const KEY = "secrets/default/db";
const PLAIN = Buffer.from('j{"password":"hunter2"}');
const named = (name, secret) => ({ aesgcm: { keys: [{ name, secret }] } });

test.each([16, 24, 32])("a key of %i bytes opens what it sealed, and never seals alike twice", (bytes) => {
  const cipher = cipherOf(named("schlüssel", secretOf("a", bytes)));
  const sealed = Buffer.from(cipher.seal(KEY, PLAIN));
  expect(sealed.includes("hunter2")).toBe(false);
  expect(cipher.open(KEY, sealed)).toEqual(PLAIN);
  expect(cipher.seal(KEY, PLAIN)).not.toEqual(sealed);
});

test("a value in the documented form, made with WebCrypto, opens", async () => {
  const [header, iv] = [Buffer.from("g\x01a"), Buffer.alloc(12, 7)];
  const key = await crypto.subtle.importKey("raw", Buffer.from(secretOf("a"), "base64"), "AES-GCM", false, ["encrypt"]);
  const additionalData = Buffer.concat([header, Buffer.from(KEY)]);
  const text = await crypto.subtle.encrypt({ name: "AES-GCM", iv, additionalData }, key, PLAIN);
  expect(cipherOf(aesgcm("a")).open(KEY, Buffer.concat([header, iv, Buffer.from(text)]))).toEqual(PLAIN);
});

test("a value does not open as another object's", () => {
  const cipher = cipherOf(aesgcm("a"), IDENTITY);
  const sealed = cipher.seal(KEY, PLAIN);
  for (const other of ["secrets/default/db2", "secrets/other/db", "configmaps/default/db"])
    expect(() => cipher.open(other, sealed)).toThrow(`the stored value of ${other}`);
});

test("a value with any byte changed, or cut anywhere, does not open", () => {
  const cipher = cipherOf(aesgcm("a"));
  const sealed = cipher.seal(KEY, PLAIN);
  for (let at = 0; at < sealed.length; at++) {
    const changed = Uint8Array.from(sealed, (byte, index) => (index === at ? byte ^ 1 : byte));
    expect(() => cipher.open(KEY, changed)).toThrow("the stored value of");
    expect(() => cipher.open(KEY, sealed.subarray(0, at))).toThrow("the stored value of");
  }
});

test("every provider reads, and only what the first wrote is current", () => {
  const twin = named("a", secretOf("another"));
  const cipher = cipherOf(aesgcm("a", "b"), twin, IDENTITY);
  const values = [aesgcm("a"), aesgcm("b"), twin, IDENTITY].map((writer) => cipherOf(writer).seal(KEY, PLAIN));
  for (const value of values) expect(cipher.open(KEY, value)).toEqual(PLAIN);
  expect(values.map((value) => cipher.isCurrent(KEY, value))).toEqual([true, false, false, false]);
});

test("a private key is protected as Secrets are, and bound to its name", () => {
  const cipher = cipherOf(aesgcm("a"));
  const sealed = sealPrivate(cipher, "ca", "PRIVATE");
  expect(Buffer.from(sealed).includes("PRIVATE")).toBe(false);
  expect(openPrivate(cipher, "ca", sealed)).toBe("PRIVATE");
  expect(() => openPrivate(cipher, "tokens", sealed)).toThrow("does not open");
  expect(() => openPrivate(undefined, "ca", sealed)).toThrow("give the --encryption-provider-config");
  expect(isPrivateCurrent(cipher, "ca", sealed)).toBe(true);
  expect(isPrivateCurrent(cipherOf(aesgcm("b", "a")), "ca", sealed)).toBe(false);
});

test("a private key in the clear is read without a cipher, or through identity", () => {
  const plain = sealPrivate(undefined, "ca", "generated");
  const migrating = cipherOf(aesgcm("a"), IDENTITY);
  expect([undefined, migrating].map((cipher) => openPrivate(cipher, "ca", plain))).toEqual(["generated", "generated"]);
  expect([undefined, migrating].map((cipher) => isPrivateCurrent(cipher, "ca", plain))).toEqual([true, false]);
  expect(() => openPrivate(cipherOf(aesgcm("a")), "ca", plain)).toThrow("is not encrypted");
});

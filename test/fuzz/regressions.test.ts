// What fuzzing has found, each at its smallest.
import { expect, test } from "vitest";
import { parseDurationMillis } from "../../src/base/duration.ts";
import { asn1, parseDer } from "../../src/pki/asn1.ts";
import { createAuthority } from "../../src/pki/issue.ts";
import { compilePath } from "../../src/server/api/printers/json-path.ts";
import { parseJson } from "../../src/wire/json.ts";
import { parseYaml } from "../../src/wire/yaml.ts";
import { testEngine } from "../support/engine.ts";
import { REQUESTS, signingRequest } from "../support/signing-requests.ts";

test.each(["30", "3082", "308201"])("DER that ends within the header %s is cut short", (hex) => {
  expect(() => parseDer(Buffer.from(hex, "hex"), asn1().RawSequence)).toThrow("an element is not the DER of its type");
});

test("a duration is not searched again from each of its digits", () => {
  expect(parseDurationMillis("0".repeat(1e6))).toBeUndefined();
});

test("a signer cannot store a certificate that no reader of PEM takes", async () => {
  const { admin, create } = await testEngine();
  await create((await signingRequest("a", "kube-apiserver-client", "CN=a")).object);
  const { cert } = await createAuthority(Date.now());
  const sign = (pem) => admin.patch(`${REQUESTS}/a/status`, { status: { certificate: btoa(pem) } });
  expect((await sign(cert.replace("\nMII", "\nM!II"))).code).toBe(422);
  expect((await sign(cert)).code).toBe(200);
});

test("the paths of repeated keys are spelled out a bounded number of times", () => {
  const repeated = (times) => parseJson(`{${'"a":1,'.repeat(times)}"b":1,"b":1}`).duplicateFields;
  expect(repeated(500)).toEqual(["a", "b"]);
  expect(repeated(5000)).toEqual(["a"]);
});

test("merges within merges cannot copy the same keys without end", () => {
  const keys = Array.from({ length: 3000 }, (_, i) => `k${i}: 1`);
  const nested = (depth) => `${"{<<: ".repeat(depth)}{${keys}}${"}".repeat(depth)}`;
  expect(Object.keys(parseYaml(nested(3)).value)).toHaveLength(3000);
  expect(() => parseYaml(nested(150))).toThrow(/merges more than \d+ keys/);
});

test("a JSONPath whose filter would search the same values again at every level gives nothing", () => {
  const nested = (depth) => JSON.parse(`${"[".repeat(depth)}{"a":1}${",{}".repeat(2000)}${"]".repeat(depth)}`);
  const select = compilePath("..[?(@..a)].a");
  expect(select(nested(3))).toBe(1);
  expect(select(nested(900))).toBeUndefined();
});

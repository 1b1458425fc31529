import { Extension, Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseSigningRequest } from "../../src/pki/signing-request.ts";

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

const parse = (pem) => parseSigningRequest(btoa(pem));

async function request(name, extensions = []) {
  const keys = await crypto.subtle.generateKey(algorithm, false, ["sign", "verify"]);
  return (
    await Pkcs10CertificateRequestGenerator.create({ name, keys, extensions, signingAlgorithm: algorithm })
  ).toString("pem");
}

test("gives the last common name and every organization", async () => {
  const pem = await request("O=system:nodes, O=équipe, CN=first, CN=system:node:a");
  expect(parse(`a note\n${pem}`)).toMatchObject({
    commonName: "system:node:a",
    organizations: ["équipe", "system:nodes"],
  });
});

test("refuses whatever is not a whole request under its own label", async () => {
  const pem = await request("CN=dana");
  expect(() => parse("")).toThrow("CERTIFICATE REQUEST");
  expect(() => parse(pem.replaceAll(" REQUEST", ""))).toThrow("CERTIFICATE REQUEST");
  expect(() => parse(pem.split("\n").toSpliced(2, 1).join("\n"))).toThrow("malformed");
});

test("refuses alternative names that are repeated or that readers could take differently", async () => {
  const names = (hex) => new Extension("2.5.29.17", false, Buffer.from(hex, "hex"));
  const [plain, withNul, shortAddress] = ["3003820161", "30058203610062", "3003870101"].map(names);
  const namesOf = async (...extensions) => parse(await request("CN=dana", extensions)).alternativeNames;
  expect(await namesOf(plain)).toHaveLength(1);
  await expect(namesOf(plain, plain)).rejects.toThrow("repeated");
  for (const bad of [withNul, shortAddress]) await expect(namesOf(bad)).rejects.toThrow("alternative name");
});

test("no changed byte gives a well-signed request for something else", async () => {
  const pem = await request("O=dev, CN=dana");
  const der = Buffer.from(pem.replace(/-----.*-----/g, ""), "base64");
  const asked = (text) => {
    try {
      const { hasGoodSignature, ...requested } = parse(text);
      return hasGoodSignature() ? requested : undefined;
    } catch {
      return undefined;
    }
  };
  expect(asked(pem).commonName).toBe("dana");
  const property = fc.property(fc.nat(der.length - 1), fc.integer({ min: 1, max: 255 }), (index, bits) => {
    const changed = Buffer.from(der.map((byte, i) => (i === index ? byte ^ bits : byte))).toString("base64");
    const text = `-----BEGIN CERTIFICATE REQUEST-----\n${changed}\n-----END CERTIFICATE REQUEST-----`;
    expect([undefined, asked(pem)]).toContainEqual(asked(text));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

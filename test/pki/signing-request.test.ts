import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import { expect, test } from "vitest";
import { parseSigningRequest } from "../../src/pki/signing-request.ts";

const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

const parse = (pem) => parseSigningRequest(btoa(pem));

async function request(name) {
  const keys = await crypto.subtle.generateKey(algorithm, false, ["sign", "verify"]);
  return (await Pkcs10CertificateRequestGenerator.create({ name, keys, signingAlgorithm: algorithm })).toString("pem");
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

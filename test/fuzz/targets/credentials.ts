// JWTs, PEM, and DER in certificates and signing requests.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import fc from "fast-check";
import { DAY } from "../../../src/base/clock.ts";
import { parseCertificate } from "../../../src/pki/certificate.ts";
import { checkClientChain } from "../../../src/pki/chain.ts";
import { createAuthority, issueClientCertificate } from "../../../src/pki/issue.ts";
import { pemBlocks, pemBlocksOfField } from "../../../src/pki/pem.ts";
import { parseSigningRequest } from "../../../src/pki/signing-request.ts";
import { parseClaims, parseLegacyClaims } from "../../../src/tokens/claims.ts";
import { encodeSegment, parseJwt } from "../../../src/tokens/jwt.ts";
import { encode, membersOf, soleElement } from "../../support/der.ts";
import { byteEdit, jsonEdit, mutants, textEdit } from "../mutate.ts";
import { assertOrdinary, assertSameJson, attempt } from "../oracles.ts";
import { SIGNING_REQUEST } from "../seeds.ts";
import { fuzzedEngine, verdictOf } from "../server.ts";

const named = { name: "default", uid: "a" };
const CLAIMS = {
  iss: "https://kubernetes.default.svc.cluster.local",
  sub: "system:serviceaccount:default:default",
  aud: ["a"],
  exp: 2e9,
  nbf: 1,
  jti: "a",
  "kubernetes.io": { namespace: "default", serviceaccount: named, pod: named, warnafter: 1 },
};
const user = { username: "a", groups: ["b"] };
const authority = await createAuthority(Date.now());
const client = new X509Certificate((await issueClientCertificate(authority, user, DAY, Date.now())).cert);
const roots = [new X509Certificate(authority.cert)];
const request = Buffer.from(pemBlocksOfField(SIGNING_REQUEST.spec.request)[0].body, "base64");

/** The readers of DER throw plain errors, and a RangeError would be a read past the end. */
const isPlainError = (thrown) => thrown.constructor === Error;

/** Changes one element and mends the lengths around it, so that the damage is met deep inside. */
function derEdit(bytes, roll) {
  if (roll(8) === 0) return byteEdit(bytes, roll);
  const element = attempt(() => soleElement(bytes), isPlainError)?.value;
  if (!element) return bytes;
  const members = attempt(() => membersOf(element, element.tag), isPlainError)?.value ?? [];
  if (members.length === 0) {
    const tag = roll([element.tag, element.tag, roll([1, 2, 4, 6, 12, 19, 20, 22, 30, 0x30, 0x87])]);
    return encode(tag, roll([Buffer.alloc(0), element.content, byteEdit(element.content, roll)]));
  }
  const parts = members.map(({ tag, content }) => encode(tag, content));
  const at = roll(parts.length);
  const replacement = roll(5) > 0 ? [derEdit(parts[at], roll)] : roll([[], [parts[at], parts[at]]]);
  return encode(element.tag, ...parts.toSpliced(at, 1, ...replacement));
}

export const CREDENTIAL_TARGETS = {
  jwt: {
    runs: 400,
    start: (onFinished) => fuzzedEngine(onFinished),
    inputs: mutants(
      fc
        .tuple(mutants([{ alg: "ES256", kid: "a" }], jsonEdit, 2), mutants([CLAIMS], jsonEdit))
        .map((parts) => `${parts.map(encodeSegment).join(".")}.${"A".repeat(86)}`),
      textEdit([..."._-=+"]),
      1,
    ),
    async check(token, engine) {
      const reply = await engine.as(token).get("/api");
      // Edits can leave a first word that is in the token file.
      if (verdictOf(engine, reply)) assert.doesNotMatch(token, /^\S*\./);
      const payload = parseJwt(token)?.payload;
      if (!payload) return false;
      assertOrdinary(payload);
      assertSameJson(parseJwt(`${encodeSegment({ alg: "a" })}.${encodeSegment(payload)}.`).payload, payload);
      return [parseClaims(payload), parseLegacyClaims(payload)].some((claims) => !("malformed" in claims));
    },
  },
  pem: {
    runs: 500,
    inputs: mutants(
      ["-----BEGIN A-----\nYQ==\n-----END A-----\n", "a\r\n-----BEGIN A B-----\r\na: b\r\n\r\n-----END A B-----"],
      textEdit(["-----", "\n", "\r", "-----BEGIN A-----\n", "-----END A-----\n"]),
    ),
    check(text) {
      const blocks = pemBlocks(text);
      assert.deepEqual(pemBlocks(blocks.map((block) => block.text).join("")), blocks);
      return blocks.length > 0;
    },
  },
  "signing-request": {
    runs: 500,
    inputs: mutants([request], derEdit, 3),
    check(der) {
      const pem = `-----BEGIN CERTIFICATE REQUEST-----\n${der.toString("base64")}\n-----END CERTIFICATE REQUEST-----`;
      const parsed = attempt(() => parseSigningRequest(btoa(pem)), isPlainError)?.value;
      if (parsed?.hasGoodSignature()) assert.equal(parsed.commonName, "system:node:node-a");
      return parsed !== undefined;
    },
  },
  certificate: {
    runs: 300,
    inputs: mutants([client.raw], derEdit, 3),
    check(der) {
      const x509 = attempt(() => new X509Certificate(der), isPlainError)?.value;
      if (!x509) return false;
      attempt(() => parseCertificate(x509), isPlainError);
      checkClientChain([x509], roots);
      checkClientChain([client, x509], roots);
      return true;
    },
  },
};

import { X509Certificate } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { expect, test } from "vitest";
import { clientCertificateAuthenticator } from "../../src/authn/client-certificate.ts";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { createAuthority, issueClientCertificate } from "../../src/pki/issue.ts";
import { ManualClock } from "../support/manual-clock.ts";

const NOW = Date.UTC(2030, 0, 1);
const UID = "1.3.6.1.4.1.57683.2";
const authority = (pathLength = undefined) => new x509.BasicConstraintsExtension(true, pathLength, true);
const usage = (...oids) => new x509.ExtendedKeyUsageExtension(oids);
const unknown = (critical) => new x509.Extension("1.2.3.4", critical, Uint8Array.of(5, 0));
const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
// Permits only the DNS name "a".
const nameConstraints = new x509.Extension("2.5.29.30", false, Buffer.from("3007a0053003820161", "hex"));

async function certify(issuer, subject, extensions = [], { hash = "SHA-256", lifetime = DAY, keys = undefined } = {}) {
  const pair = keys ?? (await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]));
  const made = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer?.subject ?? subject,
    notBefore: new Date(NOW),
    notAfter: new Date(NOW + lifetime),
    publicKey: pair.publicKey,
    signingKey: (issuer?.keys ?? pair).privateKey,
    signingAlgorithm: { name: "ECDSA", hash },
    extensions,
  });
  return { subject, keys: pair, cert: made.toString("pem") };
}

/** Returns a function that makes one more request on the same connection. */
function connection(roots, chain, clock = new ManualClock(NOW)) {
  const parsed = (list) => list.map(({ cert }) => new X509Certificate(cert));
  const authorities = parsed(roots);
  const authenticator = clientCertificateAuthenticator(() => authorities, clock);
  const credentials = { certificates: parsed(chain), header: () => [], warn() {} };
  return () => authenticator.authenticate(credentials);
}

const outcome = (roots, chain) => connection(roots, chain)().outcome;

test("a malformed root vouches for nobody, and does not keep another from doing so", async () => {
  const good = await certify(undefined, "CN=good", [authority()]);
  const bad = await certify(undefined, "CN=bad", [authority(), unknown(false), unknown(false)]);
  const outcomeUnder = async (root) => outcome([bad, good], [await certify(root, "CN=dana", [usage(clientAuth)])]);
  expect([await outcomeUnder(good), await outcomeUnder(bad)]).toEqual(["accepted", "failed"]);
});

test.each(["dana", "Lee, Dana+O=x", "dana\nO=system:masters", '#"zoë" \\0a 日本 🙂', "\uFEFFadmin"])(
  "the name %j stays text from issue to use",
  async (name) => {
    const ca = await createAuthority(NOW);
    const user = { username: name, groups: ["ops", name, "dev"] };
    const leaf = await issueClientCertificate(ca, user, HOUR, NOW);
    const id = new X509Certificate(leaf.cert).fingerprint256.replaceAll(":", "").toLowerCase();
    const extra = { "authentication.kubernetes.io/credential-id": [`X509SHA256=${id}`] };
    expect(connection([ca], [leaf])().user).toEqual({ ...user, extra });
  },
);

test("dates are checked at each request of a connection", async () => {
  const ca = await createAuthority(NOW);
  const leaf = await issueClientCertificate(ca, { username: "dana", groups: [] }, HOUR, NOW);
  const clock = new ManualClock(NOW - 5 * MINUTE - 1);
  const request = connection([ca], [leaf], clock);
  const outcomes = [0, 1, 65 * MINUTE, 1].map((step) => {
    clock.advance(step);
    return request().outcome;
  });
  expect(outcomes).toEqual(["failed", "accepted", "accepted", "failed"]);
});

test("an expired authority ends its certificates, unless it was renewed", async () => {
  const old = await certify(undefined, "CN=root", [authority()], { lifetime: HOUR });
  const renewed = await certify(undefined, "CN=root", [authority()], { keys: old.keys });
  const leaf = await certify(old, "CN=dana");
  const later = new ManualClock(NOW + 2 * HOUR);
  expect(connection([old], [leaf], later)().outcome).toBe("failed");
  expect(connection([old, renewed], [leaf], later)().outcome).toBe("accepted");
});

test.each([
  ["CN=first, OU=system:masters, O=dev+O=ops, CN=last", { user: { username: "last", groups: ["dev", "ops"] } }],
  [`CN=dana, ${UID}=u1`, { user: { uid: "u1" } }],
  [`CN=dana, ${UID}=u1, ${UID}=u2`, { outcome: "failed" }],
  ["O=dev", { outcome: "passed" }],
])("the subject %s gives %j", async (subject, expected) => {
  const root = await certify(undefined, "CN=root", [authority()]);
  expect(connection([root], [await certify(root, subject)])()).toMatchObject(expected);
});

test.each([
  ["nothing special", {}, "accepted"],
  ["a leaf for both uses", { leaf: [usage(serverAuth, clientAuth)] }, "accepted"],
  ["a leaf for any use", { leaf: [usage("2.5.29.37.0")] }, "accepted"],
  ["a leaf for servers", { leaf: [usage(serverAuth)] }, "failed"],
  ["an intermediate for servers", { middle: [authority(), usage(serverAuth)] }, "failed"],
  ["a root for servers", { root: [authority(), usage(serverAuth)] }, "failed"],
  ["an intermediate without constraints", { middle: [] }, "failed"],
  ["an intermediate that is no authority", { middle: [new x509.BasicConstraintsExtension(false)] }, "failed"],
  ["a root that is no authority", { root: [usage(clientAuth)] }, "failed"],
  ["an intermediate that may not sign", { middle: [authority(), new x509.KeyUsagesExtension(1)] }, "failed"],
  ["path lengths that just fit", { root: [authority(1)], middle: [authority(0)] }, "accepted"],
  ["a path that is too long", { root: [authority(0)] }, "failed"],
  ["an unknown extension", { leaf: [unknown(false)] }, "accepted"],
  ["an unknown critical extension", { leaf: [unknown(true)] }, "failed"],
  ["an unknown critical extension above", { middle: [authority(), unknown(true)] }, "failed"],
  ["name constraints", { middle: [authority(), nameConstraints] }, "failed"],
  ["a SHA-1 signature", { hash: "SHA-1" }, "failed"],
])("a chain with %s", async (_, given, expected) => {
  const root = await certify(undefined, "CN=root", given.root ?? [authority()]);
  const middle = await certify(root, "CN=middle", given.middle ?? [authority()]);
  const leaf = await certify(middle, "CN=dana", given.leaf, { hash: given.hash });
  expect(outcome([root], [leaf, middle])).toBe(expected);
});

test("only a path of signatures to a trusted root counts", async () => {
  const [root, twin] = await Promise.all([1, 2].map(() => certify(undefined, "CN=root", [authority()])));
  const middle = await certify(root, "CN=middle", [authority()]);
  const [leaf, foreign] = [await certify(middle, "CN=dana"), await certify(twin, "CN=dana")];
  expect(outcome([twin, root], [leaf, root, middle])).toBe("accepted");
  expect(outcome([root], [leaf])).toBe("failed");
  expect(outcome([root], [foreign, twin, root])).toBe("failed");
  expect(outcome([root], [foreign, ...Array(9).fill(twin)])).toBe("failed");
  expect(outcome([root], [leaf, ...Array(10).fill(middle)])).toBe("failed");
  expect(outcome([root], [])).toBe("passed");
});

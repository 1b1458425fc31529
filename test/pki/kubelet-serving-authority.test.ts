import { createPrivateKey, createPublicKey, X509Certificate } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { GeneratedKeys } from "../../src/pki/generated.ts";
import { createAuthority, issueServingCertificate } from "../../src/pki/issue.ts";
import { deriveKubeletServingKey } from "../../src/pki/kubelet-serving-authority.ts";
import { folderWith } from "../support/folder.ts";

const FILE = "kubelet-serving-ca.crt";
const RFC_7517_KEY = {
  kty: "EC",
  crv: "P-256",
  x: "MKBCTNIcKUSDii11ySs3526iDZ8AiTo7Tu6KPAqv7D4",
  y: "4Etl6SRW2YiLUrN5vfvVHuhp7x8PxltmWWlbbM4IFyM",
  d: "870MB6gfuTJ4HtUnUvYMyJpr5eUZNP4Bk43bVdj3eAE",
};
const load = (folder) => new GeneratedKeys(folder, systemClock).kubeletServingAuthority();
const folderOf = ({ cert, key }) => folderWith({ "ca.crt": cert, "ca.key": key });

test("servers that have only the main CA in common get the same root, and others do not", async () => {
  const main = await createAuthority(Date.now());
  const leaf = await issueServingCertificate(await load(folderOf(main)), ["node-a"], Date.now());
  const isTrustedIn = async (folder) => {
    await load(folder);
    const [root, issued] = [readFileSync(`${folder}/${FILE}`), leaf.cert].map((pem) => new X509Certificate(pem));
    return issued.checkIssued(root) && issued.verify(root.publicKey);
  };
  expect([await isTrustedIn(folderOf(main)), await isTrustedIn(folderWith())]).toEqual([true, false]);
});

test("its file is kept, unless it is damaged or belongs to another CA", async () => {
  const folder = folderWith();
  const first = await load(folder);
  expect(await load(folder)).toEqual(first);
  for (const text of ["", first.cert.slice(0, 200), (await load(folderWith())).cert]) {
    writeFileSync(`${folder}/${FILE}`, text);
    await load(folder);
    expect(new X509Certificate(readFileSync(`${folder}/${FILE}`)).publicKey.equals(createPublicKey(first.key))).toBe(
      true,
    );
  }
});

test("the derivation never changes", () => {
  const key = createPrivateKey({ format: "jwk", key: RFC_7517_KEY }).export({ type: "pkcs8", format: "pem" });
  expect(createPublicKey(deriveKubeletServingKey({ key })).export({ format: "jwk" }).x).toBe(
    "-MNDvyVfVdnTAyiJ1I1Evvrmny-jTFCU15Bv2lXx1no",
  );
});

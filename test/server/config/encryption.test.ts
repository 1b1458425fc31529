import { describe, expect, test } from "vitest";
import { loadCipher } from "../../../src/server/config/encryption.ts";
import { aesgcm, cipherOf, encryptionFile, IDENTITY, secretOf } from "../../support/encryption.ts";
import { folderWith } from "../../support/folder.ts";

const RESOURCES = ["secrets", "configmaps", "deployments.apps", "widgets.example.com", "widgets.sub.example.com"];
const entry = (resources, providers = [aesgcm("a")]) => ({ resources, providers });
const encrypted = (...entries) => {
  const cipher = loadCipher(encryptionFile(...entries));
  return RESOURCES.filter((resource) => cipher.encrypts(resource));
};
const problemOf = (...entries) => {
  const path = encryptionFile(...entries);
  try {
    loadCipher(path);
  } catch (thrown) {
    expect(thrown.name).toBe("UsageError");
    return thrown.message.replace(`${path}: `, "");
  }
  return "no problem";
};

describe("resources", () => {
  test.each([
    [["secrets"], ["secrets"]],
    [["secrets."], ["secrets"]],
    [["deployments"], []],
    [["*."], ["secrets", "configmaps"]],
    [["*.example.com"], ["widgets.example.com"]],
    [
      ["*.apps", "secrets"],
      ["secrets", "deployments.apps"],
    ],
    [["*.*"], RESOURCES],
  ])("%j covers %j", (patterns, expected) => {
    expect(encrypted(entry(patterns))).toEqual(expected);
  });

  test("an earlier entry exempts from a wildcard", () => {
    const exempt = entry(["configmaps", "*.example.com"], [IDENTITY]);
    expect(encrypted(exempt, entry(["*.*"]))).toEqual(["secrets", "deployments.apps", "widgets.sub.example.com"]);
  });

  test("identity in first place encrypts nothing", () => {
    expect(encrypted(entry(["secrets"], [IDENTITY, aesgcm("a")]))).toEqual([]);
  });

  test("a resource in two entries is written by the first and read by both", () => {
    const cipher = loadCipher(encryptionFile(entry(["secrets"]), entry(["secrets"], [aesgcm("b")])));
    const [key, plain] = ["secrets/default/s", Buffer.from("j{}")];
    expect(cipher.open(key, cipherOf(aesgcm("b")).seal(key, plain))).toEqual(plain);
    expect(cipherOf(aesgcm("a")).open(key, cipher.seal(key, plain))).toEqual(plain);
  });

  test.each([
    [[], "resources: needs at least one entry"],
    [[entry([])], "resources[0].resources: needs at least one resource"],
    [[entry(["*"])], "resources[0].resources[0]: must be *. for the core group"],
    [[entry(["Secrets"])], "in lower case"],
    [[entry(["secrets.*"])], "must be RESOURCE"],
    [[entry(["v1/secrets"])], "must be RESOURCE"],
    [[entry([""])], "must be RESOURCE"],
    [[entry(["events.events.k8s.io"])], "name it events"],
    [[entry(["*.extensions"])], "no longer exists"],
    [[entry(["serviceipallocations"])], "not a resource of the API"],
    [[entry(["secrets", "secrets"])], "already covered by secrets"],
    [[entry(["secrets", "*."])], "resources[0]: is already covered by *."],
    [[entry(["*.*", "*.apps"])], "resources[1]: is already covered by *.*"],
    [[entry(["*."]), entry(["secrets"])], "resources[1].resources[0]: has no effect behind *."],
    [[entry(["*.*"]), entry(["*.*"])], "has no effect behind *.*"],
  ])("refusal %#", (entries, problem) => {
    expect(problemOf(...entries)).toContain(problem);
  });
});

describe("providers", () => {
  const withKey = (key) => [{ aesgcm: { keys: [key] } }];

  test.each([
    [[], "providers: needs at least one provider"],
    [[{}], "providers[0]: must be exactly one provider"],
    [[{ identity: null }], "providers[0]: must be exactly one provider"],
    [[{ ...IDENTITY, ...aesgcm("a") }], "providers[0]: must be exactly one provider"],
    [[aesgcm("a"), { aescbc: aesgcm("b").aesgcm }], "providers[1].aescbc: is not supported: use aesgcm"],
    [[{ secretbox: {} }], "secretbox: is not supported"],
    [[{ kms: { name: "vault" } }], "kms: is not supported"],
    [[{ aesgmc: {} }], 'unknown field "aesgmc"'],
    [[aesgcm()], "keys: needs at least one key"],
    [withKey({ secret: secretOf("a") }), "keys[0].name: is required"],
    [withKey({ name: "é".repeat(128), secret: secretOf("a") }), "name: must be at most 255 bytes"],
    [withKey({ name: "a" }), "keys[0].secret: is required"],
  ])("refusal %#", (providers, problem) => {
    expect(problemOf(entry(["secrets"], providers))).toContain(problem);
  });

  test.each([secretOf("a", 31), `${secretOf("a")}!`, secretOf("a").replace("=", "")])(
    "a bad secret is refused and not quoted (%#)",
    (secret) => {
      const problem = problemOf(entry(["secrets"], withKey({ name: "a", secret })));
      expect(problem).toContain("keys[0].secret: must be 16, 24 or 32 bytes in base64");
      expect(problem).not.toContain(secret.slice(0, 8));
    },
  );

  test("a secret on a broken line of YAML is not quoted", () => {
    const path = `${folderWith({ file: `kind: EncryptionConfiguration\nsecret: "${secretOf("a")}\n` })}/file`;
    expect(() => loadCipher(path)).toThrow(/not valid YAML: [a-z ]+ at line \d+, column \d+$/);
  });
});

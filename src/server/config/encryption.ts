// Reads and validates the EncryptionConfiguration of --encryption-provider-config. No error quotes a key's secret.
// Upstream: k8s.io/apiserver/pkg/server/options/encryptionconfig/config.go.
import { createSecretKey } from "node:crypto";
import { type AesKey, Cipher, IDENTITY, type Provider } from "../../store/cipher.ts";
import { readConfigFile } from "./config-file.ts";
import type { ConfigSection } from "./config-section.ts";

const FORMAT = { kind: "EncryptionConfiguration", apiVersions: ["apiserver.config.k8s.io/v1"], fields: ["resources"] };
const PROVIDERS = ["aesgcm", IDENTITY, "aescbc", "secretbox", "kms"];
const KEY_SIZES = [16, 24, 32];
const MAX_KEY_NAME_BYTES = 255;
const BASE64 = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;
const NOT_IN_THE_API = ["apiserveripinfo", "serviceipallocations", "servicenodeportallocations"];

export function loadCipher(path: string): Cipher {
  const file = readConfigFile(path, FORMAT);
  const entries = file.sections("resources", ["resources", "providers"]);
  if (entries.length === 0) throw file.problem("resources", "needs at least one entry");
  const rules = new Map<string, Provider[]>();
  for (const entry of entries) {
    const [patterns, providers] = [parseResourcePatterns(entry), parseProviders(entry)];
    for (const [index, pattern] of patterns.entries()) {
      const mask = [...rules.keys()].find((earlier) => covers(earlier, pattern));
      if (mask) throw entry.problem(`resources[${index}]`, `has no effect behind ${mask}: put it in an earlier entry`);
      rules.set(pattern, [...(rules.get(pattern) ?? []), ...providers]);
    }
  }
  return new Cipher(rules);
}

function parseResourcePatterns(entry: ConfigSection): string[] {
  // `secrets.` is `secrets`, but `*.` keeps its dot.
  const patterns = entry.texts("resources").map((text) => text.replace(/^([^.*]+)\.$/, "$1"));
  if (patterns.length === 0) throw entry.problem("resources", "needs at least one resource");
  for (const [index, pattern] of patterns.entries()) {
    const overlap = patterns.find((other, at) => at !== index && (other === pattern || covers(other, pattern)));
    const fault = validatePattern(pattern) ?? (overlap && `is already covered by ${overlap} in the same list`);
    if (fault) throw entry.problem(`resources[${index}]`, fault);
  }
  return patterns;
}

function validatePattern(pattern: string): string | undefined {
  const group = groupOf(pattern);
  if (pattern === "*") return "must be *. for the core group, or *.* for every resource";
  if (!/^(?:\*\.\*?|(?:\*|[-a-z\d]+)(?:\.[-a-z\d]+)*)$/.test(pattern))
    return "must be RESOURCE, RESOURCE.GROUP, *.GROUP, *. or *.*, in lower case";
  if (group === "events.k8s.io") return "is stored in the core group: name it events";
  if (group === "extensions") return "is in the group extensions, which no longer exists";
  return NOT_IN_THE_API.includes(pattern) ? "is not a resource of the API" : undefined;
}

function groupOf(pattern: string): string {
  return pattern.split(".").slice(1).join(".");
}

function covers(wildcard: string, pattern: string): boolean {
  return wildcard === "*.*" || wildcard === `*.${groupOf(pattern)}`;
}

function parseProviders(entry: ConfigSection): Provider[] {
  const providers = entry.sections("providers", PROVIDERS);
  if (providers.length === 0) throw entry.problem("providers", "needs at least one provider");
  return providers.flatMap((provider): Provider[] => {
    const [type, second] = PROVIDERS.filter((each) => provider.has(each));
    if (!type || second) throw provider.problem("", 'must be exactly one provider: "aesgcm: {keys}" or "identity: {}"');
    if (type !== IDENTITY && type !== "aesgcm") throw provider.problem(type, "is not supported: use aesgcm");
    const settings = provider.section(type, type === IDENTITY ? [] : ["keys"]) ?? provider.missing(type);
    return type === IDENTITY ? [IDENTITY] : parseAesKeys(settings);
  });
}

function parseAesKeys(aesgcm: ConfigSection): AesKey[] {
  const keys = aesgcm.sections("keys", ["name", "secret"]);
  if (keys.length === 0) throw aesgcm.problem("keys", "needs at least one key");
  return keys.map((key) => {
    const [name, encoded] = [key.required("name"), key.required("secret").replaceAll("\n", "")];
    // A name that UTF-8 cannot hold would not be found again in the values that it encrypted.
    if (Buffer.byteLength(name) > MAX_KEY_NAME_BYTES || Buffer.from(name).toString() !== name)
      throw key.problem("name", `must be at most ${MAX_KEY_NAME_BYTES} bytes of UTF-8`);
    const secret = Buffer.from(encoded, "base64");
    if (!BASE64.test(encoded) || !KEY_SIZES.includes(secret.length))
      throw key.problem("secret", "must be 16, 24 or 32 bytes in base64, as from: head -c 32 /dev/urandom | base64");
    return { name, secret: createSecretKey(secret) };
  });
}

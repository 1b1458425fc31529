import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readKubeconfig } from "../../src/outbound/kubeconfig.ts";
import { createAuthority, generateKey } from "../../src/pki/issue.ts";
import { folderWith } from "../support/folder.ts";

const { cert, key } = await createAuthority(Date.now());
const server = "https://127.0.0.1:1";
const base64 = (text) => Buffer.from(text).toString("base64");
const fileWith = (text, files) => join(folderWith({ config: text, ...files }), "config");

function config({ cluster, user, ...top }, files) {
  const whole = {
    "current-context": "here",
    contexts: [
      { name: "there", context: { cluster: "other" } },
      { name: "here", context: { cluster: "c", user: "u" } },
    ],
    clusters: [{ name: "c", cluster: { server, ...cluster } }],
    users: [{ name: "u", user }],
  };
  return fileWith(stringify({ ...whole, ...top }), files);
}

test("reads the current context, from inline data and from files beside the kubeconfig", () => {
  const cluster = {
    "certificate-authority": "pki/ca.crt",
    "tls-server-name": "api.test",
    "insecure-skip-tls-verify": false,
  };
  const user = { "client-certificate-data": base64(cert), "client-key": "key", token: "t" };
  const endpoint = readKubeconfig(config({ cluster, user }, { "pki/ca.crt": cert, key }));
  expect(endpoint).toMatchObject({ server, ca: cert, serverName: "api.test", cert, key });
  expect(endpoint.token()).toBe("t");
});

test.each([
  ["UTF-8", (text) => Buffer.from(text)],
  ["UTF-16LE", (text) => Buffer.from(text, "utf16le")],
  ["UTF-16BE", (text) => Buffer.from(text, "utf16le").swap16()],
])("reads a kubeconfig and its token file in %s with a byte order mark", (_, encode) => {
  const path = config({ user: { tokenFile: "token" } });
  writeFileSync(path, encode(`\ufeff${readFileSync(path, "utf8")}`));
  writeFileSync(join(path, "../token"), encode("\ufeffs3cret\r\n"));
  const endpoint = readKubeconfig(path);
  expect([endpoint.server, endpoint.token()]).toEqual([server, "s3cret"]);
});

test("follows a token file as it is replaced", () => {
  const path = config({ user: { token: "inline", tokenFile: "token" } }, { token: "first\n" });
  const { token } = readKubeconfig(path);
  expect(token()).toBe("first");
  writeFileSync(join(path, "../token"), "second");
  expect(token()).toBe("second");
});

test.each([
  [{ "current-context": "" }, "current-context is missing"],
  [{ "current-context": "there" }, 'there is no cluster "other"'],
  [{ users: [{ name: "u" }, { name: "u" }] }, 'more than one user "u"'],
  [{ cluster: { server: "http://127.0.0.1:1" } }, 'cluster "c": server must be an https:// URL'],
  [{ cluster: { server: 5 } }, "server must be a string"],
  [{ cluster: { "insecure-skip-tls-verify": true } }, "insecure-skip-tls-verify is not supported"],
  [{ cluster: { "certificate-authority-data": "AAAA" } }, "holds nothing in PEM form"],
  [{ cluster: { "certificate-authority": "a", "certificate-authority-data": "b" } }, "not both"],
  [{ user: { exec: { command: "login" } } }, 'user "u": exec is not supported'],
  [{ user: { token: "t", as: "reader" } }, "as is not supported"],
  [{ user: { token: "a\nb" } }, "one word"],
  [{ user: { tokenFile: "absent" } }, "absent cannot be read"],
  [{ user: { "client-key-data": base64(key) } }, "must be given together"],
  [{ user: { "client-certificate-data": base64(cert), "client-key-data": base64(generateKey()) } }, "belong together"],
])("refuses case %#", (parts, message) => {
  expect(() => readKubeconfig(config(parts))).toThrow(message);
});

test.each(["a: 1\ntoken: hunter2: x", "token: *hunter2", "hunter2"])("does not quote the broken file %j", (text) => {
  expect(() => readKubeconfig(fileWith(text))).toThrow(/^(?!.*hunter2).*config is not .*$/);
});

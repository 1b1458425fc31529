import { expect, test } from "vitest";
import { resolveEndpoint } from "../../../src/admission/plugins/admission-webhooks/endpoint.ts";

// Each is the path at which kube-apiserver 1.34 called a webhook.
test.each([
  ["//validate", "/validate"],
  ["/a/", "/a"],
  ["/b//c//", "/b/c"],
  ["/d/../e", "/e"],
  ["/j%2F%2Fk", "/j/k"],
  ["/h%20i", "/h%20i"],
  ["", "/"],
])("a webhook at %j is called at %j", (written, called) => {
  const { server } = resolveEndpoint({ url: `https://127.0.0.1:8443${written}` }, 10, undefined, undefined);
  expect(server).toBe(`https://127.0.0.1:8443${called}?timeout=10s`);
});

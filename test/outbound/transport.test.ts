import { CoreV1Api } from "@kubernetes/client-node";
import { describe, expect, test } from "vitest";
import { resolveEndpoint } from "../../src/admission/plugins/admission-webhooks/endpoint.ts";
import { fetchKeysUrl } from "../../src/authn/jwt/discovery.ts";
import { systemClock } from "../../src/base/clock.ts";
import { RotatingKubeConfig } from "../../src/client/rotating-kube-config.ts";
import { readKubeconfig, readUserKubeconfig } from "../../src/outbound/kubeconfig.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { run } from "../cli/support.ts";
import { describeWith } from "../support/programs.ts";
import { ANCHORS, SCENES } from "./scenes.ts";
import { base64, isolate, kubeconfigOf, mockServer, saved, setEnv } from "./support.ts";

const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
const UNSET = Object.fromEntries([...PROXY_VARIABLES, "SSL_CERT_FILE", "SSL_CERT_DIR"].map((name) => [name, ""]));
const REFUSALS = /certificate|terminal|interactive/i;

/** `ask` resolves to the text of the answer or of the error. */
function holdToScenes(ask) {
  test.each(SCENES)("%s: %s", async (_, connects, setUp) => {
    const { config, env, check } = await setUp();
    isolate();
    setEnv({ ...UNSET, ...env });
    expect(await ask(saved(config))).toMatch(connects ? /^{}$/ : REFUSALS);
    if (connects) check?.();
  });
}

describe("kubevouch", () => {
  holdToScenes((path) =>
    requestJson(readUserKubeconfig([path]).endpoint, { method: "GET", path: "/x" }).then(JSON.stringify, String),
  );
});

describeWith(["kubectl"], "kubectl", ({ kubectl }) => {
  holdToScenes(async (path) => {
    const { code, stdout, stderr } = await run([kubectl, "--kubeconfig", path, "get", "--raw", "/x"], {});
    return code === 0 ? stdout : stderr;
  });
});

test.each(ANCHORS)(
  "webhooks, issuers and the library's KubeConfig, trusting %s",
  async (_, { cert: ca }, pair, connects) => {
    const { server } = await mockServer(() => [200, { issuer: server, jwks_uri: `${server}/keys`, items: [] }], pair);
    const config = new RotatingKubeConfig({ server, ca }, "u", "default", { token: async () => "t" });
    const calls = [
      requestJson(readKubeconfig(saved(kubeconfigOf({ server, ca }))), { method: "POST" }),
      requestJson(resolveEndpoint({ url: server, caBundle: base64(ca) }, 10), { method: "POST" }),
      fetchKeysUrl({ url: server, ca }, systemClock),
      config.makeApiClient(CoreV1Api).listNamespace(),
    ];
    for (const outcome of await Promise.all(calls.map((call) => call.then(() => "connected", String))))
      expect(outcome).toMatch(connects ? /^connected$/ : REFUSALS);
  },
);

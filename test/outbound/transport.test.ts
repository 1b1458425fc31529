import { CoreV1Api } from "@kubernetes/client-node";
import { describe, expect, test } from "vitest";
import { RotatingKubeConfig } from "../../src/client/rotating-kube-config.ts";
import { readUserKubeconfig } from "../../src/outbound/kubeconfig.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { run } from "../cli/support.ts";
import { describeWith } from "../support/programs.ts";
import { ANCHORS, SCENES } from "./scenes.ts";
import { isolate, mockServer, saved, setEnv } from "./support.ts";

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
    requestJson(readUserKubeconfig([path]).endpoint, { method: "GET", path: "/x" }).then(
      JSON.stringify,
      String,
    ),
  );
});

describeWith(["kubectl"], "kubectl", ({ kubectl }) => {
  holdToScenes(async (path) => {
    const { code, stdout, stderr } = await run([kubectl, "--kubeconfig", path, "get", "--raw", "/x"], {});
    return code === 0 ? stdout : stderr;
  });
});

test.each(ANCHORS)("a KubeConfig of the client library, trusting %s", async (_, anchor, pair, connects) => {
  const { server } = await mockServer(() => [200, { items: [] }], pair);
  const config = new RotatingKubeConfig({ server, ca: anchor.cert }, "u", "default", { token: async () => "t" });
  const listed = config.makeApiClient(CoreV1Api).listNamespace();
  expect(await listed.then(() => undefined, String)).toEqual(connects ? undefined : expect.stringMatching(REFUSALS));
});

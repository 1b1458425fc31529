import { CoreV1Api, KubeConfig, makeInformer } from "@kubernetes/client-node";
import { expect, onTestFinished, test, vi } from "vitest";
import { secret } from "../parity/lib/objects.mjs";
import { freePort } from "../parity/lib/servers.mjs";
import { folderWith } from "../support/folder.ts";
import { startServer } from "../support/server.ts";

const SECRETS = "/api/v1/namespaces/default/secrets";

test.each(["SIGTERM", "SIGKILL"])("an informer stays correct across a restart after %s", async (signal) => {
  const folder = folderWith({});
  const flags = [`--secure-port=${await freePort()}`];
  let server = await startServer(flags, { folder });
  onTestFinished(() => server.stop());
  const put = (name, text) =>
    server.admin().put(`${SECRETS}/${name}`, secret("default", name, { stringData: { text } }));
  const post = (name) => server.admin().post(SECRETS, secret("default", name));

  const config = new KubeConfig();
  config.loadFromFile(server.kubeconfig);
  const core = config.makeApiClient(CoreV1Api);
  const informer = makeInformer(config, SECRETS, () => core.listNamespacedSecret({ namespace: "default" }));
  let retry: NodeJS.Timeout | undefined;
  informer.on("error", () => {
    retry = setTimeout(() => informer.start(), 50);
  });
  onTestFinished(() => informer.stop().finally(() => clearTimeout(retry)));
  const versions = (items) => items.map(({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`).sort();
  const agrees = async () => {
    const expected = versions((await server.admin().get(SECRETS)).body.items);
    await vi.waitFor(() => expect(versions(informer.list())).toEqual(expected), { timeout: 15_000 });
    return expected.length;
  };

  await Promise.all(["kept", "changed", "removed"].map(post));
  await informer.start();
  await put("kept", "1");
  expect(await agrees()).toBe(3);

  // These writes happen on another port, where the informer cannot see them.
  await server.stop(signal);
  server = await startServer([], { folder });
  await Promise.all([put("changed", "2"), server.admin().delete(`${SECRETS}/removed`), post("added")]);
  await server.stop(signal);
  server = await startServer(flags, { folder });
  expect(await agrees()).toBe(3);
  await post("later");
  expect(await agrees()).toBe(4);
});

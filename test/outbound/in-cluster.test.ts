import { expect, test } from "vitest";
import { podContext } from "../../src/outbound/in-cluster.ts";
import { requestJson } from "../../src/outbound/request.ts";
import { folderWith } from "../support/folder.ts";
import { mockServer, setEnv } from "./support.ts";

test("a pod is one that has both the variables and a token", async () => {
  const mock = await mockServer();
  const folder = folderWith({ "ca.crt": mock.ca, token: "own\n", namespace: "shop" });
  setEnv({ KUBERNETES_SERVICE_HOST: "", KUBERNETES_SERVICE_PORT: `${mock.port}`, POD_NAMESPACE: "" });
  expect(podContext(folder)).toBeUndefined();
  setEnv({ KUBERNETES_SERVICE_HOST: "127.0.0.1" });
  expect(podContext(folderWith())).toBeUndefined();
  const { endpoint, namespace } = podContext(folder);
  await requestJson(endpoint, { method: "GET", path: "/x" });
  expect([mock.calls[0].token, namespace]).toEqual(["own", "shop"]);
  setEnv({ POD_NAMESPACE: "other" });
  expect(podContext(folder).namespace).toBe("other");
});

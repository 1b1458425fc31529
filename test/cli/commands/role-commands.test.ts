import { expect, test } from "vitest";
import { productCommand } from "../../parity/lib/servers.mjs";
import { folderWith } from "../../support/folder.ts";
import { expectOneLine, run } from "../support.ts";

const FILES = {
  log: JSON.stringify({
    auditID: "1",
    verb: "get",
    requestURI: "/x",
    user: { username: "system:serviceaccount:a:web" },
  }),
  "map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: m}}",
  "role.yaml": "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{}]}",
  broken: "[",
};
const kubevouch = (line) =>
  run([...productCommand(), ...line.split(" ")], { cwd: folderWith(FILES), env: { KUBECONFIG: "broken" } });

test("preflight reads no kubeconfig unless a flag names it", async () => {
  const { code, stdout } = await kubevouch("preflight --as jane --install map.yaml");
  expect(code).toBe(1);
  expect(stdout).toMatch(/^no: .*get, patch on configmaps named "m"/s);
});

test("preflight stops at a role that no permission would install", async () => {
  expectOneLine(await kubevouch("preflight --as jane --install role.yaml"), /role.yaml:1: the server would refuse/);
});

test("least-privilege suggests a name for a user without events", async () => {
  expectOneLine(
    await kubevouch("least-privilege --audit-log log --as web"),
    /did you mean system:serviceaccount:a:web/,
  );
});

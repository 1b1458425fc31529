import { beforeAll, expect, test, vi } from "vitest";
import { binding, granted, rule } from "../../analysis/cluster-objects.ts";
import { startProduct, startReference } from "../../parity/lib/servers.mjs";
import { Workspace } from "../../parity/lib/workspace.mjs";
import { collectionOf } from "../../support/engine.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { expectOneLine, kubevouch } from "../support.ts";

const SLOW = { timeout: 120_000 };
const user = (name) => ({ kind: "User", name });
const OBJECTS = [
  { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
  ...granted("shop", "lister", user("tenant"), { verbs: ["list"], apiGroups: ["*"], resources: ["*"] }),
  ...granted("shop", "pods", user("jane"), rule("get", "pods")),
  ...granted("shop", "banned", user("banned"), rule("get", "pods")),
];

describeWith(["openssl"], "can-i on a live kubevouch", () => againstServer(startProduct));
describeWith(["openssl", "etcd", "kube-apiserver"], "can-i on a live kube-apiserver", () =>
  againstServer((space, options) => startReference(space, { ...options, controllers: false })),
);

/** A webhook comes before RBAC. It allows `guest` to get pods, and denies `banned` everything. */
function againstServer(start) {
  let [space, server] = [undefined, undefined];
  const ask = (caller, line, files = {}) => {
    const kubeconfig = space.kubeconfig(server.url, { token: "admin-token", as: caller });
    return kubevouch(folderWith(files), "can-i", ...line.split(" "), "-n", "shop", "--kubeconfig", kubeconfig);
  };

  beforeAll(async () => {
    space = new Workspace();
    const webhook = await space.mock(({ apiVersion, kind, spec }) => {
      const allowed = spec.user === "guest" && spec.resourceAttributes?.verb === "get";
      const denied = spec.user === "banned";
      return { apiVersion, kind, status: { allowed, denied, reason: allowed || denied ? "by the guest list" : "" } };
    });
    const flags = {
      "authorization-mode": "Webhook,Node,RBAC",
      "authorization-webhook-version": "v1",
      "authorization-webhook-config-file": space.kubeconfig(webhook.url),
    };
    server = await start(space, { flags });
    for (const each of OBJECTS)
      await vi.waitFor(async () => expect((await server.admin.post(collectionOf(each), each)).code).toBe(201), 10_000);
    return async () => {
      await server.stop();
      space.remove();
    };
  }, SLOW.timeout);

  test("another authorizer's yes is the answer", SLOW, async () => {
    const { code, stdout } = await ask(undefined, "get pods --as guest");
    expect(stdout).toMatch(/^yes\nguest may get.*cluster itself says yes: by the guest list.*another authorizer/s);
    expect(code).toBe(0);
    expect(JSON.parse((await ask(undefined, "get pods --as guest -o json")).stdout)).toMatchObject({
      allowed: true,
      path: { by: "cluster" },
      cluster: { allowed: true, differs: true, reason: "by the guest list" },
    });
  });

  test("its no about an exec stands only if it refuses both verbs", SLOW, async () => {
    const exec = (name) => ask(undefined, `create pods --subresource exec --as ${name}`);
    const { code, stdout } = await exec("guest");
    expect(stdout).toMatch(/^yes\nguest may create pods\/exec in namespace shop, by get.*get alone opens/s);
    expect([code, (await exec("jane")).code]).toEqual([0, 1]);
  });

  test("its no overrules a binding", SLOW, async () => {
    const { code, stdout } = await ask(undefined, "get pods --as banned");
    expect(stdout).toMatch(/^no\n.*does not honour.*RoleBinding shop\/banned.*says no: by the guest list/s);
    expect(code).toBe(1);
  });

  test("with files over it the cluster is not asked", SLOW, async () => {
    const files = { "new.json": JSON.stringify(binding("shop", "new", ["Role", "pods"], [user("ann")])) };
    const { code, stdout } = await ask(undefined, "get pods --as ann -f new.json -o json", files);
    expect([code, JSON.parse(stdout).cluster]).toEqual([0, undefined]);
  });

  test("who may read one namespace is asked about without --as, with the rest as a blind spot", SLOW, async () => {
    const { code, stdout } = await ask("tenant", "list pods");
    expect(stdout).toMatch(/^yes\ntenant may list.*RoleBinding shop\/lister.*also says yes.*these namespaces: shop/s);
    expect(code).toBe(0);
    expect((await ask("tenant", "--list")).stdout).toMatch(/list +RoleBinding shop\/lister/);
  });

  test("who may not create access reviews gets the answer of the roles, and is told so", SLOW, async () => {
    const { code, stdout } = await ask("tenant", "get pods --as jane");
    expect(stdout).toMatch(/^yes\n.*RoleBinding shop\/pods.*no verdict of its own.*could change this answer/s);
    expect(code).toBe(0);
  });

  test("who may list nothing still gets the cluster's verdict on themselves, and none on others", SLOW, async () => {
    expect(await ask("jane", "get pods")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^yes\n.*not read/s),
    });
    expect((await ask("jane", "delete pods -q")).code).toBe(1);
    expectOneLine(await ask("jane", "get pods --as guest"), /does not let you "list"/);
  });

  test("--as-group needs --as", SLOW, async () => {
    expectOneLine(await ask(undefined, "get pods --as-group dev"), /--as-group/);
  });
}

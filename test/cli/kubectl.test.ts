import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { EXAMPLE, issue, run, serve } from "./support.ts";

describeWith(["kubectl"], "with kubectl", ({ kubectl }) => {
  const using =
    (kubeconfig, ...flags) =>
    (line) =>
      run([
        kubectl,
        `--kubeconfig=${kubeconfig}`,
        `--cache-dir=${join(kubeconfig, "../cache")}`,
        ...flags,
        ...line.split(" "),
      ]);

  test("an administrator signs in and asks for others, and a node reads only its own Secret", async () => {
    const server = await serve(["-f", EXAMPLE]);
    const admin = using(server.kubeconfig);
    expect((await admin("auth whoami")).stdout).toContain("system:masters");
    expect((await admin("auth can-i list pods --as=system:serviceaccount:default:web")).stdout).toBe("yes\n");
    expect((await admin("auth can-i list pods --as=system:serviceaccount:default:db")).stdout).toMatch(/^no/);
    const node = using((await issue(server.folder, "--node=node-b")).path);
    expect((await node("get secret db-secret -o jsonpath={.data.password}")).stdout).toBe(btoa("example-for-db"));
    expect((await node("get secret web-secret")).stderr).toContain("Forbidden");
    expect((await node("get secrets")).stderr).toContain("Forbidden");
  });

  test.each([
    ["--user=ann --group=dev --group=a,b", "ann", ["dev", "a,b"]],
    ["--node=node-a", "system:node:node-a", ["system:nodes"]],
    [
      "--service-account=default/web",
      "system:serviceaccount:default:web",
      ["system:serviceaccounts", "system:serviceaccounts:default"],
    ],
  ])("the kubeconfig for %s signs in under the printed credential id", async (flags, username, groups) => {
    const server = await serve(["-f", EXAMPLE]);
    const { path, stderr } = await issue(server.folder, ...flags.split(" "));
    const { userInfo } = JSON.parse((await using(path)("auth whoami -o json")).stdout).status;
    expect(userInfo).toMatchObject({ username, groups: [...groups, "system:authenticated"] });
    expect(stderr).toContain(`credential id ${userInfo.extra["authentication.kubernetes.io/credential-id"][0]},`);
  });

  test.each(["SIGTERM", "SIGKILL"])("objects, tokens, certificates and revocations outlast %s", async (signal) => {
    const folder = folderWith();
    const first = await serve([], { folder });
    const admin = using(first.kubeconfig);
    const tokens = {};
    for (const name of ["kept", "gone"]) {
      expect((await admin(`create serviceaccount ${name}`)).stdout).toBe(`serviceaccount/${name} created\n`);
      tokens[name] = (await admin(`create token ${name}`)).stdout.trim();
    }
    const user = await issue(folder, "--user=ann");
    const account = await issue(folder, "--service-account=default/default");
    expect((await admin("delete serviceaccount gone")).code).toBe(0);
    await first.stop(signal);

    const moved = `--server=${(await serve([], { folder })).url}`;
    expect((await admin("get serviceaccounts -o name")).stdout).toBe("serviceaccount/default\nserviceaccount/kept\n");
    expect((await using(user.path, moved)("auth whoami")).stdout).toContain("ann");
    const whoami = (token) => using(account.path, moved, `--token=${token}`)("auth whoami");
    expect((await whoami(tokens.kept)).stdout).toContain("system:serviceaccount:default:kept");
    expect((await whoami(tokens.gone)).stderr).toContain("Unauthorized");
  });
});

import { spawnSync } from "node:child_process";
import { closeSync, linkSync, openSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { productCommand } from "../../parity/lib/servers.mjs";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";

const NAMESPACE = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
const FILES = {
  "in.yaml": NAMESPACE,
  "deploy/in.yaml": NAMESPACE,
  "deploy/report.html": "old",
  "deploy/old.json": "{}",
  "base/kustomization.yaml": "resources: [in.yaml]",
  "base/in.yaml": NAMESPACE,
  "overlay/kustomization.yaml": "resources: [../base]",
  ".git/HEAD": "ref: refs/heads/main\n",
  config: "not read",
  "kube/other":
    "{users: [{name: u, user: {tokenFile: token}}], clusters: [{name: c, cluster: {certificate-authority: ca}}]}",
  "kube/token": "secret",
  "kube/ca": "certificate",
  "tokens.csv": "token,jane,1",
};

/** Standard input is in.yaml. */
function run(words, PATH = "") {
  const cwd = folderWith(FILES);
  symlinkSync("in.yaml", join(cwd, "soft"));
  linkSync(join(cwd, "deploy/in.yaml"), join(cwd, "hard"));
  const input = openSync(join(cwd, "in.yaml"), "r");
  const [program, ...args] = [...productCommand(), ...words.split(" ")];
  const env = { PATH, HOME: cwd, KUBECONFIG: join(cwd, "config") };
  const { status, stderr } = spawnSync(program, args, { cwd, env, stdio: [input], encoding: "utf8", timeout: 20_000 });
  closeSync(input);
  const changed = Object.keys(FILES).filter((file) => readFileSync(join(cwd, file), "utf8") !== FILES[file]);
  return { status, stderr, changed };
}

const REFUSED = { status: 2, stderr: expect.stringMatching(/^kubevouch: --.*is one of the inputs.*\n$/), changed: [] };

test.each([
  "explore -f in.yaml --out ./in.yaml",
  "explore -f in.yaml --out soft",
  "explore -f - --out in.yaml",
  "snapshot -f deploy --out hard",
  "snapshot --out config",
  "snapshot --kubeconfig kube/other --out kube/token",
  "explore --kubeconfig kube/other --out kube/ca",
  "run -f deploy --as jane --learn deploy/in.yaml -- true",
  "serve --in-memory --token-auth-file tokens.csv --audit-policy-file in.yaml --audit-log-path tokens.csv",
])("%s is refused", (words) => expect(run(words)).toEqual(REFUSED));

test.each([
  ["explore -f deploy --out deploy/report.html", "deploy/report.html"],
  ["snapshot -f deploy --exclude old.json --out deploy/old.json", "deploy/old.json"],
])("%s replaces what it does not read", (words, file) =>
  expect(run(words)).toMatchObject({ status: 0, changed: [file] }),
);

describeWith(["kubectl"], "with kustomize", ({ kubectl }) => {
  test.each(["snapshot -f overlay --out base/in.yaml", "run -f overlay --as jane --learn base/in.yaml -- true"])(
    "%s spares the base",
    (words) => expect(run(words, dirname(kubectl))).toEqual(REFUSED),
  );
});

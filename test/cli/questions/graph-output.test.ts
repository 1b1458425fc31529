import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { binding, declaredAccount, role, rule, user } from "../../analysis/policy-objects.ts";
import { folderWith } from "../../support/folder.ts";
import { describeWith } from "../../support/programs.ts";
import { kubevouch } from "../support.ts";

const NAMES = ['a"] -> x ["', "back\\N\\", "<b>&amp;</b>", "#35; %%{init}%%", "`**x**`", "end", "direction TB", "a\nb"];
const USERS = [...NAMES.map((name) => name.replace("\n", "\\u000a")), "root", "system:kube-controller-manager"];
const OBJECTS = [
  role("shop/minter", [rule("create", "serviceaccounts/token")]),
  binding("shop/minter", "shop/minter", ...NAMES.map(user)),
  binding("boss", "cluster-admin", user("root")),
  ...Array.from({ length: 9 }, (_, i) => declaredAccount(`shop/app-${i}`)),
];
const WHO_CAN = ["who-can", "create", "serviceaccounts", "--subresource", "token", "-n", "shop"];

function run(...args) {
  const folder = folderWith({ "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items: OBJECTS }) });
  return kubevouch(folder, ...args, "-f", "all.json");
}

test("a picture keeps the exit code, and groups unless all is asked for", async () => {
  expect(await run("reach", "root", "-o", "mermaid")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("==>"),
  });
  expect(await run("reach", "end", "-o", "dot")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("10 ServiceAccounts"),
  });
  expect((await run("reach", "end", "-o", "dot", "--all")).stdout).toContain("app-8");
});

test("names stay text in Mermaid", async () => {
  const { stdout } = await run(...WHO_CAN, "-o", "mermaid");
  const labels = [...stdout.matchAll(/^ {2}b\d+\("User<br>((?:[a-zA-Z0-9 ,./'-]|#\d+;)*)"\)$/gm)].map(
    ([, label]) => label,
  );
  const decoded = labels.map((label) => label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code)));
  expect(decoded.sort()).toEqual(USERS.sort());
  expect(stdout).not.toContain("direction TB");
});

describeWith(["dot"], "Graphviz", ({ dot }) => {
  test("names stay text in DOT", async () => {
    const { stdout } = await run(...WHO_CAN, "-o", "dot");
    const { objects } = JSON.parse(execFileSync(dot, ["-Tjson"], { input: stdout, encoding: "utf8" }));
    const texts = objects.map((box) => box._ldraw_.flatMap(({ text }) => text ?? []));
    const users = texts.flatMap(([kind, ...rest]) => (kind === "User" ? rest : []));
    expect(users.sort()).toEqual(USERS.sort());
  });
});

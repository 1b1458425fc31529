// Follows the README and the guides as they are written. CONTRIBUTING.md describes the marks.
// KUBEVOUCH_GO names a real `go` for the operator guide, and KUBEVOUCH_INSTALLED a folder that has the package installed.
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeWith } from "../support/programs.ts";
import { blocksOf, commandsOf, isShownBy, pagesIn, ROOT, read } from "./markdown.ts";
import { openTerminal } from "./terminal.ts";

const { KUBEVOUCH_GO = join(ROOT, "test/docs/go-stand-in.mjs"), KUBEVOUCH_INSTALLED } = process.env;
const SET_UP = "docs/guides/README.md";
const NEEDS = {
  "README.md": [],
  "docs/guides/fleet.md": ["kubectl", "openssl"],
  "docs/guides/operator.md": ["helm", "openssl"],
  "docs/guides/pull-requests.md": [],
  "docs/guides/review.md": [],
  "docs/guides/service.md": ["kubectl", "curl"],
};
const PORTS = ["16443", "18080"];
const PAGES = ["README.md", ...pagesIn("docs/guides")];

async function withFreePorts() {
  const probes = PORTS.map(() => createServer().listen(0, "127.0.0.1"));
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const free = probes.map((probe) => String(probe.address().port));
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return (text) => text.replace(/\b\d{5}\b/g, (number) => free[PORTS.indexOf(number)] ?? number);
}

async function runCommand(terminal, place, { command, shown }) {
  const isReady = command.endsWith("&") && shown ? (output) => isShownBy(shown, output) : undefined;
  const { output, code } = await terminal.type(command, isReady);
  if (!shown) expect(code, `${place}: ${command}\n${output}`).toBe(0);
  else if (!isShownBy(shown, output)) expect.soft(output, `${place}: ${command}`).toBe(shown);
}

async function follow(terminal, block) {
  const { place, language, text, mark, detail } = block;
  if (mark === "not run") return;
  if (mark === "from") return expect(read(detail), place).toContain(text);
  if (mark === "file") return runCommand(terminal, place, { command: `cat >${detail} <<'EOF'\n${text}EOF`, shown: "" });
  expect(mark, `${place}: an unknown mark`).toBeUndefined();
  expect(["sh", "console"], `${place}: the block needs a mark`).toContain(language);
  for (const command of commandsOf(block)) await runCommand(terminal, place, command);
}

/** The set-up for the package, with a link to the installed one in place of `npm install`. */
function installedSetUp() {
  const block = blocksOf(SET_UP).find(({ text }) => text.startsWith("npm install"));
  const link = `mkdir ../empty && cd ../empty && ln -s '${KUBEVOUCH_INSTALLED}/node_modules' .`;
  return [{ ...block, mark: undefined, text: block.text.replace(/.*/, () => link) }];
}

for (const [page, needs] of Object.entries(NEEDS)) {
  describeWith(needs, page, (programs) => {
    test("works as it is written", { timeout: 120_000 }, async () => {
      // The README's reader has installed the command. A guide's reader sets it up.
      const isGuide = page !== "README.md";
      const terminal = openTerminal(
        isGuide ? { ...programs, go: KUBEVOUCH_GO } : { kubevouch: join(ROOT, "dist/cli/main.js") },
      );
      const setUp = KUBEVOUCH_INSTALLED ? installedSetUp() : blocksOf(SET_UP);
      const ported = await withFreePorts();
      for (const block of [...(isGuide ? setUp : []), ...blocksOf(page)]) {
        await follow(terminal, { ...block, text: ported(block.text) });
      }
    });
  });
}

test("every guide is followed, and few blocks are left out", () => {
  expect([SET_UP, ...Object.keys(NEEDS)].sort()).toEqual([...PAGES].sort());
  expect(PAGES.flatMap(blocksOf).filter(({ mark }) => mark === "not run").length).toBeLessThanOrEqual(4);
});

test.each([
  ["yes\n", "yes\n", true],
  ["yes\n", "yes\nno\n", false],
  ["a.c\n", "abc\n", false],
  ["id: …, done\n", "id: 7, done\n", true],
  ["id: …, done\n", "id: 7\n, done\n", false],
  ["first\n…\nlast\n", "first\n1\n2\nlast\n", true],
  ["first\n…\nlast\n", "first\n1\n", false],
])("whether %j shows %j is %s", (shown, output, expected) => {
  expect(isShownBy(shown, output)).toBe(expected);
});

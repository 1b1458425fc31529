// Runs the examples that the pages about the questions show with their output.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { blocksOf, commandsOf, isShownBy, pagesIn, ROOT } from "./markdown.ts";

const EXAMPLES = pagesIn("docs/questions")
  .flatMap(blocksOf)
  .filter(({ language }) => language === "console")
  .flatMap(commandsOf);

test.each(EXAMPLES)("$command prints what the manual shows", ({ command, shown }) => {
  const [, ...args] = command.split(" ");
  const { stdout } = spawnSync(process.execPath, ["dist/cli/main.js", ...args], { cwd: ROOT, encoding: "utf8" });
  if (!isShownBy(shown, stdout)) expect(stdout).toBe(shown);
});

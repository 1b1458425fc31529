import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { flagReference } from "../../scripts/flag-reference.ts";

test("docs/reference/flags.md is what the commands define", async () => {
  expect(readFileSync("docs/reference/flags.md", "utf8"), 'run "npm run docs:flags"').toBe(await flagReference());
});

test("the reference has subcommands, groups, choices and defaults, and no hidden flag", async () => {
  const text = await flagReference();
  expect(text).toContain("\n## keys rotate\n");
  expect(text).toContain("\n### Admission\n");
  expect(text).toMatch(/^\| `--method <method>` \| .*: `apply`, `server-side`, `helm` \(default: apply\) \|$/m);
  expect(text).not.toContain("--insecure-allow-any-token");
});

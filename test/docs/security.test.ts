import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const [, promised] = read("SECURITY.md").split(/^## What is (?:not )?promised$/m);
const promises = promised.match(/^\|.*/gm).slice(2);

test.each(promises.map((row) => row.split("|").slice(1)))("the tests exist that hold:%s", (_, heldBy) => {
  for (const citation of heldBy.split("<br>")) {
    const [, path] = /^ ?`(test\/.+?)`/.exec(citation);
    const source = read(path);
    const names = citation.match(/".+?"/g) ?? [];
    expect(names.length > 0 || path.startsWith("test/parity/scenarios/"), `${path} needs a test's name`).toBe(true);
    expect(names.filter((name) => !source.includes(name))).toEqual([]);
  }
});

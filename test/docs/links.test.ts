import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { pagesIn, proseOf, ROOT } from "./markdown.ts";

const PAGES = [".", "docs", "examples"].flatMap(pagesIn);

function linksOf(page) {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]*))?\)/g)].map(([link, path, anchor]) => ({
    link,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

/** As GitHub makes them: in lower case, without punctuation, and numbered from the second of a name. */
function anchorsOf(page) {
  const names = [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((other) => other === name).length;
    return earlier ? `${name}-${earlier}` : name;
  });
}

const leadsSomewhere = ({ target, anchor }) =>
  existsSync(join(ROOT, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  expect(linksOf(page).filter((link) => !leadsSomewhere(link))).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksOf("README.md").map(({ target }) => target);
  expect(pagesIn("docs").filter((page) => !linked.includes(page))).toEqual([]);
});

test("CONTRIBUTING.md names only files that exist", () => {
  const paths = proseOf("CONTRIBUTING.md").match(/(?<=`)(?:src|test|docs|scripts|web)\/[a-z0-9/.-]+(?=`)/g);
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

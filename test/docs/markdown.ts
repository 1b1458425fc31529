// Reads what the tests need from the manual's Markdown.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const FENCE = /^(?:<!-- ([a-z ]+): (.+) -->\n)?( *)```(\w*)\n([\s\S]*?)^\3```$/gm;

export const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");

export function pagesIn(folder: string): string[] {
  const paths = readdirSync(join(ROOT, folder), { recursive: folder !== ".", encoding: "utf8" });
  return paths.filter((path) => path.endsWith(".md")).map((path) => join(folder, path));
}

export interface Block {
  readonly place: string;
  readonly language: string;
  readonly text: string;
  /** From a comment `<!-- mark: detail -->` on the line before. */
  readonly mark?: string;
  readonly detail?: string;
}

export function blocksOf(page: string): Block[] {
  const source = read(page);
  return [...source.matchAll(FENCE)].map(({ 1: mark, 2: detail, 4: language, 5: text, index }) => ({
    place: `${page}:${source.slice(0, index).split("\n").length}`,
    language,
    text,
    mark,
    detail,
  }));
}

export const proseOf = (page: string): string => read(page).replace(FENCE, "");

/** A command goes on after a line that ends in `\` or `|`. In a `console` block, its output follows it. */
export function commandsOf({ language, text }: Block): { command: string; shown: string }[] {
  const pattern = language === "console" ? /^\$ ((?:.*[\\|]\n)*.+)\n((?:(?!\$ ).*\n)*)/gm : /^((?:.*[\\|]\n)*.+)\n()/gm;
  if (language === "console" && !text.startsWith("$ ")) throw new Error(`no command starts this block:\n${text}`);
  return [...text.matchAll(pattern)].map(([, command, shown]) => ({ command, shown }));
}

/** `…` stands for any text within a line, and alone on a line for any lines. Spaces at the end of a line do not count. */
export function isShownBy(shown: string, output: string): boolean {
  const literal = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const line = (text: string): string =>
    text.trim() === "…" ? "(?:.*\\n)*" : `${text.trimEnd().split("…").map(literal).join(".*")} *\\n`;
  return new RegExp(`^${shown.trimEnd().split("\n").map(line).join("")}$`).test(`${output.trimEnd()}\n`);
}

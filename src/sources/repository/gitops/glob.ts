// The globs of Flux and Argo CD. They come from the repository, so they are matched in linear time.
import { createRequire } from "node:module";

const TOKEN = /\*\*\/?|\[[!^]?[^\]]+\]|\\.|./gsu;

/** Unless `starCrossesFolders`, only `**` matches a slash. A malformed glob matches nothing. */
export function globMatcher(glob: string, starCrossesFolders = false): (path: string) => boolean {
  const { RE2JS }: typeof import("re2js") = createRequire(import.meta.url)("re2js");
  const any = starCrossesFolders ? "." : "[^/]";
  let openBraces = 0;
  const source = glob.replace(TOKEN, (token) => {
    if (token === "**/") return starCrossesFolders ? ".*/" : "(?:.*/)?";
    if (token === "**") return ".*";
    if (token === "*") return `${any}*`;
    if (token === "?") return any;
    if (token === "{" && ++openBraces) return "(?:";
    if (token === "}" && openBraces > 0 && openBraces--) return ")";
    if (token === "," && openBraces > 0) return "|";
    if (token.length > 2 && token.startsWith("[")) return token.replace(/^\[!/, "[^");
    return RE2JS.quote(token.replace(/^\\(?=.)/s, ""));
  });
  try {
    const pattern = RE2JS.compile(source, RE2JS.DOTALL);
    return (path) => pattern.matches(path);
  } catch {
    return () => false;
  }
}

/** For rules in the format of .gitignore. The last rule that matches the path, or a folder above it, decides. */
export function ignoreMatcher(text: string): (path: string) => boolean {
  const rules = text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => {
      const glob = line.replace(/^!|\/$/g, "");
      const anchored = glob.includes("/") ? glob.replace(/^\//, "") : `**/${glob}`;
      return { ignores: !line.startsWith("!"), matches: globMatcher(`${anchored}{,/**}`) };
    });
  return (path) => rules.findLast(({ matches }) => matches(path))?.ignores ?? false;
}

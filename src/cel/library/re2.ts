// Loads the RE2 engine when the first regular expression needs it. scripts/bundle-page.mjs replaces this file.
import { createRequire } from "node:module";

export function loadRe2(): typeof import("re2js") {
  return createRequire(import.meta.url)("re2js");
}

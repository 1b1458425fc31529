// Bundles web/ into one HTML file, into which `kubevouch explore` puts the data.
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { licences } from "./licences.mjs";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#1f5bc8"/><path d="M4 8l3 3 5-6" fill="none" stroke="#fff" stroke-width="2"/></svg>`;

/** A page cannot load the RE2 engine when a policy first needs it, so it holds it. */
function bundleRe2({ onLoad }) {
  onLoad({ filter: /cel.library.re2\.ts$/ }, () => ({ contents: `export const loadRe2 = () => require("re2js");` }));
}

const { outputFiles, metafile } = await build({
  entryPoints: ["web/main.tsx"],
  outdir: "page",
  bundle: true,
  plugins: [{ name: "re2", setup: bundleRe2 }],
  minify: true,
  format: "iife",
  target: "es2023",
  write: false,
  metafile: true,
  logLevel: "warning",
});

/** Text that would end its element, or keep it from ending, fails the build. */
function inlined(extension) {
  const { text } = outputFiles.find(({ path }) => path.endsWith(extension));
  if (/<!--|<\/(script|style)/i.test(text)) throw new Error(`the page's ${extension} cannot be put inside HTML`);
  return { text, hash: `'sha256-${createHash("sha256").update(text).digest("base64")}'` };
}

const [script, style] = [inlined(".js"), inlined(".css")];
const policy = `default-src 'none'; script-src ${script.hash}; style-src ${style.hash}; img-src data:; base-uri 'none'; form-action 'none'`;
const notices = licences(Object.keys(metafile.inputs)).join("\n\n").replaceAll("-->", "-- >");

mkdirSync("dist/cli", { recursive: true });
writeFileSync(
  "dist/cli/explorer.html",
  `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kubevouch</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style.text}</style>
</head>
<body>
<div id="root"><p class="card notice">Opening the report… It needs JavaScript, and no network.</p></div>
<script type="application/json" id="kubevouch-data"></script>
<script>${script.text}</script>
<!--
This page's script is part of kubevouch, under the Apache License 2.0. It includes these packages:

${notices}
-->
</body>
</html>
`,
);

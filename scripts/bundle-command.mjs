// Replaces the compiled command with a bundle. Node.js takes longer to find and link 300 modules than to run them.
// What the command imports lazily stays in chunks of its own, and packages stay outside.
import { build } from "esbuild";

await build({
  entryPoints: ["src/cli/main.ts"],
  outbase: "src",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  loader: { ".json": "copy" },
  assetNames: "chunks/[name]-[hash]",
  supported: { "import-attributes": true },
  packages: "external",
  format: "esm",
  platform: "node",
  target: "node20.19",
  logLevel: "warning",
});

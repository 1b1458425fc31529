import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** By these a test starts other programs, or mocks a module and so needs a process of its own. */
const SLOW_TEXT = /"node:child_process"|vi\.mock\(|\/(?:server|programs|etcd|reach-real-server|git)\.ts"/;
const SLOW_PATHS = [
  "examples/**",
  "test/analysis/{overview/**,questions-agree.test.ts}",
  "test/{bench,cli,faults,fuzz,parity,scripts,web}/**",
];

/** What `npm run test:quick` leaves out. */
function slowTests(): string[] {
  const files = readdirSync("test", { recursive: true, encoding: "utf8" }).map((path) => `test/${path}`);
  const isSlow = (path: string): boolean => path.endsWith(".test.ts") && SLOW_TEXT.test(readFileSync(path, "utf8"));
  return [...SLOW_PATHS, ...files.filter(isSlow)];
}

export default defineConfig(({ mode }) => ({
  test: {
    include: ["test/**/*.test.ts", "examples/**/*.test.mjs"],
    exclude: ["**/node_modules/**", ...(mode === "quick" ? slowTests() : [])],
    // Loading the source anew for each file would take as long as the quick tests themselves.
    isolate: mode !== "quick",
    // These only catch hangs: speed is measured by `npm run bench`.
    testTimeout: 30_000,
    hookTimeout: 120_000,
    maxWorkers: availableParallelism(),
    // A scenario spends much of its time waiting, for a time-out or a controller.
    maxConcurrency: availableParallelism() + 1,
    // Scenarios load as they do under `npm run parity`: by Node.js itself, untransformed.
    server: { deps: { external: [/\/test\/parity\/.*\.mjs$/] } },
  },
}));

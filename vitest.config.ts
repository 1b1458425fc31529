import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts", "examples/**/*.test.mjs"],
    // These only catch hangs: speed is measured by `npm run bench`.
    testTimeout: 30_000,
    hookTimeout: 120_000,
    maxWorkers: availableParallelism(),
    // A scenario spends much of its time waiting, for a time-out or a controller.
    maxConcurrency: availableParallelism() + 1,
    // Scenarios load as they do under `npm run parity`: by Node.js itself, untransformed.
    server: { deps: { external: [/\/test\/parity\/.*\.mjs$/] } },
  },
});

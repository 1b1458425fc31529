import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** What `npm run test:quick` leaves out: the tests that spend their time starting programs, a browser or etcd. */
const SLOW = [
  "test/{bench,cli,examples,parity,scripts,web}/**",
  "test/docs/commands.test.ts",
  "test/faults/{alternation,short}.test.ts",
  "test/fuzz/fuzz.test.ts",
  "test/**/*{etcd,replica,real-server,servers,samples}*.test.ts",
  "test/server/{controller-manager,informer}.test.ts",
];

export default defineConfig(({ mode }) => ({
  test: {
    include: ["test/**/*.test.ts", "examples/**/*.test.mjs"],
    exclude: ["**/node_modules/**", ...(mode === "quick" ? SLOW : [])],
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

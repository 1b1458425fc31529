// Tests that need outside programs run where those are found, and say so where they are not.
import { describe, test } from "vitest";
import { findTool } from "../parity/lib/tools.mjs";

/** `kubectl`, `helm`, `etcd`, `openssl`, `chromium`, …, or with a Kubernetes version: `kube-apiserver@1.21.2`. */
type Program = string;

function find(program: Program): string | undefined {
  const [name, version] = program.split("@");
  return findTool(name, version);
}

/**
 * A `describe` whose body gets each program's path under the name that it was asked by. If one is missing the body
 * does not run and one test is skipped in its place, or fails under KUBEVOUCH_REQUIRE_PROGRAMS=1.
 */
export function describeWith<P extends Program>(
  programs: readonly P[],
  name: string,
  body: (paths: Record<P, string>) => void,
): void {
  const missing = programs.filter((program) => !find(program));
  if (missing.length > 0) {
    standIn(name, `needs ${missing.join(" and ")}, not found in a fit version (see CONTRIBUTING.md)`);
    return;
  }
  const paths = Object.fromEntries(programs.map((program) => [program, find(program)]));
  describe(name, () => body(paths as Record<P, string>));
}

function standIn(name: string, reason: string): void {
  test(name, ({ skip }) => {
    if (process.env.KUBEVOUCH_REQUIRE_PROGRAMS === "1") throw new Error(reason);
    // Vitest's default reporter only counts skips, and hides the console of a skipped test.
    process.stderr.write(`SKIPPED ${name}: ${reason}\n`);
    skip(reason);
  });
}

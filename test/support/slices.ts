// Takes the machine's speed out of the slices of time.
import { onTestFinished, vi } from "vitest";

/** Until the test ends, each reading of the time is this many milliseconds after the last. 0 ends no slice. */
export function timePerReading(milliseconds) {
  let now = milliseconds === 0 ? 0 : performance.now();
  const spy = vi.spyOn(performance, "now").mockImplementation(() => (now += milliseconds));
  onTestFinished(() => spy.mockRestore());
}

// One target of a long run. The input in hand is kept in a file, where main.ts finds it after a hang or a crash.
import { openSync, writeSync } from "node:fs";
import { fuzz } from "./run.ts";
import { TARGETS } from "./targets.ts";

const [name, seed, seconds, current] = process.argv.slice(2);
const file = openSync(current, "r+");
// Only the first line counts, since cutting the file short each time would wait for the disk.
const onInput = (input) => writeSync(file, `${JSON.stringify(input)}\n`, 0);
try {
  const { accepted, refused } = await fuzz(TARGETS[name], { seed: Number(seed), seconds: Number(seconds), onInput });
  console.log(`${name}: ${accepted} accepted, ${refused} refused`);
} catch (thrown) {
  console.log(`${name}: ${thrown.message}`);
  process.exitCode = 1;
}

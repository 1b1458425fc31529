// npm run test:yaml. Exits with 1 if kubevouch reads other objects from a file than kubectl does.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { unicodeEscape } from "../../../src/base/text.ts";
import { tool } from "../../parity/lib/tools.mjs";
import { compareWithKubectl, VERDICTS } from "./compare.ts";
import { generateInputs } from "./inputs.ts";

const BATCH_SIZE = 2000;

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: String(randomInt(2 ** 30)) },
    count: { type: "string", default: "20000" },
    show: { type: "string", multiple: true, default: [] },
  },
});
if (
  ![values.seed, values.count].every((text) => /^\d+$/.test(text)) ||
  values.show.some((v) => !VERDICTS.includes(v))
) {
  console.error(`usage: npm run test:yaml -- [--seed N] [--count N] [--show "${VERDICTS.join('" | "')}"]`);
  process.exit(2);
}

const printable = (value) => JSON.stringify(value).replace(/[^ -~]/g, unicodeEscape);
const counts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0]));
const inputs = generateInputs(Number(values.seed), Number(values.count));
for (let start = 0; start < inputs.length; start += BATCH_SIZE) {
  for (const result of compareWithKubectl(tool("kubectl"), inputs.slice(start, start + BATCH_SIZE))) {
    counts[result.verdict]++;
    if (result.verdict === "silent difference" || values.show.includes(result.verdict)) console.log(printable(result));
  }
}
console.log(`seed ${values.seed}`);
for (const verdict of VERDICTS) console.log(`${String(counts[verdict]).padStart(7)}  ${verdict}`);
process.exitCode = counts["silent difference"] > 0 ? 1 : 0;

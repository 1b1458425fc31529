import { parseArgs } from "node:util";

const SIZES = { pods: 30000, bindings: 10000, tokens: 2000, watches: 5000, alternations: 1000, scale: 150000 };
const NUMBERS = { ...SIZES, seconds: 5 };

/** `choices` has the names that `--only`, `--parts` and `--loads` take. Each defaults to all of them. */
export function readOptions(choices) {
  const defaults = Object.entries({ ...NUMBERS, ...choices });
  const texts = defaults.map(([name, value]) => [name, { type: "string", default: String(value) }]);
  const { values } = parseArgs({ options: { ...Object.fromEntries(texts), json: { type: "boolean" } } });
  for (const name of Object.keys(NUMBERS)) values[name] = positive(name, values[name]);
  for (const [name, known] of Object.entries(choices)) values[name] = chosen(name, values[name], known);
  return values;
}

/** For a benchmark that takes only `--runs` and `--json`. */
export function readRuns(usual) {
  const options = { runs: { type: "string", default: String(usual) }, json: { type: "boolean" } };
  const { values } = parseArgs({ options });
  const runs = Number(values.runs);
  if (!Number.isInteger(runs) || runs < 1) throw new Error("--runs takes a whole number above 0");
  return { runs, json: values.json };
}

export function positive(option, text) {
  if (!(Number(text) > 0)) throw new Error(`--${option} takes a positive number, not "${text}"`);
  return Number(text);
}

export function chosen(option, text, known) {
  const names = text.split(",");
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`--${option} takes ${known.join(", ")}, not "${unknown}"`);
  return names;
}

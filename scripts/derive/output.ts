import { writeFileSync } from "node:fs";

/** Writes a list or a map with one entry a line, so that a new upstream version makes a readable diff. */
export function writeGenerated(name: string, table: readonly unknown[] | Readonly<Record<string, unknown>>): void {
  const lines = Object.entries(table).map(([key, entry]) =>
    Array.isArray(table) ? JSON.stringify(entry) : `${JSON.stringify(key)}:${JSON.stringify(entry)}`,
  );
  const [open, close] = Array.isArray(table) ? "[]" : "{}";
  const file = new URL(`../../src/model/generated/${name}.json`, import.meta.url);
  writeFileSync(file, `${open}\n${lines.join(",\n")}\n${close}\n`);
  console.log(`${name}.json: ${lines.length} entries`);
}

// Runs, records and compares scenarios, for the command line and for Vitest alike.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { Context } from "./context.mjs";
import { Workspace } from "./workspace.mjs";

/** A folder with `scenarios/` and `recorded/`. Where a method takes `start`, that is startProduct or startReference. */
export class Suite {
  constructor(folder = fileURLToPath(new URL("..", import.meta.url))) {
    this.folder = folder;
  }

  /** The scenarios whose names start with one of the prefixes. */
  names(prefixes) {
    return readdirSync(resolve(this.folder, "scenarios"))
      .filter((file) => file.endsWith(".mjs"))
      .map((file) => file.slice(0, -".mjs".length))
      .filter((name) => prefixes.some((prefix) => name.startsWith(prefix)));
  }

  /** The clients that a scenario runs, read off its source so that no list can fall behind. */
  clients(name) {
    const source = readFileSync(this.#scenario(name), "utf8");
    return ["kubectl", "helm"].filter((client) => source.includes(`.${client}(`));
  }

  load(name) {
    return import(pathToFileURL(this.#scenario(name)).href);
  }

  /** Writes what the server answers, and returns how many observations that is. Its wording is left out. */
  async record(name, start) {
    const { seen, error } = await this.#run(name, start);
    if (error) throw error;
    const lines = Object.entries(seen).map(
      ([key, { value }]) => `${JSON.stringify(key)}: ${JSON.stringify({ value })}`,
    );
    writeFileSync(this.#recording(name), `{\n${lines.join(",\n")}\n}\n`);
    return lines.length;
  }

  /**
   * Gives { total, wrong, error }. Each of `wrong` is { key, recorded, live }, without `live` if it was not reached.
   * A scenario's `stricter` has the values that kubevouch must give where it refuses on purpose what upstream allows.
   */
  async compare(name, start) {
    const expected = Object.entries(JSON.parse(readFileSync(this.#recording(name), "utf8")));
    const { seen, error, stricter } = await this.#run(name, start);
    const wrong = expected
      .map(([key, { value }]) => ({ key, recorded: stricter.get(key) ?? value, live: seen[key] }))
      .filter(({ recorded, live }) => !isDeepStrictEqual(live?.value, recorded));
    return { total: expected.length, wrong, error };
  }

  async #run(name, start) {
    const scenario = await this.load(name);
    const space = new Workspace(scenario.users);
    let server, context, error;
    try {
      const prepared = (await scenario.prepare?.(space)) ?? {};
      server = await start(space, { version: scenario.upstream, ...prepared });
      context = new Context(space, server, server.upstream);
      await scenario.default(context, prepared);
    } catch (thrown) {
      error = thrown;
    }
    await server?.stop();
    space.remove();
    const stricter = new Map(server?.upstream ? [] : Object.entries(scenario.stricter ?? {}));
    return { seen: JSON.parse(JSON.stringify(context?.seen ?? {})), error, stricter };
  }

  #scenario(name) {
    return resolve(this.folder, "scenarios", `${name}.mjs`);
  }

  #recording(name) {
    return resolve(this.folder, "recorded", `${name}.json`);
  }
}

const brief = (value) => JSON.stringify(value ?? null).slice(0, 600);

function describe({ key, recorded, live }) {
  const here = live ? `${brief(live.value)}${live.hint ? `  (${live.hint})` : ""}` : "never observed";
  return `  ${key}\n    upstream  ${brief(recorded)}\n    here      ${here}`;
}

/** What went wrong in a comparison, with the live server's own messages. Empty only if nothing did. */
export function differences({ wrong, error }, most = 15) {
  const shown = wrong.filter(({ live }) => live || !error).slice(0, most);
  const lines = shown.map(describe);
  if (wrong.length > shown.length) lines.push(`  ${wrong.length - shown.length} more differ or were not reached`);
  if (error) lines.push(`  stopped early: ${error.message}`);
  return lines.join("\n");
}

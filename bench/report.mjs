import { Console } from "node:console";
import { takeGeneratorPeak } from "./load/cores.mjs";

const progress = new Console(process.stderr);
const rounded = (value) => (value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));

/** One row a figure and one column a contender. Each part goes to standard error as it ends. */
export class Report {
  failed = false;
  #rows = {};

  /** A part that fails gives no figures, and the others still run. */
  async measure(part, who, run) {
    const began = performance.now();
    try {
      const figures = Object.entries(await run());
      for (const [figure, value] of figures) this.#add(figure, who, value);
      const seconds = Math.round((performance.now() - began) / 1000);
      progress.log(`${part}, ${who}: ${seconds} s${generatorNote(takeGeneratorPeak())}`);
      progress.table(Object.fromEntries(figures.map(([figure]) => [figure, this.#rows[figure]])));
    } catch (error) {
      takeGeneratorPeak();
      this.fail(part, who, error);
    }
  }

  fail(part, who, cause) {
    this.failed = true;
    progress.error(`${part}, ${who}: FAILED`, cause);
  }

  print(asJson) {
    if (asJson) console.log(JSON.stringify(this.#rows));
    else console.table(this.#rows);
  }

  #add(figure, who, value) {
    const row = { ...this.#rows[figure], [who]: typeof value === "string" ? value : rounded(value) };
    if (row.upstream && typeof row.kubevouch === "number") row.ratio = rounded(row.kubevouch / row.upstream);
    this.#rows[figure] = row;
  }
}

function generatorNote(share) {
  if (share === 0) return "";
  const warning = share > 0.8 ? ", SO IT MAY HAVE BEEN THE LIMIT" : "";
  return `; the load generator used at most ${Math.round(share * 100)}% of its core${warning}`;
}

// Counts the verdicts, and groups the differences by the rule that was broken.

const MIN_MATCHED_SHARE = 0.98;
const STEPS = ["create", "update"];

/** How far a case got: it was refused at its create, refused at its update, or accepted. */
const progress = ({ step, code }) => (code < 300 ? STEPS.length : STEPS.indexOf(step));
const newRow = () => ({ cases: 0, accepted: 0, "wrongly refused": 0, refused: 0, missed: 0 });

export class Comparison {
  #rows = { all: newRow() };
  #differences = { "wrongly refused": new Map(), missed: new Map(), "server error": new Map() };

  add(trial, { ours, theirs }) {
    const lead = progress(ours) - progress(theirs);
    const difference = lead < 0 ? "wrongly refused" : lead > 0 ? "missed" : undefined;
    this.#rows[trial.object.kind] ??= newRow();
    for (const row of [this.#rows.all, this.#rows[trial.object.kind]]) {
      row.cases++;
      row[theirs.code < 300 ? "accepted" : "refused"]++;
      if (difference) row[difference]++;
    }
    if (difference) this.#note(difference, trial, lead < 0 ? ours : theirs);
    if (ours.code >= 500 && theirs.code < 500) this.#note("server error", trial, ours);
  }

  passes() {
    const { all } = this.#rows;
    const faults = all["wrongly refused"] + this.#differences["server error"].size;
    return faults === 0 && all.missed <= all.refused * (1 - MIN_MATCHED_SHARE);
  }

  /** Lists the `show` commonest rules of each sort of difference, each with its smallest case. */
  describe(show) {
    const lines = Object.entries(this.#differences).flatMap(([sort, groups]) =>
      [...groups.values()]
        .sort((a, b) => b.count - a.count)
        .slice(0, show)
        .map(({ count, text }) => `${sort} ×${count}: ${text}`),
    );
    const { all, ...kinds } = this.#rows;
    const table = [
      ["", ...Object.keys(all)],
      ...Object.entries({ ...kinds, all }).map(([k, row]) => [k, ...Object.values(row)]),
    ];
    const aligned = table.map(
      ([kind, ...cells]) => kind.padEnd(22) + cells.map((cell) => `${cell}`.padStart(16)).join(""),
    );
    const matched = (100 * (1 - all.missed / (all.refused || 1))).toFixed(2);
    const summary = `${all["wrongly refused"]} wrongly refused; ${matched}% of upstream's refusals matched`;
    return [...lines, ...aligned, summary].join("\n");
  }

  #note(sort, { id, changes, subresource }, { step, code, causes: [{ field, message }] }) {
    const place = field.replace(/\[.*?\]/g, "[]").replace(/^.*template\.spec\b/, "spec");
    const key = `${step} ${place} ${message.replace(/".*"|\{.*\}|-?\d+/g, "").slice(0, 60)}`;
    const head = `${id}, ${[step, step === "update" && subresource].filter(Boolean).join(" of ")}, ${code}`;
    const text = [`${head}: ${field}: ${message}`, ...changes.map((change) => `    ${change.slice(0, 400)}`)].join(
      "\n",
    );
    const { count = 0, text: shortest = text } = this.#differences[sort].get(key) ?? {};
    this.#differences[sort].set(key, { count: count + 1, text: text.length < shortest.length ? text : shortest });
  }
}

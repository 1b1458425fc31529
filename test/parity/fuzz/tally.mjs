// Counts what kind of questions a run asked, since agreeing on nothing but refusals would prove little.
import { documentedAs } from "./differences.mjs";

export class Tally {
  asked = 0;
  #documented = new Map();
  #topics = new Map();

  /** A near miss is refused, and differs in one thing from a question that is allowed. */
  add(questions, answers) {
    const allowed = new Set(questions.filter((_, index) => answers[index].theirs.allowed));
    for (const [index, question] of questions.entries()) {
      const counts = this.#topics.get(question.topic) ?? { asked: 0, allowed: 0, near: 0 };
      this.#topics.set(question.topic, counts);
      counts.asked++;
      if (allowed.has(question)) counts.allowed++;
      else if (allowed.has(question.near)) counts.near++;
      const known = documentedAs(question.request, answers[index]);
      if (known) this.#documented.set(known, (this.#documented.get(known) ?? 0) + 1);
    }
    this.asked += questions.length;
  }

  toString() {
    const lines = [...this.#topics].map(([topic, { asked, allowed, near }]) => {
      const share = (count) => `${Math.round((100 * count) / asked)}%`;
      return `${topic}: ${asked} asked, ${share(allowed)} allowed${near > 0 ? `, ${share(near)} near misses` : ""}`;
    });
    const known = [...this.#documented].map(([name, count]) => `documented, ${count} times: ${name}`);
    return [...lines.sort(), ...known].join("\n");
  }
}

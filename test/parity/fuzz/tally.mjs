// Counts what kind of questions a run asked, since agreeing on nothing but refusals would prove little.
import { isDocumented } from "./pair.mjs";

export class Tally {
  asked = 0;
  #documented = 0;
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
      if (isDocumented(question.request, answers[index])) this.#documented++;
    }
    this.asked += questions.length;
  }

  toString() {
    const lines = [...this.#topics].map(([topic, { asked, allowed, near }]) => {
      const share = (count) => `${Math.round((100 * count) / asked)}%`;
      return `${topic}: ${asked} asked, ${share(allowed)} allowed${near > 0 ? `, ${share(near)} near misses` : ""}`;
    });
    const known = `upstream alone allowed an untied resource/subresource (docs/compatibility.md): ${this.#documented}`;
    return [...lines.sort(), known].join("\n");
  }
}

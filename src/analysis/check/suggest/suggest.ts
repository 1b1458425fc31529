// Which edits end the violations? Each claim is proved by asking again with the edits made.
//
// A round takes the edits that lie on the shortest ways (candidates.ts), tries the most promising ones alone, and makes
// enough of them to cut every such way. Other ways may then show, so rounds repeat until none is left. At last each edit
// that the others make needless is taken back.
import type { ObjectName } from "../../../authz/evidence.ts";
import type { Clock } from "../../../base/clock.ts";
import { grouped } from "../../../base/collections.ts";
import type { AccessRequest } from "../../../model/attributes.ts";
import type { Origin } from "../../../sources/inventory/inventory.ts";
import type { AccessModel } from "../../shared/access-model.ts";
import { objectText } from "../../shared/rule-text.ts";
import type { CheckAnswer, RuleException, Violation } from "../rules.ts";
import { type Candidate, findCandidates } from "./candidates.ts";
import { applyEdits, type Edit, editText, mergeEdits } from "./edits.ts";
import { Harm } from "./harm.ts";

export interface PlacedEdit {
  readonly edit: Edit;
  /** The edit as an instruction. It holds users' text. */
  readonly text: string;
  /** Absent for a Namespace that no source declares. */
  readonly origin?: Origin;
}

/** What some edits do together. */
export interface Effect {
  /** The keys of the violations that are gone. */
  readonly ends: readonly string[];
  /** The requests of the audit log that would fail. */
  readonly breaks: readonly AccessRequest[];
  /** The pods and workloads that Pod Security would refuse. */
  readonly refusesPods: readonly ObjectName[];
  /** The exceptions whose subjects would lose what the rules allow them. */
  readonly takesAllowed: readonly RuleException[];
}

export interface Suggestions {
  /** Single edits that end a violation by themselves, the best first. */
  readonly ranked: readonly (PlacedEdit & Effect)[];
  /** Edits to make together, and the keys of the violations that are left after them. */
  readonly set: Effect & { readonly edits: readonly PlacedEdit[]; readonly remaining: readonly string[] };
  /** The time ran out, so there may be better edits, or further ones for what remains. */
  readonly timedOut: boolean;
}

type Answer = Pick<CheckAnswer, "violations" | "unused">;

export interface SuggestOptions {
  /** Checks a model as the first one was checked. */
  readonly ask: (model: AccessModel) => Answer;
  /** The requests that should keep working. */
  readonly requests?: readonly AccessRequest[];
  readonly clock: Pick<Clock, "now">;
  /** In milliseconds. No question starts after it, except the one that proves the first round. */
  readonly timeLimit: number;
}

const MAX_TRIALS_IN_FIRST_ROUND = 40;
const MAX_TRIALS_IN_LATER_ROUNDS = 8;
const MAX_RANKED = 10;
/** The rest of the time is kept for the set. */
const SHARE_OF_TIME_FOR_TRIALS = 0.4;
const HOST_EDITS: readonly Edit["kind"][] = [
  "drop-privileged",
  "drop-capability",
  "drop-host-namespace",
  "drop-volume",
];

/** The cluster after some edits. */
interface Outcome extends Answer {
  readonly edits: readonly Edit[];
  readonly model: AccessModel;
}

interface Trial extends Candidate {
  /** Absent for a candidate that was not tried. */
  readonly effect?: Effect;
  /** Lower is better. */
  readonly harm: number;
}

/** `answer` is what `ask` gives for `model`. */
export function suggest(model: AccessModel, answer: Answer, options: SuggestOptions): Suggestions {
  return new Suggester(model, answer, options).run();
}

class Suggester {
  readonly #start: Outcome;
  readonly #options: SuggestOptions;
  readonly #startTime: number;
  readonly #harm: Harm;
  #timedOut = false;

  constructor(model: AccessModel, { violations, unused }: Answer, options: SuggestOptions) {
    this.#start = { model, violations, unused, edits: [] };
    this.#options = options;
    this.#startTime = options.clock.now();
    this.#harm = new Harm(model, options.requests ?? []);
  }

  run(): Suggestions {
    const first = this.#tryCandidates(this.#start, MAX_TRIALS_IN_FIRST_ROUND);
    let outcome = this.#start;
    let made: Trial[] = [];
    for (let chosen = this.#choose(first); chosen.length > 0; ) {
      made = [...made, ...chosen];
      outcome = this.#askWith(made.map(({ edit }) => edit));
      if (outcome.violations.length === 0 || !this.#hasTime()) break;
      chosen = this.#choose(this.#tryCandidates(outcome, MAX_TRIALS_IN_LATER_ROUNDS));
    }
    outcome = this.#withoutNeedlessEdits(outcome, made);
    const ranked = first
      .toSorted(byKeys((trial) => [trial.harm, -(trial.effect?.ends.length ?? 0), trial.size]))
      .flatMap(({ edit, effect }) => (effect?.ends.length ? { ...this.#placed(edit), ...effect } : []));
    return { ranked: ranked.slice(0, MAX_RANKED), set: this.#setOf(outcome, first), timedOut: this.#timedOut };
  }

  /** A search that ran out of time can hold many edits that end no more than one of them was seen to end alone. */
  #setOf(outcome: Outcome, first: readonly Trial[]): Suggestions["set"] {
    const together = this.#effectOf(this.#start, outcome);
    const endsAsMuch = (ends: readonly string[]): boolean => ends.length > 0 && ends.length >= together.ends.length;
    const alone = first.find(({ edit, effect }) => outcome.edits.includes(edit) && endsAsMuch(effect?.ends ?? []));
    return {
      edits: mergeEdits(alone ? [alone.edit] : outcome.edits).map((edit) => this.#placed(edit)),
      ...(alone?.effect ?? together),
      remaining: keysOf(outcome.violations),
    };
  }

  #choose(trials: readonly Trial[]): Trial[] {
    return cutEveryWay(trials, !this.#hasTime(SHARE_OF_TIME_FOR_TRIALS));
  }

  #tryCandidates(from: Outcome, maxTrials: number): Trial[] {
    const made = new Set(from.edits.map((edit) => JSON.stringify(edit)));
    const untried = findCandidates(this.#start.model, from.model, from.violations)
      .filter(({ edit }) => !made.has(JSON.stringify(edit)))
      .map((candidate): Trial => {
        const breaks = this.#harm.brokenRequests([candidate.edit]);
        return {
          ...candidate,
          harm: harmOf(candidate, { breaks, refusesPods: this.#harm.refusedPods(candidate.edit) }),
        };
      })
      .sort(byKeys(({ harm, isPartial, hits, size }) => [harm, Number(isPartial), -hits.size, size]));
    return untried.map((trial, index) => {
      if (index >= maxTrials || !this.#hasTime(SHARE_OF_TIME_FOR_TRIALS)) return trial;
      const effect = this.#effectOf(from, this.#askWith([...from.edits, trial.edit]));
      return { ...trial, effect, harm: harmOf(trial, effect) };
    });
  }

  /** An edit of an early round often cuts one of several ways that a later edit cuts all at once. */
  #withoutNeedlessEdits(outcome: Outcome, made: readonly Trial[]): Outcome {
    let best = outcome;
    const left = new Set(keysOf(outcome.violations));
    const editsOnWay = grouped(
      made.flatMap(({ hits }) => [...hits]),
      (key) => key,
    );
    const isOnlyCut = (key: string): boolean => !left.has(key) && editsOnWay.get(key)?.length === 1;
    for (const { edit, hits } of made.toSorted((a, b) => b.harm - a.harm)) {
      if ([...hits].some(isOnlyCut)) continue;
      const others = best.edits.filter((each) => each !== edit);
      if (others.length > 0 && !this.#hasTime()) break;
      const without = others.length > 0 ? this.#askWith(others) : this.#start;
      if (without.violations.every(({ key }) => left.has(key))) best = without;
    }
    return best;
  }

  #askWith(edits: readonly Edit[]): Outcome {
    const model = applyEdits(this.#start.model, edits);
    const { violations, unused } = this.#options.ask(model);
    return { edits, model, violations, unused };
  }

  /** What the edits do that `after` has beyond `before`. */
  #effectOf(before: Outcome, after: Outcome): Effect {
    const added = after.edits.slice(before.edits.length);
    const left = new Set(keysOf(after.violations));
    const unused = new Set(before.unused.map((each) => JSON.stringify(each)));
    return {
      ends: keysOf(before.violations).filter((key) => !left.has(key)),
      breaks: this.#harm.brokenRequests(added, after.model),
      refusesPods: added.flatMap((edit) => this.#harm.refusedPods(edit)),
      takesAllowed: after.unused.filter((each) => !unused.has(JSON.stringify(each))),
    };
  }

  #placed(edit: Edit): PlacedEdit {
    const origin = this.#start.model.find(edit.object)?.origin;
    if (origin?.from !== "file") return { edit, text: editText(edit), origin };
    const line = (edit.kind === "narrow-rule" && origin.ruleLines?.[edit.index]) || origin.line;
    return { edit, text: editText(edit), origin: { from: "file", file: origin.file, line } };
  }

  #hasTime(share = 1): boolean {
    const hasTime = this.#options.clock.now() - this.#startTime < this.#options.timeLimit * share;
    this.#timedOut ||= !hasTime;
    return hasTime;
  }
}

/** Breaking what runs today is worse than taking a right that somebody is meant to have. */
function harmOf({ hitsBystander }: Candidate, { breaks, refusesPods, takesAllowed }: Partial<Effect>): number {
  return (breaks?.length || refusesPods?.length ? 2 : 0) + (hitsBystander || takesAllowed?.length ? 1 : 0);
}

/**
 * Picks edits until each violation is ended by one, or else has one on its shortest way. An edit that does harm is
 * picked only for a way on which there is no better one. In a hurry, wide edits are picked, which take fewer rounds.
 */
function cutEveryWay(trials: readonly Trial[], isInHurry: boolean): Trial[] {
  const chosen: Trial[] = [];
  const handled = new Set<string>();
  const pick = (trial: Trial, keys: Iterable<string>): void => {
    const before = handled.size;
    for (const key of keys) handled.add(key);
    if (handled.size > before) chosen.push(trial);
  };
  const endsOf = ({ effect }: Trial): readonly string[] => effect?.ends ?? [];
  for (const tier of grouped(
    trials.toSorted((a, b) => a.harm - b.harm),
    ({ harm }) => harm,
  ).values()) {
    for (const trial of tier.sort(byKeys((each) => [-endsOf(each).length, each.size]))) pick(trial, endsOf(trial));
    for (const { hits } of chosen) for (const key of hits) handled.add(key);
    const byPromise = byKeys<Trial>(({ edit, isPartial, hits, size }) => [
      Number(isPartial),
      -hits.size,
      Number(isInHurry && edit.kind !== "remove-subject"),
      size,
    ]);
    for (const trial of tier.sort(byPromise)) pick(trial, trial.hits);
  }
  if (!isInHurry) return chosen;
  // A pod that gets to its node often does so in several ways.
  const isHostEdit = ({ edit }: Trial): boolean => HOST_EDITS.includes(edit.kind);
  const pods = new Set(
    chosen.filter((it) => isHostEdit(it) && !endsOf(it).length).map(({ edit }) => objectText(edit.object)),
  );
  return [...new Set([...chosen, ...trials.filter((it) => isHostEdit(it) && pods.has(objectText(it.edit.object)))])];
}

function keysOf(violations: readonly Violation[]): string[] {
  return violations.map(({ key }) => key);
}

/** Orders by the first number in which two values differ. */
function byKeys<T>(numbersOf: (value: T) => readonly number[]): (a: T, b: T) => number {
  return (a, b) => {
    const others = numbersOf(b);
    return numbersOf(a).reduce((order, number, index) => order || number - (others[index] ?? 0), 0);
  };
}

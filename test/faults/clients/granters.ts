// Gives access, takes older access away, and after each asks every replica.
import { setTimeout as sleep } from "node:timers/promises";
import type { Grant } from "../history.ts";
import { outcomeOf, type Replica } from "../replica.ts";
import { type Access, saysYes, WAYS } from "./access.ts";
import type { Session } from "./session.ts";

/** Grants stand for a while, so that one from before a fault is revoked during it. */
const STANDING = 6;
const RECENT = 30;
/** A replica that hangs must not hold up the clients of the others. */
const LONGEST_WAIT_MS = 50;

type Given = Access & { readonly grant: Grant };

export class Granters {
  readonly #session: Session;
  readonly #given: Given[] = [];
  readonly #standing: Given[] = [];
  readonly #asking = new Set<Promise<unknown>>();
  revoked = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  async step(replica: Replica): Promise<void> {
    const given = await (this.#standing.length < STANDING ? this.#give(replica) : this.#revoke(replica));
    if (!given) return;
    const asking = Promise.all(this.#session.replicas.map((other) => this.#ask(other, given)));
    this.#asking.add(asking);
    await Promise.race([asking.then(() => this.#asking.delete(asking)), sleep(LONGEST_WAIT_MS)]);
  }

  /** Revokes the grants that stand, at each replica in turn, and asks all replicas after each. */
  async revokeStanding(): Promise<void> {
    const { replicas } = this.#session;
    for (let turn = 0; this.#standing.length > 0; turn++) {
      const given = await this.#revoke(replicas[turn % replicas.length]);
      if (given.grant.revocations.at(-1).outcome === "refused") throw new Error(`${given.path} was not deleted`);
      if (turn > 4 * STANDING) throw new Error("no delete is acknowledged");
      await Promise.all(replicas.map((replica) => this.#ask(replica, given)));
    }
  }

  /** Whether the replica answered for all the latest grants, revoked or not. */
  async askAgain(replica: Replica): Promise<boolean> {
    for (const given of this.#given.slice(-RECENT)) if (!(await this.#ask(replica, given))) return false;
    return true;
  }

  async answered(): Promise<void> {
    await Promise.all(this.#asking);
  }

  async #give(replica: Replica): Promise<Given | undefined> {
    // The least used comes next, so a way that never works stops the run and cannot go untested.
    const [[way, give]] = Object.entries(WAYS).sort(([a], [b]) => this.#uses(a) - this.#uses(b));
    const name = this.#session.unique(way);
    const access = await give(async (path, body) => {
      const answer = await this.#session.send(replica, "POST", path, body);
      return outcomeOf(answer) === "ok" ? answer.body : undefined;
    }, name);
    if (!access) return undefined;
    const given = { ...access, grant: { name, revocations: [], decisions: [] } };
    this.#session.history.grants.push(given.grant);
    this.#given.push(given);
    this.#standing.push(given);
    return given;
  }

  #uses(way: string): number {
    return this.#given.filter(({ grant }) => grant.name.startsWith(way)).length;
  }

  async #revoke(replica: Replica): Promise<Given> {
    const given = this.#standing.shift();
    const answer = await this.#session.send(replica, "DELETE", given.path);
    const { revocations } = given.grant;
    // A 404 acknowledges an earlier attempt. With no such attempt it counts as refused, and the lost grant is found.
    const wasRevoked = answer.code === 404 && revocations.some(({ outcome }) => outcome === "unknown");
    const mayBeHalfDone = answer.code >= 500 && !given.goesInOneWrite;
    const outcome = wasRevoked ? "ok" : mayBeHalfDone ? "unknown" : outcomeOf(answer);
    revocations.push({ began: answer.began, ended: answer.ended, outcome });
    if (outcome === "ok") this.revoked++;
    else this.#standing.push(given);
    return given;
  }

  async #ask(replica: Replica, { question, grant }: Given): Promise<boolean> {
    const { code, body, began, ended } = await this.#session.send(replica, "POST", ...question);
    if (code === 201) grant.decisions.push({ began, ended, allowed: saysYes(body) });
    return code === 201;
  }
}

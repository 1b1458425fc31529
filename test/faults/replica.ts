// One built server that can be killed and started again on the same data.
import type { Client, Reply } from "../parity/lib/client.mjs";
import { startProduct } from "../parity/lib/servers.mjs";
import type { Workspace } from "../parity/lib/workspace.mjs";
import type { Outcome } from "./history.ts";

/** Stand in for the status code of a request that had no answer. */
const NOT_SENT = -1;
const NO_ANSWER = 0;

export type Answer = Pick<Reply, "code" | "body">;
export type Flags = Readonly<Record<string, string | null>>;

export class Replica {
  /** The requests that it neither answered nor hung up on, until the client gave up. */
  readonly hung: string[] = [];
  readonly #space: Workspace;
  readonly #flags: Flags;
  #server: { admin: Client; pids: number[]; stop(): Promise<unknown> } | undefined;

  constructor(space: Workspace, flags: Flags) {
    this.#space = space;
    this.#flags = flags;
  }

  get admin(): Client {
    return this.#server.admin;
  }

  get pid(): number {
    return this.#server.pids[0];
  }

  /** Resolves once it is ready. */
  async start(): Promise<void> {
    this.#server = await startProduct(this.#space, { flags: this.#flags });
  }

  /** With SIGKILL. */
  async kill(): Promise<void> {
    await this.#server?.stop();
  }

  /** As the administrator. It never rejects. */
  send(method: string, path: string, body?: object): Promise<Answer> {
    return this.admin.send(method, path, body).catch(({ code, message }) => {
      if (message.startsWith("no answer to")) this.hung.push(message);
      return { code: code === "ECONNREFUSED" ? NOT_SENT : NO_ANSWER, body: { message } };
    });
  }
}

/** What the embedded store says of a write that did not fit. */
export const NOT_STORED = /a write was not stored/;

export function outcomeOf({ code, body }: Answer): Outcome {
  if (code >= 200 && code < 300) return "ok";
  return code === NOT_SENT || (code >= 400 && code < 500) || NOT_STORED.test(body?.message) ? "refused" : "unknown";
}

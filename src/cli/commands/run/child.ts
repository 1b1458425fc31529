// The command that `kubevouch run` runs: its environment, its signals and its end.
import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { printNote } from "../../shared/report.ts";

export type Ending = number | NodeJS.Signals;

/** What makes a client take another server, credential or namespace than the kubeconfig's. */
const OTHER_CLUSTER =
  /^(?:KUBERNETES_(?:SERVICE_|PORT|MASTER$)|HELM_(?:KUBE|NAMESPACE$)|KUBE_(?:CONFIG_PATH|CTX|HOST$|TOKEN$)|K8S_AUTH_)/;
const PASSED_ON = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** A terminal sends these to the command itself, and many programs take a second one as "skip the clean-up". */
const FROM_TERMINAL = ["SIGINT", "SIGQUIT"];
/** Raising any other would dump this process's core, or be ignored by Node.js. */
const RAISED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"];
const [CANNOT_EXECUTE, NOT_FOUND, SIGNALLED] = [126, 127, 128];

/** From `holdSignals` until `release`, no signal that can be passed on ends this process before it has cleaned up. */
export class Supervisor {
  /** Whether the command came to run. */
  started = false;
  #child: ChildProcess | undefined;
  #early: NodeJS.Signals | undefined;
  readonly #onSignal = (signal: NodeJS.Signals): void => {
    if (!this.#child) this.#early = signal;
    else if (!(FROM_TERMINAL.includes(signal) && isatty(0))) this.#child.kill(signal);
  };

  holdSignals(): void {
    for (const signal of PASSED_ON) process.on(signal, this.#onSignal);
  }

  async run([program = "", ...args]: readonly string[], variables: Record<string, string>): Promise<Ending> {
    if (this.#early) return this.#early;
    const inherited = Object.entries(process.env).filter(([name]) => !OTHER_CLUSTER.test(name));
    const child = spawn(program, args, { stdio: "inherit", env: { ...Object.fromEntries(inherited), ...variables } });
    this.#child = child;
    this.started = child.pid !== undefined;
    return new Promise((resolve) => {
      child.on("exit", (code, signal) => resolve(signal ?? code ?? 1));
      child.on("error", (error) => this.started || resolve(failedStart(program, error)));
    });
  }

  release(): void {
    for (const signal of PASSED_ON) process.off(signal, this.#onSignal);
  }
}

/** Ends this process as the command ended, so that a shell's loop stops on Ctrl-C. */
export function endAs(ending: Ending): void {
  process.exitCode = typeof ending === "number" ? ending : SIGNALLED + constants.signals[ending];
  if (RAISED.includes(String(ending))) process.once("exit", () => process.kill(process.pid, ending));
}

function failedStart(program: string, { code }: NodeJS.ErrnoException): number {
  const why = code === "ENOENT" ? "there is no such program" : `it cannot be executed (${code})`;
  printNote(`kubevouch: cannot run ${JSON.stringify(program)}: ${why}`);
  return code === "ENOENT" ? NOT_FOUND : CANNOT_EXECUTE;
}

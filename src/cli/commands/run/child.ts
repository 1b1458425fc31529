// The child process of `kubevouch run`: its environment, its signals and its exit status.
import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { printNote } from "../../shared/report.ts";

export type ExitStatus = number | NodeJS.Signals;

/** Environment variables that would point a client at another server, credential or namespace than the kubeconfig's. */
const CLUSTER_OVERRIDE_VARIABLES =
  /^(?:KUBERNETES_(?:SERVICE_|PORT|MASTER$)|HELM_(?:KUBE|NAMESPACE$)|KUBE_(?:CONFIG_PATH|CTX|HOST$|TOKEN$)|K8S_AUTH_)/;
const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
/** A terminal sends these to the command itself, and many programs take a second one as "skip the clean-up". */
const TERMINAL_SIGNALS = ["SIGINT", "SIGQUIT"];
/** The signals that this process raises on itself after one killed the child. Others would dump core or be ignored. */
const RERAISED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"];
const [CANNOT_EXECUTE, NOT_FOUND, SIGNALLED] = [126, 127, 128];

/** Runs the child. Between `holdSignals` and `release`, signals go to the child, so that this process can clean up. */
export class Supervisor {
  /** Whether the child process was spawned. */
  started = false;
  #child: ChildProcess | undefined;
  #early: NodeJS.Signals | undefined;
  readonly #onSignal = (signal: NodeJS.Signals): void => {
    if (!this.#child) this.#early = signal;
    else if (!(TERMINAL_SIGNALS.includes(signal) && isatty(0))) this.#child.kill(signal);
  };

  holdSignals(): void {
    for (const signal of FORWARDED_SIGNALS) process.on(signal, this.#onSignal);
  }

  async run([program = "", ...args]: readonly string[], variables: Record<string, string>): Promise<ExitStatus> {
    if (this.#early) return this.#early;
    const inherited = Object.entries(process.env).filter(([name]) => !CLUSTER_OVERRIDE_VARIABLES.test(name));
    const child = spawn(program, args, { stdio: "inherit", env: { ...Object.fromEntries(inherited), ...variables } });
    this.#child = child;
    this.started = child.pid !== undefined;
    return new Promise((resolve) => {
      child.on("exit", (code, signal) => resolve(signal ?? code ?? 1));
      child.on("error", (error) => this.started || resolve(reportFailedStart(program, error)));
    });
  }

  release(): void {
    for (const signal of FORWARDED_SIGNALS) process.off(signal, this.#onSignal);
  }
}

/** Ends this process as the command ended, so that a shell's loop stops on Ctrl-C. */
export function exitAs(exitStatus: ExitStatus): void {
  process.exitCode = typeof exitStatus === "number" ? exitStatus : SIGNALLED + constants.signals[exitStatus];
  if (RERAISED_SIGNALS.includes(String(exitStatus))) process.once("exit", () => process.kill(process.pid, exitStatus));
}

function reportFailedStart(program: string, { code }: NodeJS.ErrnoException): number {
  const why = code === "ENOENT" ? "there is no such program" : `it cannot be executed (${code})`;
  printNote(`kubevouch: cannot run ${JSON.stringify(program)}: ${why}`);
  return code === "ENOENT" ? NOT_FOUND : CANNOT_EXECUTE;
}

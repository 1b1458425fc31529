// The list of commands. A new command gets a folder here, with a command.ts that declares it, and a line below.
import type { Command } from "commander";

type Register = (program: Command) => void;

/** In the order of the help. */
const COMMANDS: readonly (readonly [name: string | undefined, load: () => Promise<Register>])[] = [
  ["serve", async () => (await import("./serve/command.ts")).registerServe],
  ["agent", async () => (await import("./agent/command.ts")).registerAgent],
  ["kubeconfig", async () => (await import("./kubeconfig/command.ts")).registerKubeconfig],
  ["keys", async () => (await import("./keys/command.ts")).registerKeys],
  ["revoke", async () => (await import("./revoke/command.ts")).registerRevoke],
  ["backup", async () => (await import("./backup/command.ts")).registerBackup],
  ["restore", async () => (await import("./restore/command.ts")).registerRestore],
  ["store", async () => (await import("./store/command.ts")).registerStore],
  ["webhook-config", async () => (await import("./webhook-config/command.ts")).registerWebhookConfig],
  ["tokens", async () => (await import("./tokens/command.ts")).registerTokens],
  ["can-i", async () => (await import("./can-i/command.ts")).registerCanI],
  ["who-can", async () => (await import("./who-can/command.ts")).registerWhoCan],
  ["where-can", async () => (await import("./where-can/command.ts")).registerWhereCan],
  ["diff", async () => (await import("./diff/command.ts")).registerDiff],
  ["lint", async () => (await import("./lint/command.ts")).registerLint],
  ["preflight", async () => (await import("./preflight/command.ts")).registerPreflight],
  ["least-privilege", async () => (await import("./least-privilege/command.ts")).registerLeastPrivilege],
  ["review", async () => (await import("./review/command.ts")).registerReview],
  ["snapshot", async () => (await import("./snapshot/command.ts")).registerSnapshot],
  ["reach", async () => (await import("./reach/command.ts")).registerReach],
  ["check", async () => (await import("./check/command.ts")).registerCheck],
  ["explore", async () => (await import("./explore/command.ts")).registerExplore],
  ["run", async () => (await import("./run/command.ts")).registerRun],
  ["envtest", async () => (await import("./envtest/command.ts")).registerEnvtest],
  // Completion describes every command, so it has no name here and is never loaded alone.
  [undefined, async () => (await import("./completion/command.ts")).registerCompletion],
];

/** Loads only the command that is named. Help and suggestions need all of them. */
export async function registerCommands(program: Command, firstArgument = ""): Promise<void> {
  const named = COMMANDS.filter(([name]) => name === firstArgument);
  const loading = (named.length > 0 ? named : COMMANDS).map(([, load]) => load());
  for (const register of await Promise.all(loading)) register(program);
}

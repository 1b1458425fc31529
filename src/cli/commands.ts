import type { Command } from "commander";

type Register = (program: Command) => void;

/** In the order of the help. */
const COMMANDS: readonly (readonly [names: readonly string[], load: () => Promise<Register>])[] = [
  [["serve"], async () => (await import("./serve.ts")).registerServe],
  [["agent"], async () => (await import("./agent.ts")).registerAgent],
  [["kubeconfig"], async () => (await import("./kubeconfig.ts")).registerKubeconfig],
  [["keys"], async () => (await import("./keys.ts")).registerKeys],
  [["revoke"], async () => (await import("./revoke.ts")).registerRevoke],
  [["backup"], async () => (await import("./backup.ts")).registerBackup],
  [["restore"], async () => (await import("./restore.ts")).registerRestore],
  [["webhook-config"], async () => (await import("./webhook-config.ts")).registerWebhookConfig],
  [["tokens"], async () => (await import("./tokens.ts")).registerTokens],
  [["can-i", "who-can", "where-can"], async () => (await import("./questions.ts")).registerQuestions],
  [["diff"], async () => (await import("./diff.ts")).registerDiff],
  [["lint"], async () => (await import("./lint.ts")).registerLint],
  [["preflight", "least-privilege"], async () => (await import("./role-commands.ts")).registerRoleCommands],
  [["review"], async () => (await import("./review.ts")).registerReview],
  [["snapshot"], async () => (await import("./snapshot.ts")).registerSnapshot],
  [["reach"], async () => (await import("./reach.ts")).registerReach],
  [["explore"], async () => (await import("./explore/command.ts")).registerExplore],
  [["run"], async () => (await import("./run.ts")).registerRun],
  // It describes every command, so it has no name here under which it would be loaded alone.
  [[], async () => (await import("./completion.ts")).registerCompletion],
];

/** Loads only the command that is named. Help and suggestions need all of them. */
export async function registerCommands(program: Command, firstArgument = ""): Promise<void> {
  const named = COMMANDS.filter(([names]) => names.includes(firstArgument));
  const loading = (named.length > 0 ? named : COMMANDS).map(([, load]) => load());
  for (const register of await Promise.all(loading)) register(program);
}

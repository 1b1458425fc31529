// `kubevouch run`: a server that lasts as long as one command.
import { dirname, join } from "node:path";
import { userOf } from "../../../analysis/shared/subjects.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { NAMESPACES } from "../../../model/types/core.ts";
import { nodeUsername, parseServiceAccountUsername, type UserInfo, withImpliedGroups } from "../../../model/users.ts";
import { type Launched, launch } from "../../../testing/launch.ts";
import { Relaxation } from "../../../testing/learn.ts";
import { learnedRoles } from "../../../testing/learn-roles.ts";
import { unusedInRun } from "../../../testing/learn-unused.ts";
import type { Identity } from "../../../testing/types.ts";
import { refuseIdleFlags, type SourceFlags } from "../../questions/source-flags.ts";
import { sparingInputs } from "../../shared/overwrite.ts";
import { printNote } from "../../shared/report.ts";
import { type ExitStatus, exitAs, Supervisor } from "./child.ts";
import { printNoRequest, printRunReport, requireWritable, writeLearned } from "./report.ts";
import { prepareSuites, withSuites } from "./suites.ts";

/** The exit code of a run whose command succeeded without putting the identity to any test. */
const NO_REQUEST = 2;

interface RunFlags extends SourceFlags {
  readonly as: string;
  readonly learn?: string;
  readonly anyName?: boolean;
  readonly webhooks: boolean;
  readonly checkOwners?: boolean;
}

interface Session extends Launched {
  readonly relaxation: Relaxation;
  readonly supervisor: Supervisor;
  readonly identity: Identity;
}

export async function runSession(command: readonly string[], flags: RunFlags): Promise<void> {
  validateUsage(command, flags);
  refuseIdleFlags(flags);
  const identity = parseIdentity(flags.as);
  const relaxation = new Relaxation(flags.as);
  const load = async (renderedFiles?: Set<string>) =>
    flags.filename && (await import("./manifests.ts")).manifestsToApply(flags, renderedFiles);
  const manifests = await (flags.learn === undefined ? load() : sparingInputs("--learn", flags.learn, flags, load));
  const options = { manifests, webhooks: flags.webhooks ? undefined : (false as const) };
  const supervisor = new Supervisor();
  const launched = await launch(options, {
    wrapAuthorizer: flags.learn === undefined ? undefined : (inner) => relaxation.wrap(inner),
    enableAdmissionPlugins: pluginsFor(flags),
    // Signals are held no earlier, or Ctrl-C could not end a wait for manifests on standard input.
    beforeFiles: () => supervisor.holdSignals(),
  });
  try {
    exitAs(await runChild({ ...launched, relaxation, supervisor, identity }, command, flags));
  } finally {
    await launched.server.stop();
    supervisor.release();
  }
}

async function runChild(session: Session, command: readonly string[], flags: RunFlags): Promise<ExitStatus> {
  const { server, relaxation, supervisor, identity, manifests } = session;
  const username = flags.as;
  const { kubeconfig } = await server.credentials(identity);
  const before = session.model();
  // Otherwise kubectl and Helm leave a cache for each port in the home folder.
  const cache = join(dirname(kubeconfig), "cache");
  const suites = join(dirname(kubeconfig), "suites");
  const settings = {
    username,
    learns: flags.learn !== undefined,
    webhooks: flags.webhooks,
    plugins: pluginsFor(flags),
    manifests,
  };
  const variables = { KUBECONFIG: kubeconfig, KUBECACHEDIR: cache, ...prepareSuites(suites, settings) };
  const exitStatus = await supervisor.run(command, variables);
  if (!supervisor.started) return exitStatus;
  const own = {
    model: before,
    usage: session.usageOf(username),
    refusals: server.refusals(),
    reviewed: relaxation.reviewed,
  };
  const { model, usage, refusals, reviewed, hadSuite, warnings } = withSuites(own, suites);
  for (const warning of warnings) printNote(`warning: ${warning}`);
  if (usage.actions.length + own.refusals.length === 0 && !refusals.some((each) => each.username === username)) {
    printNoRequest(username, hadSuite);
    return exitStatus === 0 ? NO_REQUEST : exitStatus;
  }
  const user = authenticatedUser(identity, username);
  printRunReport({ username, refusals, unused: unusedInRun(model, user, usage) });
  if (flags.learn === undefined) return exitStatus;
  const namespaces = new Set(before.all(NAMESPACES).map(({ metadata }) => metadata.name ?? ""));
  const setting = { user, namespaces, anyName: flags.anyName ?? false, reviewed };
  writeLearned(flags.learn, learnedRoles(usage, setting), exitStatus);
  return exitStatus;
}

function pluginsFor({ checkOwners }: RunFlags): string[] {
  return checkOwners ? ["OwnerReferencesPermissionEnforcement"] : [];
}

function validateUsage(command: readonly string[], { learn, anyName }: RunFlags): void {
  // Without the dashes, the command's own -f or --as would be taken for ours.
  const dashes = process.argv.indexOf("--");
  if (dashes < 0 || process.argv.length - dashes - 1 !== command.length || command[0] === "")
    throw new UsageError("give the whole command after --, such as: run --as jane -- kubectl get pods");
  if (anyName && learn === undefined) throw new UsageError("--any-name is for --learn");
  if (learn !== undefined) requireWritable(learn);
}

function parseIdentity(username: string): Identity {
  const serviceAccount = parseServiceAccountUsername(username);
  if (serviceAccount) return { serviceAccount: `${serviceAccount.namespace}/${serviceAccount.name}` };
  if (username.startsWith("system:serviceaccount:"))
    throw new UsageError(
      `${JSON.stringify(username)} is not a service account: write system:serviceaccount:NAMESPACE:NAME`,
    );
  const prefix = nodeUsername("");
  if (username === prefix) throw new UsageError(`give the node's name after ${prefix}`);
  return username.startsWith(prefix) ? { node: username.slice(prefix.length) } : { user: username };
}

function authenticatedUser(identity: Identity, username: string): UserInfo {
  return "node" in identity ? userOf({ kind: "Node", name: identity.node }) : withImpliedGroups(username, []);
}

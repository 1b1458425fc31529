// Runs `kubevouch preflight`: prints the permissions that a user lacks to install some manifests.

import { isUndecided, type Preflight, preflight } from "../../../analysis/preflight/preflight.ts";
import { readsLiveCluster } from "../../../analysis/preflight/sources.ts";
import type { Install, InstallOptions } from "../../../analysis/preflight/steps.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/phrases.ts";
import { UsageError } from "../../../base/usage-error.ts";
import { apiVersionOf } from "../../../model/objects.ts";
import { CRDS } from "../../../model/types/crd.ts";
import { RBAC_GROUP } from "../../../model/types/rbac.ts";
import { servedTypes } from "../../../model/versions/resources.ts";
import { buildInventory } from "../../../sources/inventory/builder.ts";
import { UNNAMED_RELEASE } from "../../../sources/inventory/helm-release.ts";
import { type Inventory, inventoryOf } from "../../../sources/inventory/inventory.ts";
import { problemAt } from "../../../sources/manifests/document.ts";
import { readManifests } from "../../../sources/manifests/manifests.ts";
import type { Manifest } from "../../../sources/manifests/objects.ts";
import { joinRendered } from "../../../sources/repository/plain-files.ts";
import type { Installation, Rendered } from "../../../sources/repository/renderer.ts";
import { refuseIdleOptions } from "../../../sources/repository/roots.ts";
import {
  type AnswerForm,
  inRoots,
  printRoots,
  printRootWarnings,
  type RootAnswer,
  unionOf,
} from "../../questions/each-root.ts";
import { askedUser, type SubjectFlags } from "../../questions/question-flags.ts";
import { hasSourceFlags, loadNamedRoots } from "../../questions/role-flags.ts";
import { printRoles } from "../../questions/role-output.ts";
import { chosenContext } from "../../questions/source-cluster.ts";
import { readsCluster, refuseIdleFlags, type SourceFlags, toModels, toSources } from "../../questions/source-flags.ts";
import { renderToApply } from "../../questions/to-apply.ts";
import { exitUndecided, exitWith, printNote } from "../../shared/report.ts";
import { lookUp } from "./look-up.ts";
import { rehearsal } from "./rehearsal/rehearsal.ts";
import { refusalText, scopeText, textLines, verdictLine, yamlComments } from "./text.ts";

interface PreflightFlags extends SourceFlags, SubjectFlags, InstallOptions {
  readonly install: readonly string[];
  readonly upgradeFrom?: readonly string[];
  readonly defaultNamespace: string;
  readonly output: string;
}

const TOOLS = { apply: "kubectl apply", "server-side": "kubectl apply --server-side", helm: "helm" };

export async function runPreflight(flags: PreflightFlags): Promise<void> {
  const user = askedUser(flags);
  const { method } = flags;
  refuseOtherInstallersFlags(flags);
  const { models, ...inputs } = await loadInputs(flags);
  const { manifests, previous } = inputs;
  const endpoint = hasSourceFlags(flags) && readsCluster(flags) ? chosenContext(flags).endpoint : undefined;
  const install: Install = {
    ...flags,
    ...inputs,
    lookUp: endpoint && ((targets) => lookUp(endpoint, targets, flags.without)),
  };
  const roots: RootAnswer<Preflight>[] = [];
  for (const model of models) {
    const play = rehearsal(model, user, method);
    roots.push({ model, answer: await preflight(model, user, install, play) });
  }
  const scope = scopeText(install);
  const deed = `${previous ? "upgrade to" : "install"}${flags.uninstall ? " and uninstall" : ""}`;
  const ability = (answer: Preflight): string => (answer.allowed || isUndecided(answer) ? "can" : "cannot");
  const verdict = (answer: Preflight): string =>
    `${user.username} ${ability(answer)} ${deed} ${counted(manifests.length, "object")} with ${TOOLS[method]}`;
  const form: AnswerForm<Preflight> = {
    lines: ({ answer }) => [...textLines(verdict(answer), answer), "", { text: scope, style: "faint" }],
    summary: (all) => [verdictLine(`${verdict(all)} ${inRoots(roots, (each) => ability(each) === ability(all))}`, all)],
    union: unite,
  };
  const result = unionOf(roots, form);
  if (!hasSourceFlags(flags) && result.missing.length > 0)
    printNote("note: only the default roles are counted; give -f, --kubeconfig or --context for what it already has");
  // The text has what is unproven in a section of its own.
  const isShown = (warning: string): boolean => flags.output === "text" && result.unproven.includes(warning);
  printRootWarnings(roots, ({ answer }) => answer.warnings.filter((each) => !isShown(each)));
  if (!flags.release && manifests.some(({ object }) => String(object.metadata.name).includes(UNNAMED_RELEASE)))
    printNote(`warning: some names come from the release's, which is taken to be ${UNNAMED_RELEASE}; give --release`);
  if (flags.output === "yaml") for (const each of result.refusals) printNote(`refused: ${refusalText(each)}`);
  if (flags.output === "yaml")
    printRoles(roots, ({ roles }) => roles, [...yamlComments(verdict(result), result), "", scope]);
  else printRoots(roots, flags.output, form);
  if (!isUndecided(result)) return exitWith(result.allowed);
  printNote("kubevouch: no role is lacking; prove the rest with -f or --context, or give --accept-blind-spots");
  exitUndecided();
}

function refuseOtherInstallersFlags(flags: PreflightFlags): void {
  const { method, prune, wait, waitForJobs, createNamespace, takeOwnership, clientSide } = flags;
  const ofHelm = {
    wait,
    "wait-for-jobs": waitForJobs,
    "create-namespace": createNamespace,
    "take-ownership": takeOwnership,
    "client-side": clientSide,
  };
  const [given] = Object.entries(ofHelm).find(([, value]) => value) ?? [];
  if (given && method !== "helm") throw new UsageError(`--${given} is Helm's; add --method helm`);
  if (prune && method === "helm")
    throw new UsageError("--prune is kubectl's; for what a Helm upgrade removes, give --upgrade-from");
  if (prune && method === "server-side") throw new UsageError("kubectl does not take --prune with --server-side");
  if (waitForJobs && !wait) throw new UsageError("--wait-for-jobs does nothing without --wait");
}

interface Inputs extends Pick<Install, "manifests" | "previous" | "repeated" | "isPartial"> {
  readonly models: AccessModel[];
}

/** The flags for rendering hold for the sources and for what is installed, and so do the blind spots of both. */
async function loadInputs(flags: PreflightFlags): Promise<Inputs> {
  refuseIdleFlags({ filename: flags.filename, root: flags.root });
  const usedOptions = new Set<string>();
  const inventories = await loadNamedRoots(flags, [...flags.install, ...(flags.upgradeFrom ?? [])], usedOptions);
  const options = {
    ...toSources(flags),
    release: flags.release,
    kubeVersion: inventories[0]?.kubeVersion,
    usedOptions,
  };
  const isHelm = flags.method === "helm";
  const served = isHelm ? servedApis(inventories) : undefined;
  // Standard input can be read only once.
  const plain = new Map<string, Rendered>();
  const readPlain = async (path: string): Promise<Rendered> => {
    const read = plain.get(path) ?? { manifests: await readManifests([path]), blindSpots: [] };
    plain.set(path, read);
    return read;
  };
  const render = async (paths: readonly string[], isUpgrade: boolean): Promise<Rendered> => {
    const installation = served && { ...served, isUpgrade };
    const parts: Rendered[] = [];
    for (const path of paths)
      parts.push((await renderToApply(path, { ...options, installation })) ?? (await readPlain(path)));
    return joinRendered(parts);
  };
  const current = await render(flags.install, flags.upgradeFrom !== undefined);
  const previous = flags.upgradeFrom && (await render(flags.upgradeFrom, false));
  const repeated = isHelm && !previous && !flags.once ? await render(flags.install, true) : undefined;
  refuseIdleOptions(options, usedOptions);
  if (flags.release && !isHelm && !usedOptions.has("--set"))
    throw new UsageError("--release would do nothing: it is for a chart, or for --method helm");
  const blindSpots = [current, previous, repeated].flatMap((each) => each?.blindSpots ?? []);
  for (const manifest of [...current.manifests, ...(repeated?.manifests ?? [])])
    refuseInvalidRbac(manifest, flags.defaultNamespace);
  return {
    models: await toModels(
      inventories.map((each) => ({ ...each, blindSpots: distinct([...each.blindSpots, ...blindSpots]) })),
    ),
    manifests: current.manifests,
    previous: previous?.manifests,
    repeated: repeated?.manifests,
    isPartial: blindSpots.some(({ type }) => type === "unrendered" || type === "unreadable"),
  };
}

/** What every root serves. OpenShift's own APIs are aggregated, so no CRD tells of them. */
function servedApis(inventories: readonly Inventory[]): Pick<Installation, "apis" | "hasAllApis"> {
  const [first = [], ...others] = inventories.map(({ kubeVersion, extraTypes }) =>
    [...servedTypes(kubeVersion), ...extraTypes].flatMap((type) => [
      apiVersionOf(type),
      `${apiVersionOf(type)}/${type.kind}`,
    ]),
  );
  return {
    apis: distinct(first).filter((api) => others.every((each) => each.includes(api))),
    hasAllApis: inventories.every(
      (inventory) => readsLiveCluster({ inventory }, CRDS) && inventory.distribution !== "OpenShift",
    ),
  };
}

/** What is missing in any root is a finding. */
function unite(results: readonly Preflight[]): Preflight {
  return {
    allowed: results.every(({ allowed }) => allowed),
    missing: distinct(results.flatMap(({ missing }) => missing)),
    refusals: distinct(results.flatMap(({ refusals }) => refusals)),
    unproven: distinct(results.flatMap(({ unproven }) => unproven)),
    warnings: distinct(results.flatMap(({ warnings }) => warnings)),
    roles: distinct(results.flatMap(({ roles }) => roles)),
  };
}

/** An invalid role or binding is an error, since no roles can be worked out from it. */
function refuseInvalidRbac(manifest: Manifest, defaultNamespace: string): void {
  const { object, file } = manifest;
  if (!object.apiVersion?.startsWith(`${RBAC_GROUP}/`)) return;
  const { problems } = buildInventory([manifest], { defaultNamespace, base: inventoryOf([]) });
  const refused = problems.find(({ problem }) => problem === "refused");
  if (refused) throw problemAt(file, refused.line, `the server would refuse this ${object.kind}: ${refused.message}`);
}

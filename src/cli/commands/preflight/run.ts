// Runs `kubevouch preflight`: prints the permissions that a user lacks to install some manifests.
import type { InstallMethod, PlacedObject } from "../../../analysis/preflight/objects.ts";
import { type Gap, type Preflight, preflight } from "../../../analysis/preflight/preflight.ts";
import type { AccessModel } from "../../../analysis/shared/access-model.ts";
import { mergePermissions } from "../../../analysis/shared/scoped-rules.ts";
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/phrases.ts";
import { RBAC_GROUP } from "../../../model/types/rbac.ts";
import { buildInventory } from "../../../sources/inventory/builder.ts";
import { inventoryOf } from "../../../sources/inventory/inventory.ts";
import { problemAt } from "../../../sources/manifests/document.ts";
import { readManifests } from "../../../sources/manifests/manifests.ts";
import type { Manifest } from "../../../sources/manifests/objects.ts";
import { joinRendered } from "../../../sources/repository/plain-files.ts";
import type { Rendered } from "../../../sources/repository/renderer.ts";
import { refuseIdleOptions } from "../../../sources/repository/roots.ts";
import {
  type AnswerForm,
  askEachRoot,
  inRoots,
  printRoots,
  printRootWarnings,
  unionOf,
} from "../../shared/each-root.ts";
import { askedUser, type SubjectFlags } from "../../shared/question-flags.ts";
import { exitWith, type Line, printNote } from "../../shared/report.ts";
import { hasSourceFlags, loadNamedRoots } from "../../shared/role-flags.ts";
import { permissionLines, printRoles } from "../../shared/role-output.ts";
import { refuseIdleFlags, type SourceFlags, toModels, toSources } from "../../shared/source-flags.ts";
import { renderToApply } from "../../shared/to-apply.ts";

interface PreflightFlags extends SourceFlags, SubjectFlags {
  readonly install: readonly string[];
  readonly method: InstallMethod;
  readonly defaultNamespace: string;
  readonly output: string;
}

const TOOLS = { apply: "kubectl apply", "server-side": "kubectl apply --server-side", helm: "helm" };

const SECTIONS: readonly { reason: Gap["reason"]; title: string; danger?: string }[] = [
  { reason: "write", title: "To write the objects" },
  { reason: "release", title: "To record the release", danger: "Helm's records need every Secret of that namespace." },
  {
    reason: "hold",
    title: "To grant the roles, it must hold their rules",
    danger: "It can then use these rules itself. The alternative, escalate, would let it grant any rule at all.",
  },
  {
    reason: "bind",
    title: "To bind roles, by name",
    danger: "With bind it can give these roles to anybody, itself included, whatever they come to hold.",
  },
  {
    reason: "escalate",
    title: "To write aggregating roles",
    danger:
      "With escalate it can put any rule into a ClusterRole. Treat it as cluster-admin, and remove it afterwards. Only --method server-side can limit it to names.",
  },
];

export async function runPreflight(flags: PreflightFlags): Promise<void> {
  const user = askedUser(flags);
  const { method, defaultNamespace } = flags;
  const { models, manifests } = await loadInputs(flags);
  const roots = askEachRoot(models, (model) => preflight(model, user, { manifests, method, defaultNamespace }));
  const verdict = ({ allowed }: Preflight): string =>
    `${user.username} ${allowed ? "can" : "cannot"} install ${counted(manifests.length, "object")} with ${TOOLS[method]}`;
  const form: AnswerForm<Preflight> = {
    lines: ({ answer }) => [...textLines(verdict(answer), answer)],
    summary: (all) => [verdictLine(`${verdict(all)} ${inRoots(roots, ({ allowed }) => allowed === all.allowed)}`, all)],
    union: unite,
  };
  const result = unionOf(roots, form);
  if (!hasSourceFlags(flags) && !result.allowed)
    printNote("note: only the default roles are counted; give -f, --kubeconfig or --context for what it already has");
  printRootWarnings(roots, ({ answer }) => answer.warnings);
  if (flags.output === "yaml") printRoles(roots, ({ roles }) => roles, yamlComments(verdict(result), result));
  else printRoots(roots, flags.output, form);
  exitWith(result.allowed);
}

/** The flags for rendering hold for the sources and for what is installed, and so do the blind spots of both. */
async function loadInputs(flags: PreflightFlags): Promise<{ models: AccessModel[]; manifests: PlacedObject[] }> {
  refuseIdleFlags({ filename: flags.filename, root: flags.root });
  const usedOptions = new Set<string>();
  const inventories = await loadNamedRoots(flags, flags.install, usedOptions);
  const options = { ...toSources(flags), kubeVersion: inventories[0]?.kubeVersion, usedOptions };
  const parts: Rendered[] = [];
  for (const path of flags.install)
    parts.push((await renderToApply(path, options)) ?? { manifests: await readManifests([path]), blindSpots: [] });
  refuseIdleOptions(options, usedOptions);
  const { manifests, blindSpots } = joinRendered(parts);
  return {
    models: await toModels(
      inventories.map((each) => ({ ...each, blindSpots: distinct([...each.blindSpots, ...blindSpots]) })),
    ),
    manifests: manifests.map((manifest) => decodeRbacObject(manifest, flags.defaultNamespace)),
  };
}

/** What is missing in any root is a finding. */
function unite(results: readonly Preflight[]): Preflight {
  return {
    allowed: results.every(({ allowed }) => allowed),
    missing: distinct(results.flatMap(({ missing }) => missing)),
    warnings: distinct(results.flatMap(({ warnings }) => warnings)),
    roles: distinct(results.flatMap(({ roles }) => roles)),
  };
}

/** Decodes a role or binding as the server would. An invalid one is an error, since no permission could install it. */
function decodeRbacObject(manifest: Manifest, defaultNamespace: string): PlacedObject {
  const { object, file, line } = manifest;
  if (!object.apiVersion?.startsWith(`${RBAC_GROUP}/`)) return manifest;
  const { items, problems } = buildInventory([manifest], { defaultNamespace, base: inventoryOf([]) });
  for (const { problem, line, message } of problems) {
    if (problem === "refused") throw problemAt(file, line, `the server would refuse this ${object.kind}: ${message}`);
    printNote(`warning: ${file}:${line}: ${message}`);
  }
  return { file, line, object: { ...(items[0]?.object ?? object), metadata: object.metadata } };
}

function groupIntoSections({ missing }: Preflight): { title: string; gaps: Gap[]; cautions: string[] }[] {
  return SECTIONS.flatMap(({ reason, title, danger }) => {
    const gaps = missing.filter((gap) => gap.reason === reason);
    const cautions = new Set([...gaps.map(({ caution }) => caution), danger].flatMap((text) => text ?? []));
    return gaps.length > 0 ? { title, gaps, cautions: [...cautions] } : [];
  });
}

function verdictLine(verdict: string, { allowed }: Preflight): Line {
  return [allowed ? { text: "yes", style: "good" } : { text: "no", style: "bad" }, `: ${verdict}`];
}

function* textLines(verdict: string, result: Preflight): Iterable<Line> {
  yield verdictLine(verdict, result);
  for (const { title, gaps, cautions } of groupIntoSections(result)) {
    yield* ["", { text: title, style: "strong" }];
    yield* permissionLines(mergePermissions(gaps.flatMap(({ permissions }) => permissions)));
    yield* cautions.map((text): Line => ({ text: `  ! ${text}`, style: "caution" }));
  }
  if (!result.allowed)
    yield* ["", "-o yaml gives roles with all of this, and -o json the object that needs each part."];
}

function yamlComments(verdict: string, result: Preflight): string[] {
  if (result.allowed) return [`${verdict}, so no role is needed.`];
  const explained = groupIntoSections(result).filter(({ cautions }) => cautions.length > 0);
  return [
    `Without these roles, ${verdict}.`,
    ...explained.flatMap(({ title, cautions }) => ["", `${title}:`, ...cautions.map((text) => `  ${text}`)]),
  ];
}

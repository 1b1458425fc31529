// Follows what Flux and Argo CD would apply, and what that would apply in turn.
import { append, distinct, grouped } from "../../../base/collections.ts";
import { equalJson } from "../../../base/json.ts";
import { groupKind } from "../../carriers/fields.ts";
import type { BlindSpot } from "../../inventory/inventory.ts";
import type { Rendered, Renderer } from "../renderer.ts";
import { applyApplication } from "./argo-application.ts";
import { applyApplicationSet } from "./argo-application-set.ts";
import { Checkout } from "./checkout.ts";
import { type AppliedManifest, Delivery, objectKey, type Surroundings } from "./delivery.ts";
import { applyHelmRelease } from "./flux-helm-release.ts";
import { applyKustomization } from "./flux-kustomization.ts";

const CONTROLLERS = new Map<string, (delivery: Delivery) => Promise<readonly AppliedManifest[]>>([
  ["Kustomization.kustomize.toolkit.fluxcd.io", applyKustomization],
  ["HelmRelease.helm.toolkit.fluxcd.io", applyHelmRelease],
  ["Application.argoproj.io", applyApplication],
  ["ApplicationSet.argoproj.io", applyApplicationSet],
]);

/** A round follows one more level, or takes up one more ConfigMap that an earlier round applied. */
const MAX_ROUNDS = 20;
const MAX_DELIVERIES = 5000;
/** An object may apply itself, but one that keeps making new objects from its own file would never end. */
const MAX_RECURRENCES = 3;

interface Entry extends AppliedManifest {
  /** The places of the objects through which it is applied. */
  readonly through?: readonly string[];
  /** The object that applies it also applies itself, as Flux's bootstrap Kustomization does. */
  readonly isReapplied?: boolean;
}

interface Round {
  readonly entries: readonly Entry[];
  readonly deliveries: readonly Delivery[];
}

/** Adds what the manifests' objects of Flux and Argo CD apply, and a blind spot for each that is not known in full. */
export async function followGitOps(rendered: Rendered, renderer: Renderer): Promise<Rendered> {
  if (!rendered.manifests.some(({ object }) => CONTROLLERS.has(groupKind(object)))) return rendered;
  const tools = { renderer, checkout: await Checkout.open(renderer.repository) };
  // An object may depend on one that another applies, in any order. So the controllers run until nothing changes.
  let round: Round = { entries: rendered.manifests, deliveries: [] };
  for (let count = 1; ; count++) {
    const before = round.entries;
    round = await runRound(rendered.manifests, before, tools);
    if (isSame(before, round.entries)) break;
    if (count < MAX_ROUNDS) continue;
    for (const delivery of round.deliveries) delivery.miss(`it had not settled after ${MAX_ROUNDS} rounds`);
    break;
  }
  const blindSpots = [...rendered.blindSpots, ...round.deliveries.flatMap((delivery) => delivery.blindSpots())];
  const spotKey = ({ type, file, line, digest }: BlindSpot) => JSON.stringify([type, file, line, digest]);
  return {
    manifests: round.entries.map(
      ({ through: _through, isReapplied: _again, unreadVariables: _unread, ...manifest }) => manifest,
    ),
    blindSpots: distinct(blindSpots, spotKey),
  };
}

async function runRound(
  given: readonly Entry[],
  known: readonly Entry[],
  tools: Omit<Surroundings, "objects">,
): Promise<Round> {
  const surroundings = { ...tools, objects: grouped(known, ({ object }) => groupKind(object)) };
  const deliveries: Delivery[] = [];
  const applied: Entry[][] = [];
  for (const entry of known) {
    const apply = CONTROLLERS.get(groupKind(entry.object));
    if (!apply) continue;
    const delivery = new Delivery(entry, surroundings);
    const place = `${entry.object.kind} ${entry.file}:${entry.line}`;
    const through = [...(entry.through ?? []), place];
    if (deliveries.push(delivery) > MAX_DELIVERIES) delivery.miss(`there are more than ${MAX_DELIVERIES} such objects`);
    else if (through.filter((other) => other === place).length > MAX_RECURRENCES)
      delivery.miss("it keeps making new copies of itself", "break the cycle");
    else {
      const made = await apply(delivery);
      const isReapplied = made.some(
        ({ object, file }) => file === entry.file && objectKey(object) === objectKey(entry.object),
      );
      applied.push(made.map((manifest) => ({ ...manifest, through, isReapplied })));
    }
  }
  return { entries: join(given, applied.flat()), deliveries };
}

/**
 * An object that is applied several times alike counts once, and namesakes that differ both stay. Only where a folder
 * applies itself does what was given of it give way to what the controller makes of it.
 */
function join(given: readonly Entry[], applied: readonly Entry[]): Entry[] {
  const reapplied = grouped(
    applied.filter((entry) => entry.isReapplied),
    ({ object, file, line }) => `${object.kind} ${file}:${line}`,
  );
  const current = given.map((entry) => {
    const key = objectKey(entry.object);
    const fromSamePlace = reapplied.get(`${entry.object.kind} ${entry.file}:${entry.line}`) ?? [];
    // A name with a variable in it is another once the controller has filled it in.
    const made = fromSamePlace.find(({ object }) => objectKey(object) === key || key.includes("${"));
    return made ? { ...made, through: undefined } : entry;
  });
  const byKey = grouped(current, ({ object }) => objectKey(object));
  const added = applied.filter((entry) => {
    const key = objectKey(entry.object);
    if (byKey.get(key)?.some(({ object }) => equalJson(object, entry.object))) return false;
    append(byKey, key, entry);
    return true;
  });
  return [...current, ...added];
}

function isSame(before: readonly Entry[], after: readonly Entry[]): boolean {
  const partOf = ({ object, unreadVariables }: Entry) => [object, unreadVariables];
  return equalJson(before.map(partOf), after.map(partOf));
}

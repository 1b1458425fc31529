// A diff as SARIF: the ways that are opened, what is gained, and the blind spots of the new side. A loss is no alert.
import { mayHideGain } from "../../../analysis/diff/blind-spot-changes.ts";
import type { AccessChange } from "../../../analysis/diff/change.ts";
import type { Comparison, InRoots } from "../../../analysis/diff/comparison.ts";
import type { OpenedWay } from "../../../analysis/diff/opened-ways.ts";
import { subjectText } from "../../../analysis/shared/subjects.ts";
import { grouped } from "../../../base/collections.ts";
import { firstFew } from "../../../base/phrases.ts";
import type { Origin } from "../../../sources/inventory/inventory.ts";
import { blindSpotResult, type SarifResult, type SarifRule, sarifLog } from "../../questions/sarif.ts";
import { exceptionTexts, grantSteps, permissionText, stepText, wayHeading } from "./changes.ts";

const MAX_PERMISSIONS_SHOWN = 20;
const GAINED: SarifRule = {
  id: "permission-gained",
  summary: "A subject gains a permission",
  help: "Check that the subject needs it. If it does not, narrow the role or remove the subject from the binding.",
};
const OPENED: SarifRule = {
  id: "way-opened",
  summary: "A subject can newly reach cluster-admin, a node or Secrets by steps",
  help: "`kubevouch reach` shows the evidence for each step, and `kubevouch check --suggest` the smallest edits that end it.",
};
const HEADINGS = { new: "New blind spot", changed: "Changed blind spot", unchanged: "Unchanged blind spot" };

export function diffSarif(comparison: Comparison, toolVersion: string): object {
  const { opened, gained, blindSpots, kubeVersion, distribution } = comparison;
  const alike = grouped(gained, (change) =>
    JSON.stringify([change.subject, change.namespace, change.roots, grantSteps(change), placesOf(change)[0]]),
  );
  const spots = blindSpots.flatMap((spot) =>
    spot.change === "removed"
      ? []
      : blindSpotResult(spot, mayHideGain(spot) ? "warning" : "note", HEADINGS[spot.change]),
  );
  const results = [...opened.map(wayResult), ...Array.from(alike.values(), gainResult), ...spots];
  return sarifLog({ toolVersion, rules: [OPENED, GAINED], results, kubeVersion, distribution });
}

function wayResult(way: InRoots<OpenedWay>): SarifResult {
  const places = way.steps.map((step) => ({ origin: step.origin, message: stepText(step) }));
  return {
    ruleId: OPENED.id,
    level: way.goal === "read-secrets" ? "warning" : "error",
    message: `${wayHeading(way)}: ${places.map(({ message }) => message).join("; ")}.`,
    origin: places.find(({ origin }) => origin)?.origin,
    related: places,
    roots: way.roots,
    identity: wayHeading(way),
  };
}

/** One result tells all that a subject gains from one place. */
function gainResult(changes: readonly InRoots<AccessChange>[]): SarifResult {
  const [first] = changes as [InRoots<AccessChange>];
  const permissions = changes.map((each) => [permissionText(each), ...exceptionTexts(each)].join(", except "));
  const where = first.namespace === "" ? "cluster-wide" : `in ${first.namespace}`;
  const steps = grantSteps(first).map(({ text }) => text);
  const heading = `${subjectText(first.subject)} gains ${where}, by ${steps.join(" → ")}`;
  const [place, ...related] = placesOf(first);
  return {
    ruleId: GAINED.id,
    level: "warning",
    message: `${heading}: ${firstFew(permissions, MAX_PERMISSIONS_SHOWN, "; ")}.`,
    origin: place?.origin,
    related,
    object: steps[0],
    roots: first.roots,
    identity: JSON.stringify([heading, permissions]),
  };
}

/** The one that changed comes first, if it is in a file, because a pull request shows alerts on its changed lines. */
function placesOf({ because }: AccessChange): { origin?: Origin; message: string }[] {
  if (because.by === "node-tie") return [{ origin: because.origin, message: "The object on the node" }];
  const binding = { origin: because.bindingOrigin, message: "The binding" };
  const rule = { origin: because.ruleOrigin, message: "The rule" };
  const places = because.changed === "role" ? [rule, binding] : [binding, rule];
  return places.sort((a, b) => Number(b.origin?.from === "file") - Number(a.origin?.from === "file"));
}

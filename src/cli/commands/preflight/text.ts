// The answer of `kubevouch preflight` in words: as text, and as the comments above its roles.
import { isUndecided, type Preflight } from "../../../analysis/preflight/preflight.ts";
import type { Gap, Install, Refusal } from "../../../analysis/preflight/steps.ts";
import { objectText } from "../../../analysis/shared/rule-text.ts";
import { mergePermissions } from "../../../analysis/shared/scoped-rules.ts";
import { permissionLines } from "../../questions/role-output.ts";
import type { Line } from "../../shared/report.ts";

const SECTIONS: readonly { reason: Gap["reason"]; title: string; danger?: string }[] = [
  { reason: "write", title: "To write the objects" },
  { reason: "release", title: "To record the release", danger: "Helm's records need every Secret of that namespace." },
  { reason: "wait", title: "To wait for the objects" },
  { reason: "remove", title: "To remove objects" },
  { reason: "check", title: "To pass the checks inside a write" },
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
    title: "To write roles whose rules it cannot hold",
    danger:
      "With escalate it can put any rule into a ClusterRole. Treat it as cluster-admin, and remove it afterwards. Only --method server-side can limit it to names.",
  },
];

/** A "yes" holds only for the flags that were given, and for what could be seen. */
export function scopeText({ method, wait, prune, uninstall, once, previous, lookUp }: Install): string {
  const isUpgrade = previous !== undefined;
  const unseen = [
    !lookUp && "whether objects such as ConfigMaps and Services exist already",
    method === "helm" && !isUpgrade && "whether the release's name is free",
    method === "helm" &&
      "whether its record fits in a Secret, aggregated APIs, and revisions in archived subcharts' names",
  ].filter(Boolean);
  const left = [
    method === "helm" && !wait && "--wait",
    method === "apply" && !prune && "--prune",
    !isUpgrade && "--upgrade-from",
    !uninstall && "--uninstall",
  ].filter(Boolean);
  const played = isUpgrade ? "the upgrade" : `a first install${once ? "" : " and a repeat of it"}`;
  const rest = left.length > 0 ? ` Not counted without their flags: ${left.join(", ")}.` : "";
  return `Played ${played}${uninstall ? ", then an uninstall" : ""}.${rest}${unseen.length > 0 ? ` Not checked: ${unseen.join("; ")}.` : ""}`;
}

export function refusalText({ object, message }: Refusal): string {
  return object ? `${object.file}:${object.line}: ${objectText(object).trim()}: ${message}` : message;
}

function obstacleSections({ refusals, unproven }: Preflight): { title: string; texts: string[] }[] {
  const refused = [true, false].flatMap((stops) => {
    const texts = refusals.filter(({ stopsInstall }) => stopsInstall === stops).map(refusalText);
    const title = stops ? "Refused, whatever its roles" : "Refused too, although the installer may succeed";
    return texts.length > 0 ? { title, texts } : [];
  });
  return unproven.length > 0 ? [...refused, { title: "Not proven by the sources", texts: unproven }] : refused;
}

function groupIntoSections({ missing }: Preflight): { title: string; gaps: Gap[]; cautions: string[] }[] {
  return SECTIONS.flatMap(({ reason, title, danger }) => {
    const gaps = missing.filter((gap) => gap.reason === reason);
    const cautions = new Set([...gaps.map(({ caution }) => caution), danger].flatMap((text) => text ?? []));
    return gaps.length > 0 ? { title, gaps, cautions: [...cautions] } : [];
  });
}

export function verdictLine(verdict: string, answer: Preflight): Line {
  if (isUndecided(answer)) return { text: `Cannot tell whether ${verdict}`, style: "caution" };
  return [answer.allowed ? { text: "yes", style: "good" } : { text: "no", style: "bad" }, `: ${verdict}`];
}

export function* textLines(verdict: string, result: Preflight): Iterable<Line> {
  yield verdictLine(verdict, result);
  for (const { title, texts } of obstacleSections(result))
    yield* ["", { text: title, style: "strong" } as const, ...texts.map((text) => `  ${text}`)];
  for (const { title, gaps, cautions } of groupIntoSections(result)) {
    yield* ["", { text: title, style: "strong" }];
    yield* permissionLines(mergePermissions(gaps.flatMap(({ permissions }) => permissions)));
    yield* cautions.map((text): Line => ({ text: `  ! ${text}`, style: "caution" }));
  }
  if (result.missing.length > 0)
    yield* ["", "-o yaml gives roles with all of this, and -o json the object that needs each part."];
}

export function yamlComments(verdict: string, result: Preflight): string[] {
  const refused = obstacleSections(result).flatMap(({ title, texts }) => [
    "",
    `${title}:`,
    ...texts.map((text) => `  ${text}`),
  ]);
  if (isUndecided(result)) return [`Cannot tell whether ${verdict}, but no role is lacking.`, ...refused];
  if (result.missing.length === 0)
    return [`${verdict}, ${result.allowed ? "so no role is needed" : "and no role would help"}.`, ...refused];
  const explained = groupIntoSections(result).filter(({ cautions }) => cautions.length > 0);
  return [
    `Without these roles, ${verdict}.`,
    ...refused,
    ...explained.flatMap(({ title, cautions }) => ["", `${title}:`, ...cautions.map((text) => `  ${text}`)]),
  ];
}

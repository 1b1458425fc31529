// Judges preflight's answer for one install by what upstream does with it.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { namespace } from "../lib/objects.mjs";
import { productCommand } from "../lib/servers.mjs";
import { tool } from "../lib/tools.mjs";
import { HOME } from "./generator.mjs";
import { INSTALLER, RELEASE, run, toYaml, writeSource } from "./trial.mjs";

/** Resolves to the `roles`, and to the `obstacles` that no role overcomes. */
async function askPreflight(folder, install) {
  const { method, flags, existing, objects, from } = install;
  writeFileSync(join(folder, "cluster.yaml"), toYaml([namespace("default"), ...existing]));
  const command = [
    ...[...productCommand(), "preflight", "--as", INSTALLER, "--method", method, "--default-namespace", HOME],
    ...["-f", join(folder, "cluster.yaml")],
    ...["--install", writeSource(join(folder, "new"), install, objects)],
    ...(from ? ["--upgrade-from", writeSource(join(folder, "old"), install, from)] : []),
    ...(method === "helm" ? ["--release", RELEASE] : []),
    ...[...flags, "-o", "json"],
  ];
  const PATH = [dirname(tool("helm")), process.env.PATH].join(delimiter);
  const { code, stdout, stderr } = await run(command, { HOME: folder, PATH });
  if (code !== 0 && code !== 1) return { roles: [], obstacles: [stderr.trim()] };
  const { roles, refusals } = JSON.parse(stdout);
  return { roles, obstacles: refusals.filter(({ stopsInstall }) => stopsInstall).map(({ message }) => message) };
}

/** One rule for each verb on each resource. */
const splitRule = ({ verbs, apiGroups, resources, ...rest }) =>
  verbs.flatMap((verb) =>
    resources
      ? apiGroups.flatMap((group) =>
          resources.map((resource) => ({ ...rest, verbs: [verb], apiGroups: [group], resources: [resource] })),
        )
      : { ...rest, verbs: [verb] },
  );

const nameOf = ({ verbs, resources, nonResourceURLs }) => `${verbs} ${resources ?? nonResourceURLs}`;

/** The roles without one verb on one resource in one scope, for each there is. */
export function* withoutEachVerb(roles) {
  for (const role of roles.filter(({ rules }) => rules)) {
    const rules = role.rules.flatMap(splitRule);
    for (const verb of new Set(rules.map(nameOf))) {
      const lessened = { ...role, rules: rules.filter((rule) => nameOf(rule) !== verb) };
      yield { verb, roles: roles.map((each) => (each === role ? lessened : each)) };
    }
  }
}

const succeeded = (trial, reference) => !trial.error && isDeepStrictEqual(trial.states, reference.states);

const wrong = (...lines) => ({ verdict: "wrong", detail: lines.join("\n") });

function judgeTrial(trial, reference, roles) {
  if (succeeded(trial, reference)) return { verdict: "installs", roles, reference: trial };
  return wrong("the roles do not suffice", trial.error ?? "it leaves another state", ...new Set(trial.refusals));
}

/**
 * `attempt(install, roles)` runs a trial, and an administrator's is the reference. The `verdict` is "installs" or "impossible" where preflight is right,
 * "skipped" if the earlier version cannot be installed, and otherwise "wrong", with a `detail`.
 */
export async function judgeRoles(attempt, install) {
  const reference = await attempt(install);
  if (reference.unprepared) return { verdict: "skipped" };
  const folder = mkdtempSync(join(tmpdir(), "preflight-"));
  const { roles, obstacles } = await askPreflight(folder, install).finally(() => rmSync(folder, { recursive: true }));
  if (reference.error)
    return obstacles.length > 0
      ? { verdict: "impossible", detail: obstacles[0] }
      : wrong("preflight sees no obstacle, but an administrator fails", reference.error);
  if (obstacles.length > 0) return wrong("an administrator succeeds, but preflight sees obstacles", ...obstacles);
  return judgeTrial(await attempt(install, roles), reference, roles);
}

/** Tries the same roles with another Helm. Its verdict is "skipped" if that one fails even for an administrator. */
export async function judgeWithHelm(attempt, install, program, roles) {
  const reference = await attempt({ ...install, program });
  if (reference.unprepared || reference.error) return { verdict: "skipped", detail: reference.error };
  return judgeTrial(await attempt({ ...install, program }, roles), reference, roles);
}

/**
 * A verb is "needed" only if the install fails without it and the server refused something new. It is "tolerated" if
 * the installer got over that refusal, and "unused" if there was none.
 */
export async function judgeVerb(attempt, install, lessenedRoles, reference) {
  const trial = await attempt(install, lessenedRoles);
  const isRefused = trial.refusals?.some((message) => !reference.refusals.includes(message));
  if (succeeded(trial, reference)) return isRefused ? "tolerated" : "unused";
  return isRefused ? "needed" : "unclear";
}

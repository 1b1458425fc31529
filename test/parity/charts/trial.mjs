// Runs one install with the real helm or kubectl, as one identity.
import { execFile } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { dump } from "js-yaml";
import { accessReview, SAR } from "../lib/objects.mjs";
import { tool } from "../lib/tools.mjs";
import { atVersion, HOME, TAG } from "./generator.mjs";

export const INSTALLER = `${TAG}-installer`;
export const RELEASE = "demo";
const TIMEOUT = "--timeout=20s";

/** Resolves to { code, stdout, stderr }. */
export function run([command, ...args], env) {
  return new Promise((resolve) => {
    const options = { env: { PATH: process.env.PATH, ...env }, timeout: 300_000, maxBuffer: 1 << 26 };
    execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

export const toYaml = (objects) => objects.map((each) => dump(JSON.parse(JSON.stringify(each)))).join("---\n");

/** Writes objects in the form that the install's method takes, and returns the path. */
export function writeSource(folder, { method, crds }, objects) {
  const chart = {
    "Chart.yaml": "apiVersion: v2\nname: demo\nversion: 1.0.0\n",
    "templates/all.yaml": toYaml(objects).replaceAll("{{", '{{ "{{" }}'),
    ...(crds.length > 0 && { "crds/all.yaml": toYaml(crds) }),
  };
  for (const [name, text] of Object.entries(method === "helm" ? chart : { "all.yaml": toYaml(objects) })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

/** The arguments of each action that preflight's flags stand for. */
function commandsOf({ method, flags, program = tool("helm") }, home, tag) {
  const given = (...names) => flags.filter((flag) => names.includes(flag));
  if (method === "helm") {
    const helm = (action, ...rest) => [program, action, RELEASE, "-n", home, TIMEOUT, ...given("--wait"), ...rest];
    return {
      install: (path) => helm("install", path, ...given("--wait-for-jobs", "--create-namespace")),
      upgrade: (path) => helm("upgrade", path, ...given("--wait-for-jobs")),
      uninstall: () => helm("uninstall"),
    };
  }
  const prune = given("--prune").flatMap((flag) => [flag, "-l", `trial=${tag}`]);
  const kubectl = (verb, path, ...rest) => [tool("kubectl"), verb, "-f", path, ...rest];
  const apply = (path) => kubectl("apply", path, `--server-side=${method === "server-side"}`, ...prune);
  return { install: apply, upgrade: apply, uninstall: (path) => kubectl("delete", path, TIMEOUT) };
}

function stepsOf({ flags, objects, from }) {
  return [
    [from ? "upgrade" : "install", objects],
    ...(from || flags.includes("--once") ? [] : [["upgrade", atVersion(objects, "3")]]),
    ...(flags.includes("--uninstall") ? [["uninstall", objects]] : []),
  ];
}

/** Both tools pass over some refusals with exit code 0, so what they left behind is compared too. */
async function describeState(cluster, objects, home) {
  const versions = objects.map(async (each) => {
    const { code, body } = await cluster.admin.get(cluster.path(each));
    const isThere = code === 200 && !body.metadata.deletionTimestamp;
    return `${each.kind} ${each.metadata.name}: ${isThere ? body.metadata.labels?.version : "absent"}`;
  });
  const { body } = await cluster.admin.get(`/api/v1/namespaces/${home}/secrets?labelSelector=owner=helm`);
  const records = body.items.map(({ metadata }) => `${metadata.name}: ${metadata.labels.status}`);
  return [...(await Promise.all(versions)), ...records].join("\n");
}

/** Waits until the authorizer's cache has each role and its binding. */
async function grant(cluster, user, roles) {
  for (const each of roles) await cluster.must(cluster.admin.post(cluster.collection(each), each));
  for (const { metadata, rules } of roles) {
    const rule = rules?.find(({ resources }) => resources);
    if (!rule) continue;
    const [resource, subresource] = rule.resources[0].split("/");
    const resourceAttributes = {
      ...{ namespace: metadata.namespace, verb: rule.verbs[0], group: rule.apiGroups[0] },
      ...{ resource, subresource, name: rule.resourceNames?.[0] },
    };
    const review = accessReview({ user, resourceAttributes });
    await cluster.until(async () => (await cluster.admin.post(SAR, review)).body.status.allowed);
  }
}

let trials = 0;

/**
 * Without `roles` the installer is an administrator. Resolves to the `states` after each step that succeeded, the
 * `error` of the one that did not, and the server's `refusals`. It is `unprepared` if the earlier version did not install.
 */
export async function runTrial(cluster, untagged, untaggedRoles) {
  const tag = `trial${++trials}x`;
  const tagged = (value) => JSON.parse(JSON.stringify(value).replaceAll(TAG, tag));
  const [install, roles, home, user] = tagged([untagged, untaggedRoles, HOME, INSTALLER]);
  const folder = cluster.space.path(tag);
  const commands = commandsOf(install, home, tag);
  const perform = (action, objects, KUBECONFIG) =>
    run(commands[action](writeSource(join(folder, "source"), install, objects)), { HOME: folder, KUBECONFIG });
  const all = [...install.objects, ...(install.from ?? []), ...install.crds];
  const admin = cluster.kubeconfigFor("admin", ["system:masters"], home);
  const result = { states: [] };
  try {
    await cluster.create(install.existing);
    if (install.from && (await perform("install", install.from, admin)).code !== 0) return { unprepared: true };
    await grant(cluster, user, roles ?? []);
    const installer = roles ? cluster.kubeconfigFor(user, [], home) : admin;
    for (const [action, objects] of stepsOf(install)) {
      const { code, stderr } = await perform(action, objects, installer);
      if (code !== 0) {
        result.error = `${action}: ${stderr.trim()}`;
        break;
      }
      result.states.push(await describeState(cluster, all, home));
    }
    return JSON.parse(JSON.stringify({ ...result, refusals: cluster.refusalsOf(user) }).replaceAll(tag, TAG));
  } finally {
    // Namespaces stay, since deleting one costs more than the trial.
    const clusterWide = [...all, ...(roles ?? [])].filter(
      (each) => !each.metadata.namespace && each.kind !== "Namespace",
    );
    await Promise.all(clusterWide.map((each) => cluster.admin.delete(cluster.path(each))));
    rmSync(folder, { recursive: true, force: true });
  }
}

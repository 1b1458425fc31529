// Finds the outside programs that tests use. Only `installTools` downloads anything.
import { execFileSync, spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { devNull, homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";

export const CURRENT = "1.34.3";
/** The releases from which the questions' rules for older versions are recorded, newest first. */
export const OLDER = ["1.33.4", "1.32.3", "1.31.4", "1.30.3", "1.29.4"];
export const minorOf = (version) => Number(version.split(".")[1]);
export const TOOLS_FOLDER = resolve(process.env.PARITY_TOOLS || join(homedir(), ".cache", "kubevouch-parity"));

const exactly = (found, wanted) => found.join(".") === wanted;
const sameMinor = ([major, minor], wanted) => wanted.startsWith(`${major}.${minor}.`);
const atLeast = (first, second) => (found) => found[0] > first || (found[0] === first && found[1] >= second);

/** How a program on PATH tells its version, and which versions give the recorded answers. */
const PROGRAMS = new Map([
  ["kube-apiserver", { ask: ["--version"], fits: exactly }],
  ["kube-controller-manager", { ask: ["--version"], fits: exactly }],
  ["kube-scheduler", { ask: ["--version"], fits: exactly }],
  ["kubectl", { ask: ["version", "--client"], fits: sameMinor }],
  ["helm", { ask: ["version", "--short"], fits: atLeast(4, 0) }],
  ["tofu", { ask: ["version"], fits: atLeast(1, 6) }],
  ["etcd", { ask: ["--version"], fits: atLeast(3, 4) }],
  ["etcdctl", { ask: ["version"], fits: atLeast(3, 4) }],
  // `req -CA` came with OpenSSL 3. LibreSSL has version numbers as high, and lacks it.
  ["openssl", { ask: ["version"], fits: atLeast(3, 0), says: /^OpenSSL/ }],
  ["bash", { ask: ["--version"], fits: atLeast(4, 0) }],
  ["zsh", { ask: ["--version"], fits: atLeast(5, 1) }],
  ["curl", { ask: ["--version"], fits: atLeast(7, 0) }],
  ["dot", { ask: ["-V"], fits: atLeast(2, 40), stream: "stderr" }],
  ["actionlint", { ask: ["-version"], fits: atLeast(1, 7) }],
  ["prlimit", { ask: ["--version"], fits: atLeast(2, 21) }],
  ["chromium", { ask: ["--version"], fits: atLeast(123, 0), aliases: ["chromium-browser", "google-chrome"] }],
  ["firefox", { ask: ["--version"], fits: atLeast(140, 0), aliases: ["firefox-esr"] }],
]);

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function isFit(path, { ask, fits, says = /./, stream = "stdout" }, version) {
  // Some kubectl wrappers ask the current cluster for its version, so they get no cluster to ask.
  const env = { ...process.env, KUBECONFIG: devNull };
  const said = spawnSync(path, ask, { env, encoding: "utf8", timeout: 20_000 })[stream] ?? "";
  const found = /(\d+)\.(\d+)(?:\.(\d+))?/.exec(said)?.slice(1).map(Number);
  return found !== undefined && says.test(said) && fits(found, version);
}

function search(name, version) {
  const program = PROGRAMS.get(name);
  if (!program) throw new Error(`"${name}" is none of the known programs: ${[...PROGRAMS.keys()].join(", ")}`);
  if (name === "etcd" && process.env.KUBEVOUCH_ETCD) return resolve(process.env.KUBEVOUCH_ETCD);
  const installed = join(TOOLS_FOLDER, version, "bin", name);
  if (isProgram(installed)) return installed;
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return [name, ...(program.aliases ?? [])]
    .flatMap((file) => folders.map((folder) => resolve(folder, file)))
    .find((path) => isProgram(path) && isFit(path, program, version));
}

const found = new Map();

/** A program's path in the tools folder, else on PATH if its version is fit, else undefined. */
export function findTool(name, version = CURRENT) {
  const key = `${name}@${version}`;
  if (!found.has(key)) found.set(key, search(name, version));
  return found.get(key);
}

/** The path of a program that has to be there. */
export function tool(name, version = CURRENT) {
  const path = findTool(name, version);
  if (path) return path;
  throw new Error(
    `found no fit ${name} in ${join(TOOLS_FOLDER, version, "bin")} or on PATH; CONTRIBUTING.md says how to get it`,
  );
}

/** Installs one Kubernetes version from conda-forge, unless it is found. The current one brings the clients and etcd. */
export function installTools(version = CURRENT) {
  const names = ["kube-apiserver", "kube-controller-manager"];
  const packages = [`kubernetes-server=${version}`];
  if (version === CURRENT) {
    names.push("kube-scheduler", "kubectl", "etcd", "helm");
    packages.push(`kubernetes-client=${version}`, "etcd=3.4", "kubernetes-helm=4");
  }
  if (names.every((name) => findTool(name, version))) return;
  const prefix = join(TOOLS_FOLDER, version);
  console.error(`installing ${packages.join(" ")} from conda-forge into ${prefix}`);
  try {
    execFileSync("micromamba", ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", ...packages], {
      stdio: ["ignore", 2, 2],
    });
  } catch (cause) {
    throw new Error(cause.code === "ENOENT" ? "that takes micromamba, which is not on PATH" : "micromamba failed", {
      cause,
    });
  }
  found.clear();
}

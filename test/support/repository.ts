// Small repositories for the tests of rendering, and the real tools on the PATH.
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join, relative } from "node:path";
import { afterEach, beforeEach, onTestFinished, vi } from "vitest";
import { readRoots } from "../../src/sources/repository/roots.ts";
import { folderWith } from "./folder.ts";

export const binding = (name, role = "view", extra = "") => `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ${name}${extra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "${role}"}
subjects: [{kind: User, name: ann}]
`;

export const chartFile = (name, extra = "") => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${extra}`;

/** A git work tree with these files. It lies in a folder of its own, so a path may start with `../`. */
export function repositoryWith(files) {
  const entries = Object.entries(files).map(([path, text]) => [join("repo", path), text]);
  const top = join(folderWith(Object.fromEntries(entries)), "repo");
  mkdirSync(join(top, ".git"), { recursive: true });
  return top;
}

export function useTools(...programs) {
  beforeEach(() => void vi.stubEnv("PATH", [...programs.map(dirname), process.env.PATH].join(delimiter)));
  afterEach(() => void vi.unstubAllEnvs());
}

export const grantsOf = ({ manifests }) =>
  manifests
    .filter(({ object }) => object.roleRef)
    .map(({ object }) => `${object.metadata.name}=${object.roleRef.name}`);

export const placesOf = (top, entries) => entries.map(({ file, line }) => `${relative(top, file)}:${line}`);

/** The sorted grants of each root by its name, which is "" where there is only one. */
export async function grantsByRoot(paths, options = {}) {
  const roots = await readRoots([paths].flat(), options);
  return Object.fromEntries(roots.map((root) => [root.name ?? "", grantsOf(root).sort()]));
}

/** Serves the bodies on loopback, and notes each request. */
export async function mockSite(bodies = {}) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    response.writeHead(url in bodies ? 200 : 404).end(bodies[url]);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, bodies };
}

// Rewrites src/model/generated from each version's upstream kube-apiserver, which it starts on loopback.
import { readFileSync } from "node:fs";
import { apiVersionOf } from "../../src/model/objects.ts";
import { startReference } from "../../test/parity/lib/servers.mjs";
import { CURRENT, installTools, minorOf, OLDER, tool } from "../../test/parity/lib/tools.mjs";
import { Workspace } from "../../test/parity/lib/workspace.mjs";
import { protobufMessages } from "./descriptors.ts";
import { deriveResources, type Get, pathOf } from "./discovery.ts";
import { goStructs } from "./go-types.ts";
import { bodyKinds, kindsTable } from "./kinds.ts";
import { olderDifferences, type Recording } from "./older-versions.ts";
import { openApiDefinitions } from "./openapi.ts";
import { writeGenerated } from "./output.ts";
import { derivePolicy } from "./policy.ts";
import { deriveStructs } from "./structs.ts";

async function derive({ resources, policy }: Recording, get: Get, program: Buffer): Promise<void> {
  const definitions = await openApiDefinitions(get, [...new Set(resources.map(apiVersionOf))].map(pathOf));
  const kinds = bodyKinds(resources, definitions);
  const sources = { definitions, types: goStructs(program), messages: protobufMessages(program) };
  const roots = kinds.map(([, goName]) => goName);
  writeGenerated("structs", deriveStructs(roots, sources));
  writeGenerated("kinds", kindsTable(kinds));
  writeGenerated("resources", resources);
  writeGenerated("default-policy", policy);
}

async function withServer<T>(version: string, use: (get: Get) => Promise<T>): Promise<T> {
  installTools(version);
  const space = new Workspace();
  process.on("exit", () => space.remove());
  // Without the controller manager, which would fill in the aggregated roles.
  const server = await startReference(space, { version, controllers: false });
  return use(async (path) => {
    const { code, body } = await server.admin.get(path);
    if (code !== 200) throw new Error(`kube-apiserver ${version} answered ${code} to GET ${path}`);
    return body;
  }).finally(server.stop);
}

async function record(release: string, get: Get): Promise<Recording> {
  return { version: `1.${minorOf(release)}`, policy: await derivePolicy(get), resources: await deriveResources(get) };
}

const recordings = [
  await withServer(CURRENT, async (get) => {
    const recording = await record(CURRENT, get);
    await derive(recording, get, readFileSync(tool("kube-apiserver")));
    return recording;
  }),
];
for (const release of OLDER) recordings.push(await withServer(release, (get) => record(release, get)));
const older = olderDifferences(recordings);
writeGenerated("older-policy", older.policy);
writeGenerated("older-resources", older.resources);

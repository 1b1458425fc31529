// Rewrites src/model/generated from the upstream kube-apiserver, which it starts on loopback.
import { readFileSync } from "node:fs";
import { apiVersionOf } from "../../src/model/objects.ts";
import { startReference } from "../../test/parity/lib/servers.mjs";
import { tool } from "../../test/parity/lib/tools.mjs";
import { Workspace } from "../../test/parity/lib/workspace.mjs";
import { protobufMessages } from "./descriptors.ts";
import { deriveResources, type Get, pathOf } from "./discovery.ts";
import { goStructs } from "./go-types.ts";
import { bodyKinds, kindsTable } from "./kinds.ts";
import { openApiDefinitions } from "./openapi.ts";
import { writeGenerated } from "./output.ts";
import { derivePolicy } from "./policy.ts";
import { deriveStructs } from "./structs.ts";

async function derive(get: Get, program: Buffer): Promise<void> {
  const resources = await deriveResources(get);
  const definitions = await openApiDefinitions(get, [...new Set(resources.map(apiVersionOf))].map(pathOf));
  const kinds = bodyKinds(resources, definitions);
  const sources = { definitions, types: goStructs(program), messages: protobufMessages(program) };
  const roots = kinds.map(([, goName]) => goName);
  writeGenerated("structs", deriveStructs(roots, sources));
  writeGenerated("kinds", kindsTable(kinds));
  writeGenerated("resources", resources);
  writeGenerated("default-policy", await derivePolicy(get));
}

const space = new Workspace();
process.on("exit", () => space.remove());
// Without the controller manager, which would fill in the aggregated roles.
const server = await startReference(space, { controllers: false });

async function getJson<T>(path: string): Promise<T> {
  const { code, body } = await server.admin.get(path);
  if (code !== 200) throw new Error(`kube-apiserver answered ${code} to GET ${path}`);
  return body;
}

await derive(getJson, readFileSync(tool("kube-apiserver"))).finally(server.stop);

import { expect, test, vi } from "vitest";
import { decodeOnThread } from "../../src/server/api/workers/workers.ts";
import { tooManyRequests } from "../../src/server/transport/limits.ts";
import { parseYaml } from "../../src/wire/yaml.ts";
import { configMap } from "../parity/lib/objects.mjs";
import { auditedEngine } from "./support.ts";

vi.mock("../../src/server/api/workers/workers.ts", { spy: true });
vi.mock("../../src/wire/yaml.ts", { spy: true });

const data = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`key-${index}`, `é ${index}`]));

async function recordedData() {
  const { as, create, last } = await auditedEngine([{ level: "RequestResponse" }]);
  await create(configMap("default", "large", { data }));
  parseYaml.mockClear();
  await as("admin", { accept: "application/yaml" }).get("/api/v1/namespaces/default/configmaps/large");
  return last().responseObject.data;
}

test("a large YAML answer is recorded whole, and is not read on the main thread", async () => {
  expect(await recordedData()).toEqual(data);
  expect(parseYaml).not.toHaveBeenCalled();
});

test("it is also recorded when the other thread has no turn to give", async () => {
  decodeOnThread.mockRejectedValueOnce(tooManyRequests("too many large YAML bodies are waiting"));
  expect(await recordedData()).toEqual(data);
  expect(parseYaml).toHaveBeenCalledOnce();
});

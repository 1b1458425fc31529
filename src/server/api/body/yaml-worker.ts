// The thread that reads large YAML bodies.
import { parentPort } from "node:worker_threads";
import { StatusError } from "../../../model/status.ts";
import { type Decoded, utf8Text } from "../../../wire/decoded.ts";
import { parseYaml } from "../../../wire/yaml.ts";

export type YamlOutcome = Decoded | Pick<StatusError, "code" | "reason" | "message">;

function outcomeOf(bytes: Uint8Array): YamlOutcome {
  try {
    return parseYaml(utf8Text(bytes));
  } catch (thrown) {
    if (!(thrown instanceof StatusError)) throw thrown;
    return { code: thrown.code, reason: thrown.reason, message: thrown.message };
  }
}

parentPort?.on("message", (bytes: Uint8Array) => parentPort?.postMessage(outcomeOf(bytes)));

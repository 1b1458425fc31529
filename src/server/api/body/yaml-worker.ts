// The thread that reads large YAML bodies.
import { parentPort } from "node:worker_threads";
import { hasReason, StatusError } from "../../../model/status.ts";
import { type Decoded, utf8Text } from "../../../wire/decoded.ts";
import { MAX_BODY_TOKENS, parseYaml } from "../../../wire/yaml.ts";
import { parseLongYaml } from "./long-yaml.ts";

export type YamlOutcome = Decoded | Pick<StatusError, "code" | "reason" | "message">;

function outcomeOf(bytes: Uint8Array): YamlOutcome {
  try {
    return read(utf8Text(bytes));
  } catch (thrown) {
    if (!(thrown instanceof StatusError)) throw thrown;
    return { code: thrown.code, reason: thrown.reason, message: thrown.message };
  }
}

function read(text: string): Decoded {
  try {
    return parseYaml(text, MAX_BODY_TOKENS);
  } catch (thrown) {
    if (hasReason(thrown, "RequestEntityTooLarge")) return parseLongYaml(text);
    throw thrown;
  }
}

parentPort?.on("message", (bytes: Uint8Array) => parentPort?.postMessage(outcomeOf(bytes)));

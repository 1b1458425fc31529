// The thread that reads large YAML bodies.
import { parentPort } from "node:worker_threads";
import { StatusError } from "../../model/status.ts";
import { type Decoded, utf8Text } from "../../wire/decoded.ts";
import { parseYaml } from "../../wire/yaml.ts";

export interface YamlJob {
  readonly bytes: Uint8Array;
  readonly mostTokens: number;
}

export type YamlOutcome = Decoded | Pick<StatusError, "code" | "reason" | "message">;

function outcomeOf({ bytes, mostTokens }: YamlJob): YamlOutcome {
  try {
    return parseYaml(utf8Text(bytes), mostTokens);
  } catch (thrown) {
    if (!(thrown instanceof StatusError)) throw thrown;
    return { code: thrown.code, reason: thrown.reason, message: thrown.message };
  }
}

parentPort?.on("message", (job: YamlJob) => parentPort?.postMessage(outcomeOf(job)));

import { isJsonObject } from "../../base/json.ts";
import type { Log } from "../../base/log.ts";
import { messageOf, UsageError } from "../../base/usage-error.ts";
import type { Decoded } from "../../wire/decoded.ts";
import { parseJson } from "../../wire/json.ts";
import { meaningOf, type Policy, writtenPolicyOf } from "./policy-line.ts";
import { surprisesIn } from "./surprises.ts";

export interface NumberedPolicy extends Policy {
  readonly line: number;
}

const ONE_A_LINE = "write one whole JSON object on each line";

/** A line that cannot be read is a UsageError, and one that may be misread draws a warning. Both name the place. */
export function parsePolicyFile(file: string, text: string, log: Log): NumberedPolicy[] {
  const policies = text.split("\n").flatMap((written, index) => {
    const [content, line] = [written.trim(), index + 1];
    if (content === "" || content.startsWith("#")) return [];
    const warn = (problem: string): void => log.warn("an ABAC line may not mean what it says", { file, line, problem });
    try {
      return [{ ...parseLine(content, warn), line }];
    } catch (thrown) {
      throw new UsageError(`${file}:${line}: ${messageOf(thrown)}`);
    }
  });
  if (policies.length === 0) log.warn("the ABAC file has no policy, so it allows nothing", { file });
  return policies;
}

function parseLine(content: string, warn: (problem: string) => void): Policy {
  const { value, duplicateFields } = decoded(content);
  if (!isJsonObject(value)) throw new Error(`not a JSON object: ${ONE_A_LINE}`);
  const written = writtenPolicyOf(value);
  for (const field of duplicateFields) warn(`the field ${JSON.stringify(field)} is repeated, and the last one counts`);
  for (const surprise of surprisesIn(written)) warn(surprise);
  return meaningOf(written);
}

function decoded(content: string): Decoded {
  try {
    return parseJson(content);
  } catch (thrown) {
    const semicolons = content.replace(/"(?:[^"\\]|\\.)*"/g, "").includes(";");
    throw new Error(`${semicolons ? "it is separated by semicolons" : messageOf(thrown)}: ${ONE_A_LINE}`);
  }
}

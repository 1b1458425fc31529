import { randomUUID } from "node:crypto";
import { configMap } from "../../parity/lib/objects.mjs";
import { CORE, NAMESPACE } from "../clients/session.ts";
import type { Answer, Replica } from "../replica.ts";
import { until } from "../until.ts";

/** Writes until the last free pages are used up, and gives the first answer that is not a success. */
export async function refusalOfWrite(replica: Replica): Promise<Answer> {
  const data = { ballast: "x".repeat(100_000) };
  let answer: Answer | undefined;
  await until("a write is refused", async () => {
    answer = await replica.send("POST", `${CORE}/configmaps`, configMap(NAMESPACE, randomUUID(), { data }));
    return answer.code !== 201;
  });
  return answer;
}

// SubjectAccessReviews as JSON lines, answered by the server's own handler.
import type { Authorizer } from "../authz/authorizer.ts";
import type { JsonObject } from "../base/json.ts";
import { decodeTextStream, InvalidTextError } from "../base/text.ts";
import { builtInType } from "../model/kinds.ts";
import { StatusError } from "../model/status.ts";
import type { AccessReview, AccessReviewStatus } from "../model/types/authorization.ts";
import { builtInKind } from "../registry/catalog.ts";
import { subjectReviewStatus } from "../registry/reviews/access-review.ts";
import { decodeObject } from "../registry/write/decode.ts";
import { ParseError } from "../wire/decoded.ts";
import { parseJson } from "../wire/json.ts";
import { offlineContext } from "./inventory/as-stored.ts";
import { problemAt } from "./manifests/document.ts";
import { STANDARD_INPUT } from "./manifests/files.ts";

export type AnsweredReview = JsonObject & { readonly status: AccessReviewStatus };

const REVIEWS = builtInKind(builtInType("subjectaccessreviews.authorization.k8s.io"), {});
/** What the server takes as one request. */
const MAX_LINE_MEBIBYTES = 3;

/** Answers each line as it arrives, and passes over empty ones. The first bad line is a UsageError. */
export async function* answerReviews(
  input: AsyncIterable<Buffer>,
  authorizer: Authorizer,
  warn: (text: string) => void,
): AsyncIterable<AnsweredReview> {
  for await (const [line, text] of readLines(input)) {
    if (text.trim() === "") continue;
    const ctx = offlineContext(REVIEWS, "", (warning) => warn(`${STANDARD_INPUT}:${line}: ${warning}`));
    try {
      const body = parseJson(text);
      const review = decodeObject(ctx, { ...body, fieldValidation: "Warn" }) as AccessReview;
      yield { ...(body.value as JsonObject), status: await subjectReviewStatus(ctx, authorizer, review) };
    } catch (thrown) {
      if (!(thrown instanceof StatusError)) throw thrown;
      const advice = thrown instanceof ParseError ? "; give one whole review on each line, as `jq -c` does" : "";
      throw problemAt(STANDARD_INPUT, line, thrown.message + advice);
    }
  }
}

async function* readLines(input: AsyncIterable<Buffer>): AsyncIterable<[line: number, text: string]> {
  let [line, rest] = [1, ""];
  try {
    for await (const chunk of decodeTextStream(input)) {
      const texts = (rest + chunk).split("\n");
      rest = texts.pop() ?? "";
      for (const text of texts) yield [line++, text];
      if (rest.length > MAX_LINE_MEBIBYTES * 2 ** 20)
        throw problemAt(STANDARD_INPUT, line, `a line may have at most ${MAX_LINE_MEBIBYTES} MiB`);
    }
  } catch (thrown) {
    if (!(thrown instanceof InvalidTextError)) throw thrown;
    throw problemAt(STANDARD_INPUT, line, "this or a later line is not text in UTF-8 or UTF-16");
  }
  yield [line, rest];
}

// `kubevouch review`: answers a stream of SubjectAccessReviews without a server.
import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { UsageError } from "../../../base/usage-error.ts";
import type { AnsweredReview } from "../../../sources/reviews.ts";
import { addSourceOptions, loadOneCluster, type SourceFlags } from "../../questions/source-flags.ts";
import { printNote } from "../../shared/report.ts";
import { printable } from "../../shared/terminal.ts";

interface ReviewFlags extends SourceFlags {
  readonly output: "json" | "text";
}

const HELP = `
Each line comes back with its status, as soon as it is read. The exit code is 0 if every line was answered, whatever
the answers are, and 2 at the first line that the server would refuse. Blind spots and the version go to standard error.

Example:
  echo '{"spec":{"user":"ana","resourceAttributes":{"verb":"get","resource":"pods"}}}' | kubevouch review -f roles/`;

export function registerReview(program: Command): void {
  addSourceOptions(program.command("review"))
    .description("answer SubjectAccessReviews, given as JSON lines on standard input")
    .addOption(new Option("-o, --output <format>", "the form of each answer").choices(["json", "text"]).default("json"))
    .addHelpText("after", HELP)
    .action(review);
}

async function review(flags: ReviewFlags): Promise<void> {
  if (flags.filename?.includes("-"))
    throw new UsageError("standard input holds the reviews, so save the manifests to a file and give that to -f");
  const { AccessModel } = await import("../../../analysis/shared/access-model.ts");
  const model = new AccessModel(await loadOneCluster(flags));
  const { answerReviews } = await import("../../../sources/reviews.ts");
  if (process.stdin.isTTY) printNote("Type one SubjectAccessReview on each line, and Ctrl-D to end.");
  const authorizer = { authorize: model.decide.bind(model) };
  const answers = answerReviews(process.stdin, authorizer, (text) => printNote(`warning: ${text}`));
  await pipeline(formatAnswers(answers, flags.output), process.stdout, { end: false }).catch(
    (thrown: NodeJS.ErrnoException) => {
      if (thrown.code !== "EPIPE") throw thrown;
    },
  );
}

async function* formatAnswers(
  answers: AsyncIterable<AnsweredReview>,
  output: ReviewFlags["output"],
): AsyncIterable<string> {
  for await (const answer of answers) {
    const { allowed, reason } = answer.status;
    const text = output === "json" ? JSON.stringify(answer) : `${allowed ? "yes" : "no"}${reason ? `: ${reason}` : ""}`;
    yield `${printable(text)}\n`;
  }
}

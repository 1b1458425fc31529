// `kubevouch explore`: serves the explorer page on loopback, or writes it to a file.
import type { Command } from "commander";
import { UsageError } from "../../../base/usage-error.ts";
import { addSourceOptions } from "../../questions/source-flags.ts";
import { commaList, parsePeriod, parsePort, parseText } from "../../shared/flag-values.ts";
import { printNote } from "../../shared/report.ts";
import { printText } from "../../shared/terminal.ts";
import type { PageFlags } from "./page.ts";

interface ExploreFlags extends PageFlags {
  readonly out?: string;
  readonly port?: number;
  readonly open: boolean;
}

const HELP = `
The page is served on 127.0.0.1 until Ctrl-C, and its URL admits one browser. It holds names, roles and bindings,
and never a Secret's data.

Examples:
  kubevouch explore -f install.yaml --default-namespace argocd
  kubevouch explore --context production --rules access-rules.yaml --out report.html`;

export function registerExplore(program: Command): void {
  const command = program
    .command("explore")
    .description("browse who can do what in a page, or write that page to a file")
    .option(
      "--out <file>",
      "write one offline HTML file with mode 0600, or - for standard output, and serve nothing",
      parseText,
    )
    .option("--port <port>", "the port on 127.0.0.1 (default: a free one)", parsePort)
    .option("--no-open", "do not open a browser; none is opened without a terminal either")
    .option(
      "--rules <file>",
      "an AccessRules file, or - for standard input (default: check's built-in rules)",
      parseText,
    )
    .option("--suggest-timeout <duration>", "stop trying edits to suggest after this long (default: 10s)", parsePeriod)
    .option(
      "--api-audiences <list>",
      "the audiences that the API server accepts, for pods that name one (default: as for serve)",
      commaList,
    )
    .addHelpText("after", HELP);
  addSourceOptions(command).action(explore);
}

async function explore(flags: ExploreFlags): Promise<void> {
  if (flags.out !== undefined && flags.port !== undefined)
    throw new UsageError("--out serves nothing: leave out --port");
  const page = await (await import("./page.ts")).buildPage(flags);
  await (flags.out === undefined ? serve(page, flags) : write(page, flags.out));
}

async function write(page: string, out: string): Promise<void> {
  if (out === "-") return printText(page);
  await (await import("../../shared/private-file.ts")).writeOwnerOnlyFile(out, page);
  printNote(`Wrote ${out}. It opens in any browser, offline.`);
}

async function serve(page: string, { port = 0, open }: ExploreFlags): Promise<void> {
  const { servePage, openBrowser } = await import("./page-server.ts");
  const { url, close } = await servePage(page, port);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, close);
  printNote("The explorer is at this URL, which admits one browser. Ctrl-C ends it.");
  printText(`${url}\n`);
  if (open && process.stdout.isTTY) openBrowser(url);
}

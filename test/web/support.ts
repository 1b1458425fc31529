// Opens the explorer of the built command in a browser. After a change in web/ alone, `node scripts/bundle-page.mjs` is
// all the build that it needs.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { productCommand } from "../parity/lib/servers.mjs";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { LAUNCHERS } from "./browsers.ts";

/** YAML, or objects, of which the first is on line 1 of `test.yaml`, the second on line 3, and so on. */
export type Manifests = string | readonly object[];

interface OpenOptions extends BrowserContextOptions {
  /** Such as `#/ServiceAccount/shop/web/reach`. */
  readonly hash?: string;
}

let browser: Browser;

function describeIn(program: keyof typeof LAUNCHERS, name: string, body: () => void): void {
  describeWith([program], name, (paths) => {
    beforeAll(async () => {
      browser = await LAUNCHERS[program](paths[program]);
      // A browser finishes its start with the first page, which must not count against the first test's time.
      await (await browser.newPage()).close();
    });
    afterAll(() => browser?.close());
    body();
  });
}

/** A `describe` in which `openPage` and `openUrl` work. */
export function describeInChromium(name: string, body: () => void): void {
  describeIn("chromium", name, body);
}

/** The same in Chromium and then in Firefox, for what rests on layout, focus, history or cookies. */
export function describeInBrowsers(name: string, body: () => void): void {
  describeIn("chromium", `${name}, in Chromium`, body);
  describeIn("firefox", `${name}, in Firefox`, body);
}

/** Opens one report, which is written once for all the tests of the file. */
export function sharedReport(manifests: Manifests): (options?: OpenOptions) => Promise<Page> {
  let path: string;
  let remove = () => {};
  beforeAll(() => {
    path = writeReport(manifests, [], (removal) => {
      remove = removal;
    });
    return () => remove();
  });
  return (options) => openUrl(pathToFileURL(path).href, options);
}

/** The path of what `explore --out` writes. It is removed when the calling test ends. */
export function writeReport(manifests: Manifests, flags: readonly string[] = [], onFinished = onTestFinished): string {
  const text =
    typeof manifests === "string" ? manifests : manifests.map((each) => JSON.stringify(each)).join("\n---\n");
  const cwd = folderWith({ "test.yaml": typeof manifests === "string" ? text : `${text}\n---\n` }, onFinished);
  const [command, ...args] = [...productCommand(), "explore", "-f", "test.yaml", "--out", "report.html", ...flags];
  const { status, stderr } = spawnSync(command, args, { cwd, encoding: "utf8" });
  expect(status, stderr).toBe(0);
  return join(cwd, "report.html");
}

export function openPage(manifests: Manifests, options: OpenOptions = {}): Promise<Page> {
  return openUrl(pathToFileURL(writeReport(manifests)).href, options);
}

/** In a browser profile of its own. The test fails on any console error, dialog, or request but for the page itself. */
export async function openUrl(url: string, { hash = "", ...options }: OpenOptions = {}): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(15_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(url.split("?")[0]) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url + hash);
  return page;
}

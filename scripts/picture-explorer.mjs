// `npm run docs:picture`: takes the README's picture of the explorer, on examples/shop. It needs Chromium.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { tool } from "../test/parity/lib/tools.mjs";

const VIEW = "#/Node/web-1/reach";
const WIDTH = 1280;
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

const folder = mkdtempSync(join(tmpdir(), "kubevouch-picture-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const report = join(folder, "report.html");
execFileSync(process.execPath, ["dist/cli/main.js", "explore", "-f", "examples/shop", "--out", report]);

const browser = await chromium.launch({ executablePath: tool("chromium"), args: QUIET });
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 1100 }, colorScheme: "light" });
  await page.goto(pathToFileURL(report).href + VIEW);
  await page.locator(".reach-pane").getByText("cluster-admin").filter({ visible: true }).first().waitFor();
  // The footer is left out, since it has the time.
  const { y, height } = await page.locator("section.reach").boundingBox();
  const clip = { x: 0, y: 0, width: WIDTH, height: y + height + 16 };
  await page.screenshot({ path: "docs/explorer.png", fullPage: true, clip });
} finally {
  await browser.close();
}

import { spawn } from "node:child_process";
import { printNote } from "../../shared/report.ts";

const OPENERS = new Map([
  ["darwin", ["open"]],
  ["win32", ["rundll32", "url.dll,FileProtocolHandler"]],
]);

/** The browser is detached, so that Ctrl-C does not end it too. */
export function openBrowser(url: string): void {
  const { DISPLAY, WAYLAND_DISPLAY, BROWSER } = process.env;
  const opener = OPENERS.get(process.platform);
  // Without a desktop, xdg-open falls back to a text browser, which would spend the token unseen.
  if (!opener && !DISPLAY && !WAYLAND_DISPLAY && !BROWSER) return;
  const [command = "xdg-open", ...args] = opener ?? [];
  spawn(command, [...args, url], { detached: true, stdio: "ignore" })
    .on("error", () => printNote(`No browser was opened, since ${command} could not be run. Open the URL yourself.`))
    .unref();
}

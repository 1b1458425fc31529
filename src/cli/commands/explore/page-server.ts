// Serves the explorer page on loopback to the one browser that presents the URL's token, and opens that browser.
import { spawn } from "node:child_process";
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, UsageError } from "../../../base/usage-error.ts";
import { printNote } from "../../shared/report.ts";

interface Reply {
  readonly status: number;
  readonly body: Buffer | string;
  readonly headers?: OutgoingHttpHeaders;
}

const HEADERS = {
  "Content-Type": "text/html; charset=utf-8",
  "Cache-Control": "no-store",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
  // The page carries the rest of its policy, which has to hold in a file too.
  "Content-Security-Policy": "frame-ancestors 'none'",
  "Cross-Origin-Resource-Policy": "same-origin",
};
/**
 * Stops DNS rebinding, where the Host header holds the attacker's name. Any port passes, since a tunnel may change it.
 */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;
const OTHER_BROWSER_HINT =
  "For another browser, run <code>kubevouch explore</code> again, or write a file with <code>--out report.html</code>.";

export async function servePage(page: string, port: number): Promise<{ url: string; close: () => void }> {
  const handler = new PageHandler(Buffer.from(page));
  const server = createServer((request, response) => {
    const { status, body, headers } = handler.answer(request);
    response.writeHead(status, { ...HEADERS, ...headers, "Content-Length": Buffer.byteLength(body) }).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((thrown) => {
    const why = thrown.code === "EADDRINUSE" ? "it is in use; leave out --port to get a free one" : messageOf(thrown);
    throw new UsageError(`cannot listen on port ${port}: ${why}`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${handler.loginPath}`,
    close: () => server.close().closeAllConnections(),
  };
}

class PageHandler {
  readonly #page: Buffer;
  /** Browsers send a cookie to every port of a host. Its own path keeps it from the other servers on this machine. */
  readonly #path = `/${randomBytes(6).toString("hex")}/`;
  /** It passes through a terminal and a browser's arguments, where others may see it, so it works once. */
  readonly #token = randomBytes(24).toString("base64url");
  readonly #session = randomBytes(24).toString("base64url");
  #isSpent = false;

  constructor(page: Buffer) {
    this.#page = page;
  }

  get loginPath(): string {
    return `${this.#path}?token=${this.#token}`;
  }

  answer({ method, url = "", headers, socket }: IncomingMessage): Reply {
    if (!LOOPBACK_HOST.test(headers.host ?? ""))
      return errorPage(403, "Wrong host", "The explorer answers only as 127.0.0.1 or localhost.");
    if (method !== "GET") return { ...errorPage(405, "Wrong method", "Use GET."), headers: { Allow: "GET" } };
    const cookie = `kubevouch-${socket.localPort}=${this.#session}`;
    const hasCookie = headers.cookie?.split(";").some((each) => equalsSecret(each.trim(), cookie));
    if (hasCookie && url.split("?")[0] === this.#path) return { status: 200, body: this.#page };
    if (!equalsSecret(url, this.loginPath))
      return errorPage(
        403,
        "This URL has no valid token",
        `Open the whole URL that the command printed. ${OTHER_BROWSER_HINT}`,
      );
    if (this.#isSpent)
      return errorPage(
        403,
        "This URL has been used",
        `It admits one browser, where the page still works. If that was not yours, somebody else on this machine has read the page. ${OTHER_BROWSER_HINT}`,
      );
    this.#isSpent = true;
    // No redirect: after a link from another site, a browser would follow it without a strict cookie.
    const setCookie = `${cookie}; Path=${this.#path}; HttpOnly; SameSite=Strict`;
    return { status: 200, body: this.#page, headers: { "Set-Cookie": setCookie } };
  }
}

function equalsSecret(given: string, secret: string): boolean {
  const [a, b] = [Buffer.from(given), Buffer.from(secret)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** The texts are HTML, and hold nothing of the request. */
function errorPage(status: number, title: string, advice: string): Reply {
  const head = `<!doctype html><html lang="en"><meta name="color-scheme" content="light dark"><title>${title}</title>`;
  const style = "font: 15px/1.5 system-ui, sans-serif; max-width: 36em; margin: 15vh auto";
  return { status, body: `${head}<body style="${style}"><h1>${title}</h1><p>${advice}</p></body></html>\n` };
}

const OPEN_COMMANDS = new Map([
  ["darwin", ["open"]],
  ["win32", ["rundll32", "url.dll,FileProtocolHandler"]],
]);

/** The browser is detached, so that Ctrl-C does not end it too. */
export function openBrowser(url: string): void {
  const { DISPLAY, WAYLAND_DISPLAY, BROWSER } = process.env;
  const opener = OPEN_COMMANDS.get(process.platform);
  // Without a desktop, xdg-open falls back to a text browser, which would spend the token unseen.
  if (!opener && !DISPLAY && !WAYLAND_DISPLAY && !BROWSER) return;
  const [command = "xdg-open", ...args] = opener ?? [];
  spawn(command, [...args, url], { detached: true, stdio: "ignore" })
    .on("error", () => printNote(`No browser was opened, since ${command} could not be run. Open the URL yourself.`))
    .unref();
}

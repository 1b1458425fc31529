// Starts the system's browsers so that they look up no name and call no other host.
import { type Browser, chromium, firefox } from "playwright-core";

const CHROMIUM_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** Playwright's own profile has updates and telemetry off already. */
const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.push.connection.enabled": false,
  "browser.region.network.url": "",
};

export const LAUNCHERS = {
  chromium: (executablePath: string): Promise<Browser> => chromium.launch({ executablePath, args: CHROMIUM_FLAGS }),
  // This channel drives an unpatched Firefox, over WebDriver BiDi. Playwright 1.65 and 1.66 send it a command that
  // Firefox 157 does not know yet, which is why package.json stays at 1.64.
  firefox: (executablePath: string): Promise<Browser> =>
    firefox.launch({ channel: "moz-firefox", executablePath, firefoxUserPrefs: FIREFOX_PREFERENCES }),
};

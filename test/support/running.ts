// A whole server in this process, with a socket on loopback and a clock that the test advances.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { DEFAULT_OPTIONS } from "../../src/server/config/options.ts";
import { startServer } from "../../src/server/setup/start.ts";
import { clientOf } from "./engine.ts";
import { folderWith } from "./folder.ts";
import { ManualClock } from "./manual-clock.ts";

/** TLS goes by the real time, so the clock starts early enough for renewed certificates to be valid. */
export const earlyClock = () => new ManualClock(Math.floor(Date.now() / 1000) * 1000 - 400 * DAY);

/** Passing the `dataDir` and `clock` of a stopped one restarts it. `admin` and `as(token)` go past the socket. */
export async function runningServer({ options = {}, dataDir = folderWith(), clock = earlyClock() } = {}) {
  const logged = [];
  const log = Object.fromEntries(
    ["info", "warn", "error"].map((level) => [level, (message, fields) => logged.push({ level, message, ...fields })]),
  );
  const tokenAuthFile = `${folderWith({ tokens: "admin,admin,1,system:masters\nalice,alice,2,dev\n" })}/tokens`;
  const all = { ...DEFAULT_OPTIONS, securePort: 0, dataDir, tokenAuthFile, ...options };
  const engine = {};
  const server = await startServer(all, { clock, log, seed: async (started) => void Object.assign(engine, started) });
  onTestFinished(server.stop);
  const as = (token) => clientOf(engine.app, { authorization: `Bearer ${token}` });
  const admin = as("admin");
  const whoAmI = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  return {
    ...server,
    dataDir,
    clock,
    logged,
    as,
    admin,
    idle: () => engine.controllers.idle(),
    file: (name) => readFileSync(join(dataDir, name), "utf8"),
    issue: async (spec = {}) =>
      (await admin.post("/api/v1/namespaces/default/serviceaccounts/default/token", { spec })).body.status.token,
    accepts: async (token) => (await as(token).post(whoAmI, {})).code === 201,
    keyIds: async () => (await admin.get("/openid/v1/jwks")).body.keys.map(({ kid }) => kid),
    rotate: (spec = {}, query = "") => admin.post(`/apis/kubevouch.io/v1/keyrotations${query}`, { spec }),
    /** Advances the clock, and lets what was then due run. */
    async pass(...steps) {
      for (const milliseconds of steps) {
        clock.advance(milliseconds);
        await new Promise(setImmediate);
      }
    },
  };
}

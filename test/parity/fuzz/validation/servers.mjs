// Asks both servers about a case. Upstream's verdicts are kept on disk, and it starts only for a case that is new.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { builtInTypeOfKind } from "../../../../src/model/kinds.ts";
import { ADMISSION_PLUGINS } from "../../../../src/server/config/options.ts";
import { startProduct, startReference } from "../../lib/servers.mjs";
import { CURRENT, TOOLS_FOLDER } from "../../lib/tools.mjs";
import { Workspace } from "../../lib/workspace.mjs";

const CACHE = join(TOOLS_FOLDER, `validation-verdicts-${CURRENT}.jsonl`);
/** These look for other objects, or add to a pod what an update would then have to repeat. */
const DISABLED_PLUGINS = ["ServiceAccount", "Priority", "RuntimeClass", "DefaultTolerationSeconds"];

export class Servers {
  #known = readCache();
  #ours = start(
    startProduct,
    DISABLED_PLUGINS.filter((name) => ADMISSION_PLUGINS.includes(name)),
    { "data-dir": null, "in-memory": true },
  );
  #theirs;

  async ask(trial) {
    const [ours, theirs] = await Promise.all([send(await this.#ours, trial), this.#askUpstream(trial)]);
    return { ours, theirs };
  }

  async stop() {
    for (const server of [this.#ours, this.#theirs]) await (await server)?.stop();
  }

  async #askUpstream(trial) {
    const { object, patch, subresource } = trial;
    const key = createHash("sha256")
      .update(JSON.stringify([object, patch, subresource]))
      .digest("base64url");
    if (this.#known.has(key)) return this.#known.get(key);
    this.#theirs ??= start(startReference, DISABLED_PLUGINS);
    const verdict = await send(await this.#theirs, trial);
    if (verdict.code < 500) appendFileSync(CACHE, `${JSON.stringify([key, verdict])}\n`);
    return verdict;
  }
}

function readCache() {
  mkdirSync(dirname(CACHE), { recursive: true });
  const lines = existsSync(CACHE) ? readFileSync(CACHE, "utf8").split("\n").slice(0, -1) : [];
  return new Map(lines.map((line) => JSON.parse(line)));
}

function start(launch, disabled, flags) {
  const space = new Workspace();
  process.on("exit", () => space.remove());
  return launch(space, { flags: { "disable-admission-plugins": disabled.join(), ...flags }, controllers: false });
}

/** An update is tried on an object that is stored for it. If that is refused, the verdict is the one of its create. */
async function send({ admin }, { object, patch, subresource = "" }) {
  const { group, version, plural, namespaced } = builtInTypeOfKind(object.apiVersion, object.kind);
  const collection = `${group ? `/apis/${group}` : "/api"}/${version}${namespaced ? "/namespaces/default" : ""}/${plural}`;
  const created = await admin.post(patch ? collection : `${collection}?dryRun=All`, object).catch(asServerError);
  if (!patch || created.code !== 201) return verdictOf("create", created);
  const path = `${collection}/${object.metadata.name}`;
  const patched = await admin
    .patch(`${path}${subresource && `/${subresource}`}?dryRun=All`, patch)
    .catch(asServerError);
  await admin.delete(`${path}?propagationPolicy=Background&gracePeriodSeconds=0`);
  return verdictOf("update", patched);
}

/** A server that panics drops the connection. */
function asServerError(error) {
  if (error.code !== "ECONNRESET") throw error;
  return { code: 500, body: error.message };
}

function verdictOf(step, { code, body }) {
  if (code < 300) return { step, code };
  const causes = body.details?.causes ?? [{ message: body.message ?? String(body) }];
  const brief = ({ field = "", message }) => ({ field, message: message.slice(0, 400) });
  return { step, code, causes: causes.slice(0, 3).map(brief) };
}

// Faults of a single server on its own data directory.
import { deepEqual, equal, match } from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tool } from "../../parity/lib/tools.mjs";
import { saysYes, WAYS } from "../clients/access.ts";
import type { Load } from "../clients/load.ts";
import { NOT_STORED, type Replica } from "../replica.ts";
import type { Strike } from "../run.ts";
import type { Site } from "../site.ts";
import { until } from "../until.ts";
import { refusalOfWrite } from "./full.ts";

const TMPFS_BYTES = 128 * 2 ** 20;

export async function killEmbedded(site: Site): Promise<Strike> {
  const server = await site.addEmbedded();
  return () => restart(server);
}

export async function limitFileSize(site: Site): Promise<Strike> {
  const server = await site.addEmbedded();
  const limit = (bytes: number | string) => execFileSync(tool("prlimit"), [`--pid=${server.pid}`, `--fsize=${bytes}:`]);
  return async (load, round) => {
    // The limit falls within a page, which cuts a write short. With 0 nothing can be overwritten, or logged, either.
    const room = Math.floor(load.session.random.next() * 50_000);
    const takeAccessAway = round % 2 ? undefined : await giveAccess(server);
    limit(round % 2 ? 0 : statSync(site.space.path("data/store.mdb")).size + room);
    await whileFull(server, load, () => limit("unlimited"), takeAccessAway);
  };
}

export async function fillTmpfs(site: Site): Promise<Strike> {
  const disk = site.space.path("disk");
  mkdirSync(disk);
  execFileSync("mount", mountArguments(disk));
  const unmount = () => execFileSync("umount", ["--lazy", disk]);
  process.once("exit", unmount);
  site.onClose(() => process.off("exit", unmount) && unmount());
  const server = await site.addEmbedded(join(disk, "data"));
  const ballast = join(disk, "ballast");
  return async (load) => {
    const takeAccessAway = await giveAccess(server);
    try {
      writeFileSync(ballast, Buffer.alloc(TMPFS_BYTES));
    } catch (thrown) {
      if (thrown.code !== "ENOSPC") throw thrown;
    }
    await whileFull(server, load, () => rmSync(ballast), takeAccessAway);
  };
}

export function canMount(): boolean {
  const folder = mkdtempSync(join(tmpdir(), "kubevouch-mount-"));
  const mounted = spawnSync("mount", mountArguments(folder)).status === 0;
  if (mounted) execFileSync("umount", [folder]);
  rmdirSync(folder);
  return mounted;
}

function mountArguments(folder: string): string[] {
  return ["-t", "tmpfs", "-o", `size=${TMPFS_BYTES}`, "tmpfs", folder];
}

/** Takes access away, and resolves to the check that it is gone. */
type TakeAway = () => Promise<() => Promise<void>>;

async function giveAccess(server: Replica): Promise<TakeAway> {
  const post = async (path: string, object: object) => {
    const { code, body } = await server.send("POST", path, object);
    equal(code, 201, `POST ${path} gave ${code}: ${body.message}`);
    return body;
  };
  const name = randomUUID();
  const [binding, token] = [await WAYS.binding(post, name), await WAYS.token(post, name)];
  const answers = () => Promise.all([binding, token].map(async ({ question }) => saysYes(await post(...question))));
  const [credentialIDs] = Object.entries((await post(...token.question)).status.user.extra)
    .filter(([key]) => key.endsWith("/credential-id"))
    .map(([, ids]) => ids);
  return async () => {
    deepEqual(await answers(), [true, true]);
    const { code, body } = await server.send("DELETE", binding.path);
    equal(code, 200, `deleting a binding on a full disk gave ${code}: ${body.message}`);
    await post("/apis/kubevouch.io/v1/revocations", { metadata: { name }, spec: { credentialIDs } });
    return async () => deepEqual(await answers(), [false, false], "access that was taken away on a full disk is back");
  };
}

async function whileFull(server: Replica, load: Load, makeRoom: () => unknown, takeAway?: TakeAway): Promise<void> {
  const failures = load.session.failures + 30;
  const { code, body } = await refusalOfWrite(server);
  equal(code, 500, `a write to a full disk gave ${code}: ${body.message}`);
  match(body.message, NOT_STORED);
  await until("the clients meet the full disk", () => load.session.failures >= failures);
  const requireGone = await takeAway?.();
  await requireGone?.();
  await load.inspect(server);
  makeRoom();
  await load.recovered();
  // Only a new start shows that the file holds what the indexes did.
  await restart(server);
  await requireGone?.();
}

async function restart(server: Replica): Promise<void> {
  await server.kill();
  await server.start();
}

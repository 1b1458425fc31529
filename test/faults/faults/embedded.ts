// Faults of a single server on its own data directory.
import { equal, match } from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tool } from "../../parity/lib/tools.mjs";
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
    limit(round % 2 ? 0 : statSync(site.space.path("data/store.mdb")).size + room);
    await whileFull(server, load, () => limit("unlimited"));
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
    try {
      writeFileSync(ballast, Buffer.alloc(TMPFS_BYTES));
    } catch (thrown) {
      if (thrown.code !== "ENOSPC") throw thrown;
    }
    await whileFull(server, load, () => rmSync(ballast));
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

async function whileFull(server: Replica, load: Load, makeRoom: () => unknown): Promise<void> {
  const failures = load.session.failures + 30;
  const { code, body } = await refusalOfWrite(server);
  equal(code, 500, `a write to a full disk gave ${code}: ${body.message}`);
  match(body.message, NOT_STORED);
  await until("the clients meet the full disk", () => load.session.failures >= failures);
  await load.inspect(server);
  makeRoom();
  await load.recovered();
  // Only a new start shows that the file holds what the indexes did.
  await restart(server);
}

async function restart(server: Replica): Promise<void> {
  await server.kill();
  await server.start();
}

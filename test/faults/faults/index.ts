import { findTool } from "../../parity/lib/tools.mjs";
import type { Fault } from "../run.ts";
import { damageFile } from "./damage.ts";
import { canMount, fillTmpfs, killEmbedded, limitFileSize } from "./embedded.ts";
import { cutOff, fillEtcd, killReplica, loseLeader } from "./etcd.ts";

interface Entry {
  readonly fault: Fault;
  /** In the long form. */
  readonly rounds: number;
  readonly needs?: { readonly what: string; isThere(): boolean };
}

const ETCD = { what: "etcd", isThere: () => findTool("etcd") !== undefined };
const PRLIMIT = { what: "prlimit", isThere: () => findTool("prlimit") !== undefined };
const MOUNT = { what: "the right to mount a tmpfs", isThere: canMount };

export const FAULTS: Readonly<Record<string, Entry>> = {
  "kill-embedded": { fault: killEmbedded, rounds: 50 },
  "kill-replica": { fault: killReplica, rounds: 50, needs: ETCD },
  "etcd-leader": { fault: loseLeader, rounds: 10, needs: ETCD },
  "cut-reset": { fault: cutOff("reset"), rounds: 6, needs: ETCD },
  "cut-black-hole": { fault: cutOff("black-hole"), rounds: 6, needs: ETCD },
  "full-etcd": { fault: fillEtcd, rounds: 6, needs: ETCD },
  "damaged-file": { fault: damageFile, rounds: 20 },
  "full-file": { fault: limitFileSize, rounds: 6, needs: PRLIMIT },
  "full-tmpfs": { fault: fillTmpfs, rounds: 6, needs: MOUNT },
};

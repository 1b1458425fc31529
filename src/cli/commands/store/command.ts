// `kubevouch store`: verifies a data directory or an etcd prefix, and sets damaged records aside.
import type { Command } from "commander";
import { howAccessCouldReturn, whatElseIsLost } from "../../../backup/lost-records.ts";
import type { Consent } from "../../../backup/verify.ts";
import { counted } from "../../../base/phrases.ts";
import { UsageError } from "../../../base/usage-error.ts";
import type { Damage } from "../../../store/lmdb/scan.ts";
import { printLines } from "../../shared/report.ts";
import {
  addStorageOptions,
  describeStorage,
  loadCipherIfConfigured,
  rethrowAsUsageError,
  type StorageFlags,
  withEtcd,
} from "../../shared/storage-flags.ts";

interface SetAsideFlags extends StorageFlags {
  readonly allowAccessToReturn?: boolean;
}

const MAX_UNNAMED = 5;
const HELP = `
Example:
  kubevouch store verify --data-dir /var/lib/kubevouch`;

export function registerStore(program: Command): void {
  const store = program
    .command("store")
    .description("check a server's storage for damage, and set damaged records aside")
    .addHelpText("after", HELP);
  addStorageOptions(store.command("verify"), "checks the encrypted private keys too")
    .description("check every record and generated key; it changes nothing, and the server may run")
    .action((flags: StorageFlags) =>
      verify(flags).catch(rethrowAsUsageError(`cannot verify ${describeStorage(flags)}`)),
    );
  addStorageOptions(store.command("set-aside"))
    .description("take the damaged records out of a stopped server's storage, so that it starts without them")
    .option("--allow-access-to-return", "go on even where the loss of a record could give access back")
    .action((flags: SetAsideFlags) =>
      setAside(flags).catch(rethrowAsUsageError(`cannot repair ${describeStorage(flags)}`)),
    );
}

async function verify(flags: StorageFlags): Promise<void> {
  const { verifyDirectory, verifyEtcd } = await import("../../../backup/verify.ts");
  const cipher = await loadCipherIfConfigured(flags);
  const { objects, damage, keyFaults } = await (flags.etcdServers
    ? withEtcd(flags, (client, layout) => verifyEtcd(client, layout, cipher))
    : verifyDirectory(flags.dataDir));
  printLines([...describeAll(damage), ...keyFaults.map((fault) => `Damaged: ${fault}.`)]);
  const intact = counted(objects, "intact object");
  if (damage.length + keyFaults.length > 0) {
    const orSetAside = damage.length > 0 ? ", or run kubevouch store set-aside" : "";
    throw new UsageError(`${describeStorage(flags)} is damaged, and has ${intact}: restore a backup${orSetAside}`);
  }
  printLines([`${describeStorage(flags)} has ${intact} and no damage.`]);
}

async function setAside(flags: SetAsideFlags): Promise<void> {
  const { setAsideInDirectory, setAsideInEtcd } = await import("../../../backup/verify.ts");
  let couldReturn = false;
  const consent: Consent = (damage) => {
    printLines(describeAll(damage));
    couldReturn = damage.some((each) => howAccessCouldReturn(each) !== undefined);
    if (couldReturn && !flags.allowAccessToReturn)
      throw new UsageError(
        "this could give access back, so nothing was changed: to go on, add --allow-access-to-return",
      );
  };
  const kept = await (flags.etcdServers
    ? withEtcd(flags, (client, layout) => setAsideInEtcd(client, layout, consent))
    : setAsideInDirectory(flags.dataDir, consent, Date.now()));
  printLines([
    kept ? `Set aside. The damaged data is kept in ${kept}.` : `${describeStorage(flags)} has no damaged record.`,
    ...(couldReturn ? ["Take that access away again before you let clients in."] : []),
  ]);
}

/** A file that is cut short has a fault for each record and page, which would bury the keys that can be named. */
function describeAll(damage: readonly Damage[]): string[] {
  const unnamed = damage.filter(({ key }) => key === undefined);
  // Those that could give access back come first, so that their warning is never among the ones left out.
  const leftOut = new Set(unnamed.sort((a, b) => Number(!!a.isHarmless) - Number(!!b.isHarmless)).slice(MAX_UNNAMED));
  const lines = damage.filter((each) => !leftOut.has(each)).flatMap(describe);
  return leftOut.size > 0 ? [...lines, `Damaged: ${counted(leftOut.size, "more place")} in the file.`] : lines;
}

function describe(damage: Damage): string[] {
  const [risk, loss] = [howAccessCouldReturn(damage), whatElseIsLost(damage)];
  return [
    `Damaged: ${damage.what}.`,
    ...(risk ? [`  Warning: going on without it could give access back: ${risk}.`] : []),
    ...(loss ? [`  Without it, ${loss}.`] : []),
  ];
}

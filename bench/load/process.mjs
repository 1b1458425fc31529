// What Linux knows of a process. Each reading is 0 once the process has ended.
import { readdirSync, readFileSync } from "node:fs";

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** The processor time of its first thread, which other programs on a busy machine do not add to. */
export const mainThreadMilliseconds = (pid) => Number(read(pid, `task/${pid}/schedstat`).split(" ")[0]) / 1e6;

/** Resident memory without mapped files, whose pages the system can take back. */
export const anonymousMegabytes = (pid) => Number(/RssAnon:\s+(\d+)/.exec(read(pid, "status"))?.[1] ?? 0) / 1024;

/** How long its threads have run or waited for a core. It rises as fast on a busy machine as on an idle one. */
export function runnableMilliseconds(pid) {
  const threads = read(pid, "status") ? readdirSync(`/proc/${pid}/task`) : [];
  const times = threads.flatMap((thread) => read(pid, `task/${thread}/schedstat`).split(" ").slice(0, 2));
  return times.reduce((sum, nanoseconds) => sum + nanoseconds / 1e6, 0);
}

// Loaded into the server. The first SIGUSR2 starts a profile of its main thread, and the second writes it out.
import { renameSync, writeFileSync } from "node:fs";
import { Session } from "node:inspector";
import { isMainThread } from "node:worker_threads";

if (isMainThread) {
  const file = process.env.PROFILE_FILE;
  const session = new Session();
  const write = (_, { profile }) => {
    writeFileSync(`${file}.draft`, JSON.stringify(profile));
    renameSync(`${file}.draft`, file);
  };
  session.connect();
  session.post("Profiler.enable");
  process.once("SIGUSR2", () => {
    process.on("SIGUSR2", () => session.post("Profiler.stop", write));
    session.post("Profiler.start");
  });
}

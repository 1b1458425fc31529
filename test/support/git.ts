import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { folderWith } from "./folder.ts";

const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
const env = { ...Object.fromEntries(inherited), GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
const SETTINGS = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always", "gc.auto=0"];

/** A temporary git repository whose branch main has one commit, of these files. */
export function repositoryWith(files: Record<string, string>) {
  const top = realpathSync(folderWith(files));
  const pipe = (input, ...args) =>
    execFileSync("git", [...SETTINGS.flatMap((each) => ["-c", each]), ...args], { cwd: top, env, input, stdio: "pipe" })
      .toString()
      .trim();
  const git = (...args) => pipe("", ...args);
  const write = (changed) => {
    for (const [path, text] of Object.entries(changed)) {
      mkdirSync(dirname(join(top, path)), { recursive: true });
      writeFileSync(join(top, path), text);
    }
  };
  const commit = (changed = {}) => {
    write(changed);
    git("add", "--all");
    git("commit", "--allow-empty", "--message", "a change");
  };
  git("init", "--initial-branch", "main");
  commit();
  return { top, git, pipe, write, commit, at: (path) => join(top, path) };
}

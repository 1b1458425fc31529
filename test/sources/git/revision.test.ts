import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { withRevision } from "../../../src/sources/git/revision.ts";
import { folderWith } from "../../support/folder.ts";
import { repositoryWith } from "../../support/git.ts";

const read = (name, path) => withRevision(name, path, async (revision) => readFileSync(revision.locate(path), "utf8"));
const stateOf = (folder) =>
  readdirSync(folder, { recursive: true }).map((path) => [path, statSync(join(folder, path)).mtimeMs]);

afterEach(() => vi.unstubAllEnvs());

describe("a revision", { timeout: 60_000 }, () => {
  test("has every byte as committed, and leaves the repository untouched", async () => {
    const files = {
      ".gitattributes": "ignored export-ignore\nsubst export-subst\nlines eol=crlf\nid ident\n",
      ignored: "kept",
      subst: "$Format:%H$",
      lines: "a\nb\n",
      id: "$Id$",
      empty: "",
      'a folder/é\t\n"x".yaml': "odd",
      large: "0123456789\n".repeat(50_000),
    };
    const { top, at, git, write } = repositoryWith(files);
    git("replace", git("rev-parse", "main:ignored"), git("rev-parse", "main:lines"));
    write({ lines: "changed", untracked: "new" });
    const before = stateOf(top);
    await withRevision("main", top, async (revision) => {
      for (const [path, text] of Object.entries(files))
        expect(readFileSync(revision.locate(at(path)), "utf8")).toBe(text);
      expect(revision.locate(at("untracked"))).toBeUndefined();
    });
    expect(stateOf(top)).toEqual(before);
  });

  test("starts no program that the repository's settings name", async () => {
    const { top, at, git } = repositoryWith({ ".gitattributes": "* filter=mark diff=mark\n", a: "plain" });
    const mark = `touch ${at("ran")}; cat`;
    for (const key of ["core.fsmonitor", "core.pager", "filter.mark.smudge", "filter.mark.clean", "diff.mark.textconv"])
      git("config", key, mark);
    await withRevision("main", top, (revision) => revision.unreadSubmodules(top));
    await expect(read(":a", at("a"))).rejects.toThrow(/has no commit/);
    expect([await read("main", at("a")), existsSync(at("ran"))]).toEqual(["plain", false]);
  });

  test("is a repository with the same remotes and branch names", async () => {
    const { top, git } = repositoryWith({ a: "" });
    git("remote", "add", "up.stream", 'https://example.com/a "b"\\#.git');
    git("config", "core.fsmonitor", "false");
    git("symbolic-ref", "refs/remotes/up.stream/HEAD", "refs/remotes/up.stream/trunk");
    git("switch", "--create", "topic");
    await withRevision("main", top, async (revision) => {
      const ask = (...args) => execFileSync("git", args, { cwd: revision.locate(top) }).toString();
      expect(ask("rev-parse", "--show-toplevel").trim()).toBe(revision.locate(top));
      expect(ask("symbolic-ref", "HEAD")).toBe("refs/heads/topic\n");
      expect(ask("symbolic-ref", "refs/remotes/up.stream/HEAD")).toBe("refs/remotes/up.stream/trunk\n");
      expect(ask("config", "--local", "--list")).toBe('remote.up.stream.url=https://example.com/a "b"\\#.git\n');
    });
  });

  test("follows a link to where it led then, and never into the work tree", async () => {
    const { top, at, commit, write } = repositoryWith({ "one/a": "first", "two/a": "second" });
    const outside = folderWith({ a: "outside" });
    symlinkSync("one", at("current"));
    symlinkSync(at("one"), at("absolute"));
    symlinkSync(outside, at("away"));
    commit();
    rmSync(at("current"));
    symlinkSync("two", at("current"));
    write({ "one/a": "changed" });
    expect([await read("main", at("current/a")), await read("main", at("absolute/a"))]).toEqual(["first", "first"]);
    await expect(read("main", at("away/a"))).rejects.toThrow(/^main:away\/a is a link that leaves the repository/);
    await withRevision("main", top, async (revision) => {
      expect(readlinkSync(revision.locate(at("current")))).toBe("one");
      expect(revision.locate(outside)).toBe(outside);
    });
  });

  test("refuses a commit whose paths git would not check out", async () => {
    const { top, git, pipe } = repositoryWith({ "folder/a": "" });
    const [outside, folder] = [folderWith(), git("rev-parse", "main:folder")];
    const link = pipe(outside, "hash-object", "-w", "--stdin");
    const commitOf = (tree) => git("commit-tree", "-m", "odd", pipe(tree, "mktree"));
    for (const name of ["..", ".git", ".GIT"])
      await expect(read(commitOf(`040000 tree ${folder}\t${name}\n`), top)).rejects.toThrow(/would not check out/);
    const twice = commitOf(`120000 blob ${link}\tx\n040000 tree ${folder}\tx\n`);
    await expect(read(twice, top)).rejects.toThrow(/cannot copy x .*EEXIST/);
    expect(readdirSync(outside)).toEqual([]);
  });

  test("is named as git names it, and never taken as an option", async () => {
    const { at, git, commit } = repositoryWith({ a: "first" });
    git("tag", "--annotate", "--message", "v1", "v1");
    git("update-ref", "refs/remotes/origin/trunk", "main");
    commit({ a: "second" });
    for (const name of ["v1", "HEAD~1", "origin/trunk"]) expect(await read(name, at("a"))).toBe("first");
    expect(await read(":/a change", at("a"))).toBe("second");
    for (const name of ["--all", `--output=${at("out")}`, "-h", "^main", "v1..main", "main:a", "main^{tree}", "nope"])
      await expect(read(name, at("a"))).rejects.toThrow(/has no commit "[^;]*$/);
    await expect(read("trunk", at("a"))).rejects.toThrow("did you mean origin/trunk?");
    await expect(read("main", folderWith())).rejects.toThrow(/is in no git repository/);
  });

  test("comes from the path's repository, whichever a hook's variables name", async () => {
    const [own, other] = [repositoryWith({ a: "own" }), repositoryWith({ a: "other" })];
    vi.stubEnv("GIT_DIR", other.at(".git"));
    expect(await read("main", own.at("a"))).toBe("own");
    vi.stubEnv("PATH", folderWith());
    await expect(read("main", own.at("a"))).rejects.toThrow("cannot run git: it is not on the PATH");
  });

  test("that a shallow or partial clone lacks gets the reason", async () => {
    const { top, git, commit } = repositoryWith({ a: "first" });
    commit({ a: "second" });
    git("config", "uploadpack.allowFilter", "true");
    const [shallow, partial] = [folderWith(), folderWith()];
    git("clone", "--depth=1", `file://${top}`, shallow);
    git("clone", "--filter=blob:none", `file://${top}`, partial);
    await expect(read("HEAD~1", shallow)).rejects.toThrow(/is a shallow clone; fetch/);
    await expect(read("HEAD~1", partial)).rejects.toThrow(/this is a partial clone/);
    expect(await read("HEAD", join(shallow, "a"))).toBe("second");
  });

  test("has its submodules as they were, or names them as blind spots", async () => {
    const [inner, outer] = [repositoryWith({ a: "first" }), repositoryWith({ "docs/a": "" })];
    outer.git("submodule", "add", inner.top, "deploy/vendor");
    outer.commit();
    inner.commit({ a: "second" });
    outer.git("submodule", "update", "--remote");
    outer.commit();
    const unread = (path) => withRevision("main~1", outer.top, (revision) => revision.unreadSubmodules(outer.at(path)));
    await withRevision("main~1", outer.top, async (revision) => {
      expect(readFileSync(revision.locate(outer.at("deploy/vendor/a")), "utf8")).toBe("first");
    });
    expect(await unread("deploy")).toEqual({ before: [], after: [] });
    outer.git("submodule", "deinit", "--all");
    const { before, after } = await unread("deploy");
    expect(before).toMatchObject([{ type: "unreadable", file: "main~1:deploy/vendor" }]);
    expect(after).toMatchObject([{ object: before[0].object, digest: expect.not.stringMatching(before[0].digest) }]);
    expect(await unread("docs")).toEqual({ before: [], after: [] });
  });

  test("is removed after a success, a failure and a signal", async () => {
    const [{ top, at }, temporary] = [repositoryWith({ a: "" }), folderWith()];
    vi.stubEnv("TMPDIR", temporary);
    const copies = () => readdirSync(temporary).filter((name) => name.startsWith("kubevouch-"));
    await withRevision("main", top, async () => expect(copies()).toHaveLength(1));
    const failing = withRevision("main", top, async (revision) => {
      throw new Error(`${revision.locate(at("a"))}:3: bad`);
    });
    await expect(failing).rejects.toThrow(/^main:a:3: bad$/);
    const script = `import { withRevision } from "./src/sources/git/revision.ts";
      await withRevision("main", process.argv[1], () => new Promise(() => setInterval(console.log, 10, "ready")));`;
    const child = spawn(process.execPath, ["--import=tsx", "--input-type=module", "--eval", script, top]);
    await once(child.stdout, "data");
    expect(copies()).toHaveLength(1);
    child.kill("SIGTERM");
    expect([await once(child, "exit"), copies()]).toEqual([[null, "SIGTERM"], []]);
  });
});

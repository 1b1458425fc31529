import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { productCommand } from "../parity/lib/servers.mjs";
import { folderWith } from "../support/folder.ts";
import { serveExample } from "./served.ts";
import { core } from "./shop.ts";
import { writeReport } from "./support.ts";

function explore(...flags) {
  const [command, ...args] = [...productCommand(), "explore", "-f", "examples/cluster", ...flags];
  return spawnSync(command, args, { encoding: "utf8", timeout: 20_000 });
}

async function ask(url, options = {}) {
  const [response] = await once(request(url, options).end(), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

describe("served", () => {
  test("the explorer's token works once, and its cookie goes on working", async () => {
    const { url } = await serveExample();
    const bare = new URL(url.pathname, url);
    for (const wrong of [bare, new URL("/", url), `${url}x`, `${bare}?token=`]) {
      expect(await ask(wrong)).toMatchObject({ status: 403, body: expect.stringContaining("no valid token") });
    }
    expect((await ask(url, { method: "HEAD" })).status).toBe(405);

    const first = await ask(url);
    expect(first).toMatchObject({ status: 200, body: expect.stringContaining("web-secret") });
    expect(first.headers).toMatchObject({
      "cache-control": "no-store",
      "referrer-policy": "no-referrer",
      "x-content-type-options": "nosniff",
      "content-security-policy": "frame-ancestors 'none'",
    });
    const [cookie, ...attributes] = first.headers["set-cookie"][0].split("; ");
    expect(cookie).toMatch(`kubevouch-${url.port}=`);
    expect(attributes).toEqual([`Path=${url.pathname}`, "HttpOnly", "SameSite=Strict"]);

    expect(await ask(url)).toMatchObject({ status: 403, body: expect.stringContaining("has been used") });
    const statusWith = async (target, cookie) => (await ask(target, { headers: { cookie } })).status;
    expect(await statusWith(bare, `other=1; ${cookie}`)).toBe(200);
    expect(await statusWith(url, cookie)).toBe(200);
    expect(await statusWith(bare, cookie.slice(0, -1))).toBe(403);
    expect(await statusWith(bare, `kubevouch-${url.port}=${url.searchParams.get("token")}`)).toBe(403);
  });

  test("the explorer refuses another Host, and keeps the token", async () => {
    const { url } = await serveExample();
    for (const host of ["example.test", `127.0.0.1.example.test:${url.port}`, "notlocalhost"]) {
      expect(await ask(url, { headers: { host } })).toMatchObject({
        status: 403,
        body: expect.stringContaining("Wrong host"),
      });
    }
    expect((await ask(url, { headers: { host: `localhost:${url.port}` } })).status).toBe(200);
  });

  test("it opens no browser without a terminal, names a port that is in use, and ends on Ctrl-C", async () => {
    const folder = folderWith();
    for (const opener of ["open", "xdg-open"])
      writeFileSync(join(folder, opener), `#!/bin/sh\n: > "${folder}/opened"`, { mode: 0o755 });
    const { url, child } = await serveExample({ PATH: `${folder}:${process.env.PATH}`, DISPLAY: ":0" });
    expect(explore("--port", url.port)).toMatchObject({ status: 2, stderr: expect.stringContaining("it is in use") });
    await ask(url);
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([0, null]);
    expect(existsSync(join(folder, "opened"))).toBe(false);
  });
});

describe("--out", () => {
  test("writes a private file with the notices of what is bundled, also over a public one", () => {
    const path = join(folderWith({ "report.html": "old" }), "report.html");
    chmodSync(path, 0o644);
    expect(explore("--out", path)).toMatchObject({ status: 0, stdout: "" });
    expect(statSync(path).mode & 0o777).toBe(0o600);
    const page = readFileSync(path, "utf8");
    expect(page).toMatch(/preact [\d.]+ \(MIT\)\s+The MIT License/);
    expect(page).toContain("default-src 'none'");
    expect(page.includes(process.cwd())).toBe(false);
  });

  test("refuses a port, and names a path that it cannot write", () => {
    expect(explore("--out", "-", "--port", "1")).toMatchObject({ status: 2, stdout: "" });
    expect(explore("--out", "no/such/folder.html").stderr).toContain("cannot write no/such/folder.html");
  });

  test("the explorer's page holds no secret, not even from an object that is refused", () => {
    const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "hunter2" };
    const pod = (name, container) => core("Pod", name, { spec: { containers: [{ name, image: name, ...container }] } });
    const path = writeReport([
      core("Secret", "kept", {
        metadata: { name: "kept", annotations },
        stringData: { a: "hunter2" },
        data: { b: btoa("hunter2") },
      }),
      core("Secret", "a-number", { stringData: { pin: 7770002 } }),
      core("Secret", "a-key", { stringData: { "password=hunter2": "" } }),
      core("ConfigMap", "settings", { data: { a: "hunter2" } }),
      pod("plain", { env: [{ name: "A", value: "hunter2" }], args: ["hunter2"] }),
      pod("a-field", { env: [{ name: "A", hunter2: null }] }),
      pod("a-name", { env: [{ name: "A=hunter2" }, { name: "hunter2" }] }),
    ]);
    const page = readFileSync(path, "utf8");
    expect(["hunter2", btoa("hunter2"), "7770002", dirname(path)].filter((each) => page.includes(each))).toEqual([]);
    expect(['"kept"', '"a-number"', '"plain"'].filter((each) => !page.includes(each))).toEqual([]);
  });
});

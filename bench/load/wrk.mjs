import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { generating } from "./cores.mjs";
import { checkSample } from "./sample.mjs";

const script = (file) => `
  local all, at = {}, 0
  function init()
    local headers = { ["Content-Type"] = "application/json", Authorization = "Bearer admin-token" }
    for line in io.lines("${file}") do
      local path, body = line:match("(%S+) (.*)")
      all[#all + 1] = wrk.format("POST", path, headers, body)
    end
  end
  function request() at = at % #all + 1; return all[at] end`;

/** The administrator's POSTs a second, cycling through the requests on 32 connections. */
export async function wrkRate({ space, admin }, requests, seconds) {
  await checkSample(admin, requests);
  const lines = requests.map(({ path, body }) => `${path} ${JSON.stringify(body)}\n`);
  const lua = space.file("load.lua", script(space.file("requests.txt", lines.join(""))));
  const wrk = (length) =>
    promisify(execFile)("wrk", ["-t1", "-c32", `-d${Math.ceil(length)}s`, "--timeout=30s", "-s", lua, admin.url]);
  await wrk(Math.min(2, seconds));
  const { stdout } = await generating(() => wrk(seconds));
  if (/Non-2xx|Socket errors/.test(stdout)) throw new Error(`requests failed under load:\n${stdout}`);
  return Number(/Requests\/sec:\s+([\d.]+)/.exec(stdout)[1]);
}

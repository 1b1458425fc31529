import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { Client } from "./lib/client.mjs";
import { startReference } from "./lib/servers.mjs";
import { differences, Suite } from "./lib/suite.mjs";

/** Starts a server that refuses everything with this code. */
const refusing = (code) => async (space) => {
  const { url } = await space.mock((_body, _request, response) => {
    response.statusCode = code;
    return { reason: "Refused", message: "the server's wording" };
  });
  return { url, admin: new Client(url, { ca: space.ca }), stop: () => {} };
};

const suiteOf = (steps, recorded = '{"ask": {"value": {"code": 403, "reason": "Refused"}}}') =>
  new Suite(
    folderWith({ "scenarios/it.mjs": `export default async (t) => { ${steps} };`, "recorded/it.json": recorded }),
  );
const ASK = 'await t.see("ask", t.admin.get("/"));';

test("every scenario has a recording, which holds values and no wording", () => {
  const suite = new Suite();
  const files = readdirSync(join(suite.folder, "recorded"));
  expect(files.sort()).toEqual(
    suite
      .names([""])
      .map((name) => `${name}.json`)
      .sort(),
  );
  const entries = files.flatMap((file) =>
    Object.values(JSON.parse(readFileSync(join(suite.folder, "recorded", file), "utf8"))),
  );
  expect(new Set(entries.flatMap(Object.keys))).toEqual(new Set(["value"]));
});

describeWith(["openssl"], "the runner", () => {
  test("records no wording, and passes the server that it recorded", async () => {
    const suite = suiteOf(ASK, "{}");
    expect(await suite.record("it", refusing(403))).toBe(1);
    expect(readFileSync(join(suite.folder, "recorded/it.json"), "utf8")).not.toContain("wording");
    expect(await suite.compare("it", refusing(403))).toEqual({ total: 1, wrong: [] });
  });

  test("shows a different answer with the live server's message", async () => {
    expect(differences(await suiteOf(ASK).compare("it", refusing(401)))).toMatch(/403.*\n.*401.*the server's wording/);
  });

  test("fails an observation that is never made", async () => {
    expect(differences(await suiteOf("").compare("it", refusing(403)))).toContain("never observed");
  });

  test("fails a scenario that throws after its last observation", async () => {
    const suite = suiteOf(`${ASK} throw new Error("broke");`);
    expect(differences(await suite.compare("it", refusing(403)))).toContain("stopped early: broke");
  });
});

describeWith(["openssl", "kubectl", "etcd", "kube-apiserver", "kube-controller-manager"], "upstream", () => {
  test("still gives the recorded answers to the walkthrough", { timeout: 300_000 }, async () => {
    expect(differences(await new Suite().compare("core-walkthrough", startReference))).toBe("");
  });
});

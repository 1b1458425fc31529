import { execFile } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { readManifests } from "../../src/sources/manifests/manifests.ts";
import { namespace } from "../parity/lib/objects.mjs";
import { folderWith } from "../support/folder.ts";
import { describeWith } from "../support/programs.ts";
import { hasSamples, SAMPLES } from "../support/samples.ts";
import { startServer } from "../support/server.ts";

const folders = hasSamples ? readdirSync(SAMPLES, { withFileTypes: true }).filter((entry) => entry.isDirectory()) : [];
const sets = folders.map(({ name }) => name).filter((name) => name !== "answers" && !name.startsWith("audit-"));
/** These name addresses inside a cluster, which a server would dial. They are applied as a dry run. */
const dials = ({ kind }) => kind.endsWith("WebhookConfiguration");

describeWith(["kubectl"], "real manifests", ({ kubectl }) => {
  if (!hasSamples) test.skip("apply where the samples are found", () => {});

  test.each(sets)("%s applies server-side, and again without a change", { timeout: 120_000 }, async (name) => {
    const server = await startServer();
    onTestFinished(() => server.stop());
    const common = ["--kubeconfig", server.kubeconfig, "--cache-dir", server.folder];
    const run = (...args) => promisify(execFile)(kubectl, [...common, ...args], { maxBuffer: 2 ** 26 });
    const folder = join(SAMPLES, name);
    const objects = existsSync(join(folder, "kustomization.yaml"))
      ? parseAllDocuments((await run("kustomize", folder)).stdout).map((document) => document.toJS())
      : (await readManifests([folder])).map(({ object }) => object);
    for (const needed of new Set(objects.map(({ metadata }) => metadata.namespace).filter(Boolean))) {
      await server.admin().post("/api/v1/namespaces", namespace(needed));
    }
    const apply = async (items, ...flags) => {
      const file = join(
        folderWith({ "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) }),
        "all.json",
      );
      const { stdout, stderr } = await run("apply", "--server-side", "-f", file, "-o", "json", ...flags);
      const applied = JSON.parse(stdout).items ?? [JSON.parse(stdout)];
      expect([stderr, applied.length]).toEqual(["", items.length]);
      return applied;
    };
    const stored = objects.filter((object) => !dials(object));
    const first = await apply(stored);
    if (objects.some(dials)) await apply(objects.filter(dials), "--dry-run=server");
    // Controllers write the status of definitions and quotas, and the rules of aggregating roles, at a time of their own.
    const settled = stored.filter(
      (object) => !object.aggregationRule && !["CustomResourceDefinition", "ResourceQuota"].includes(object.kind),
    );
    const versions = (items) => items.map(({ metadata }) => metadata.resourceVersion);
    expect(versions(await apply(settled))).toEqual(versions(settled.map((object) => first[stored.indexOf(object)])));
  });
});

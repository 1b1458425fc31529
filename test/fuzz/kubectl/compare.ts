// Reads manifest files with kubevouch and with `kubectl label --local`, which needs no server, and compares the objects.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { decodeText } from "../../../src/base/text.ts";
import { UsageError } from "../../../src/base/usage-error.ts";
import { parseJsonDocuments } from "../../../src/sources/manifests/json-documents.ts";
import { extractObjects, resemblesObject } from "../../../src/sources/manifests/objects.ts";
import { yamlDocuments } from "../../../src/sources/manifests/yaml-documents.ts";

export const VERDICTS = ["same", "both refuse", "only kubevouch refuses", "only kubectl refuses", "silent difference"];

/** kubectl prints the objects of all files in one stream, so a file with this object follows each input. */
const DIVIDER = '{"apiVersion":"fuzz/v1","kind":"Divider","metadata":{"name":"divider"}}';

/** One run of kubectl reads all the texts. */
export function compareWithKubectl(kubectl, texts) {
  return readWithKubectl(kubectl, texts).map((theirs, i) => {
    const ours = readWithKubevouch(texts[i]);
    return { text: texts[i], ours, theirs, verdict: judge(ours, theirs) };
  });
}

function judge(ours, theirs) {
  if (ours.error) return theirs.error ? "both refuse" : "only kubevouch refuses";
  if (!theirs.error) return isDeepStrictEqual(ours.objects, theirs.objects) ? "same" : "silent difference";
  // kubectl applies what it could read of a file that it complains about.
  const isKnown = (object) => ours.objects.some((each) => isDeepStrictEqual(each, object));
  if (!theirs.objects.every(isKnown)) return "silent difference";
  return ours.objects.length === 0 ? "both refuse" : "only kubectl refuses";
}

/** As in a folder, where a file with nothing like an object is passed over without a word. */
function readWithKubevouch(written) {
  const text = decodeText(Buffer.from(written));
  try {
    const documents = parseJsonDocuments(text) ?? yamlDocuments(text, "input");
    if (!documents.some(({ value }) => resemblesObject(value))) return { objects: [] };
    return { objects: documents.flatMap((each) => extractObjects(each, "input")).map((each) => tidy(each.object)) };
  } catch (thrown) {
    if (thrown instanceof UsageError) return { objects: [], error: thrown.message };
    throw thrown;
  }
}

function readWithKubectl(kubectl, texts) {
  const folder = mkdtempSync(join(tmpdir(), "kubevouch-fuzz-"));
  try {
    const nameOf = (i) => `input-${String(i).padStart(6, "0")}`;
    mkdirSync(join(folder, "files"));
    writeFileSync(join(folder, "kubeconfig"), "");
    for (const [i, text] of texts.entries()) {
      writeFileSync(join(folder, "files", `${nameOf(i)}.a.yaml`), text);
      writeFileSync(join(folder, "files", `${nameOf(i)}.b.json`), DIVIDER);
    }
    const args = ["--kubeconfig=kubeconfig", "label", "--local", "--filename=files", "--output=json", "absent-"];
    const { stdout, stderr, error } = spawnSync(kubectl, args, { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 28 });
    if (error) throw error;
    const errors = new Map([...stderr.matchAll(/(input-\d+)\.a\.yaml([^\n]*)/g)].map(([, name, why]) => [name, why]));
    const groups = [[]];
    for (const [printed] of stdout.matchAll(/(?<=^|\n)\{\n.*?\n\}/gs)) {
      const object = JSON.parse(printed);
      if (object.kind === "Divider") groups.push([]);
      else groups.at(-1).push(tidy(object));
    }
    if (groups.length !== texts.length + 1) throw new Error(`kubectl did not read every file: ${stderr.slice(-500)}`);
    return texts.map((_, i) => {
      // `label` takes an object with no apiVersion, but no command can send it to a server.
      const objects = groups[i].filter(({ apiVersion }) => apiVersion);
      return {
        objects,
        error: errors.get(nameOf(i)) ?? (objects.length < groups[i].length ? "no apiVersion" : undefined),
      };
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Evens out what `label` itself does to the labels, and the sign of zero. */
function tidy(object) {
  const labels = Object.entries(object.metadata?.labels ?? {}).map(([key, value]) => [key, value ?? ""]);
  const metadata = { ...object.metadata, labels: Object.fromEntries(labels) };
  return JSON.parse(JSON.stringify({ ...object, metadata }));
}

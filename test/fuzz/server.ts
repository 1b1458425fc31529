// The server for fuzzing, and what must hold for its answers.
import assert from "node:assert/strict";
import { builtInTypeOfKind } from "../../src/model/kinds.ts";
import { parseApiVersion } from "../../src/model/objects.ts";
import { schemaOf } from "../../src/model/schema.ts";
import { GeneratedKeys } from "../../src/pki/generated.ts";
import { testEngine } from "../support/engine.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { jsonEdit } from "./mutate.ts";
import { DEFECT } from "./oracles.ts";

const NOW = Date.parse("2030-01-01T00:00:00Z");
const generated = new GeneratedKeys(undefined, new ManualClock(NOW));
/** Webhook configurations are validated and indexed, and never called. */
const options = { disableAdmissionPlugins: ["MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"] };
/** Where upstream too answers a client's mistake with a 5xx. */
const AS_UPSTREAM = /^(Too large resource version|the path names nothing to|this pod has more than one PodDisruption)/;

export function fuzzedEngine(onFinished, { journal, clock = new ManualClock(NOW) } = {}) {
  return testEngine({ options, generated, clock, journal, onFinished });
}

/** Whether the request was accepted. Fails if the server did, or if it has logged an error or a defect. */
export function verdictOf({ logged }, { code, body }) {
  const failures = logged.splice(0).filter(({ level, error = "" }) => level === "error" || DEFECT.test(error));
  assert(failures.length === 0, `the server logged ${JSON.stringify(failures[0])}`);
  assert(code < 500 || AS_UPSTREAM.test(body.message), `the server answered ${code}: ${body.message}`);
  assert(!DEFECT.test(body.message ?? ""), body.message);
  return code < 400;
}

export function schemaOfObject({ apiVersion, kind }) {
  return schemaOf({ ...parseApiVersion(apiVersion), kind });
}

export function objectEdit(value, roll, seed) {
  return jsonEdit(value, roll, seed, schemaOfObject(seed));
}

export function collectionOf({ apiVersion, kind, metadata }) {
  const { plural, namespaced } = builtInTypeOfKind(apiVersion, kind) ?? { plural: "widgets", namespaced: true };
  const scope = namespaced ? `/namespaces/${metadata.namespace ?? "default"}` : "";
  return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}${scope}/${plural}`;
}

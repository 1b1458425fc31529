// The scenario admission-pod-security compares verdicts and warnings with upstream. These cover what it cannot see.
import { expect, test } from "vitest";
import { podSecurity } from "../../../src/admission/plugins/pod-security/index.ts";
import { findViolations } from "../../../src/admission/plugins/pod-security/standards.ts";
import { silentLog } from "../../../src/base/log.ts";
import { readAdmissionConfig } from "../../../src/server/config/admission.ts";
import { folderWith } from "../../support/folder.ts";
import { outcome, pod, write } from "../support.ts";

const PREFIX = "pod-security.kubernetes.io/";
const privileged = pod({ containers: [{ name: "app", securityContext: { privileged: true } }] });
const namespace = (labels) => ({
  metadata: {
    name: "shop",
    labels: Object.fromEntries(Object.entries(labels).map(([key, value]) => [PREFIX + key, value])),
  },
});
const pluginIn = (labels) => podSecurity({ namespaces: { get: () => namespace(labels) }, pods: { keysOf: () => [] } });

function configOf(configuration, apiVersion = "pod-security.admission.config.k8s.io/v1") {
  const file = {
    apiVersion: "apiserver.config.k8s.io/v1",
    kind: "AdmissionConfiguration",
    plugins: [{ name: "PodSecurity", path: "own" }],
  };
  const own = JSON.stringify({ apiVersion, kind: "PodSecurityConfiguration", ...configuration });
  return readAdmissionConfig(`${folderWith({ file: JSON.stringify(file), own })}/file`, silentLog).podSecurity;
}

test.each([
  [{ audit: "baseline" }, "ok", ["audit-violations", "enforce-policy"]],
  [{ audit: "privileged" }, "ok", ["enforce-policy"]],
  [{ audit: "baseline", enforce: "baseline" }, 403, ["audit-violations", "enforce-policy"]],
  [{ enforce: "stored-before-validation" }, 403, ["enforce-policy"]],
])("under %j a privileged pod gets %s, and is audited", async (labels, verdict, keys) => {
  const annotations = new Map();
  const request = write("CREATE", "pods", {
    object: privileged,
    annotate: (key, value) => annotations.set(key, value),
  });
  expect(await outcome(pluginIn(labels), request)).toBe(verdict);
  expect([...annotations.keys()]).toEqual(keys.map((key) => PREFIX + key));
});

test("a Namespace that was stored with a bad label can be changed, but gets no further one", async () => {
  const update = (labels) =>
    outcome(
      pluginIn({}),
      write("UPDATE", "namespaces", { object: namespace(labels), oldObject: namespace({ warn: "bad" }) }),
    );
  expect([await update({ warn: "bad", audit: "baseline" }), await update({ warn: "worse" })]).toEqual(["ok", 422]);
});

test("existing pods are checked with a pause before each, and only up to 64 MiB", async () => {
  const steps = [];
  const pods = {
    keysOf: () => ["gone", "a", "b", "c"].map((name) => [`pods/shop/${name}`, 1]),
    bytesOf: (key) => (key.endsWith("gone") ? 0 : 40 * 2 ** 20),
    get: (_, __, name) => steps.push(name) && (name === "gone" ? undefined : { ...privileged, metadata: { name } }),
  };
  const request = write("UPDATE", "namespaces", {
    object: namespace({ enforce: "baseline" }),
    oldObject: namespace({}),
    pause: async () => void steps.push("pause"),
    warn: (text) => steps.push(text),
  });
  expect(await outcome(podSecurity({ pods }), request)).toBe("ok");
  expect(steps).toEqual([
    ...["pause", "gone", "pause", "a", "pause", "b"],
    expect.stringContaining("only the first 3 existing pods"),
    expect.stringContaining("existing pods in namespace"),
    "a (and 1 other pod): privileged",
  ]);
});

test("from v1.35, a pod in a user namespace may run as root", () => {
  const root = (hostUsers) => pod({ hostUsers, securityContext: { runAsUser: 0 } });
  const refusesRoot = (it, minor) =>
    findViolations(it, "restricted", minor).some(({ reason }) => reason === "runAsUser=0");
  expect([refusesRoot(root(false), 34), refusesRoot(root(false), 35), refusesRoot(root(true), 35)]).toEqual([
    true,
    false,
    true,
  ]);
});

test("the configuration may stand in a file of its own", () => {
  expect(
    configOf({ defaults: { warn: "restricted", "warn-version": "v1.30" }, exemptions: { namespaces: ["a"] } }),
  ).toMatchObject({
    defaults: { enforce: { level: "privileged" }, warn: { level: "restricted", version: "v1.30" } },
    exemptions: { namespaces: ["a"], usernames: [] },
  });
});

test.each([
  [{ defaults: { enforce: "strict" } }, "defaults.enforce: must be one of"],
  [{ defaults: { enforced: "baseline" } }, 'unknown field "enforced"'],
  [{ defaults: { "enforce-version": "1.30" } }, "defaults.enforce-version: must be"],
  [{ exemptions: { namespaces: ["kube-*"] } }, "exemptions.namespaces[0]"],
  [{ exemptions: { usernames: [""] } }, "exemptions.usernames[0]: must not be empty"],
])("the configuration %j stops the start", (configuration, message) => {
  expect(() => configOf(configuration)).toThrow(message);
});

import { expect, test } from "vitest";
import { MemoryJournal } from "../../../src/store/journal.ts";
import { testEngine } from "../../support/engine.ts";

const PODS = "/api/v1/namespaces/default/pods";
const JOBS = "/apis/batch/v1/namespaces/default/jobs";
const options = { allowPrivileged: false };
const container = (name, privileged?) => ({ name, image: "a", securityContext: { privileged } });
const pod = (spec) => ({ metadata: { name: "p" }, spec: { containers: [container("a")], ...spec } });

// The messages are kube-apiserver's.
test.each([
  [{ containers: [container("a", true)] }, "spec.containers[0].securityContext.privileged: Forbidden: disallowed"],
  [{ initContainers: [container("b", true)] }, "spec.initContainers[0].securityContext.privileged: Forbidden"],
  [
    { hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } },
    "spec: Forbidden: hostProcess containers are disallowed by cluster policy",
  ],
])("%j is refused in a pod and in a template", async (spec, message) => {
  const { admin } = await testEngine({ options });
  const job = { metadata: { name: "p" }, spec: { template: { spec: pod({ ...spec, restartPolicy: "Never" }).spec } } };
  expect((await admin.post(PODS, pod(spec))).body.message).toContain(`Pod "p" is invalid: ${message}`);
  expect((await admin.post(JOBS, job)).body.message).toContain(`Job.batch "p" is invalid: spec.template.${message}`);
});

test("a plain pod passes, and cannot gain a privileged ephemeral container", async () => {
  const { admin } = await testEngine({ options });
  expect((await admin.post(PODS, pod({ containers: [container("a", false)] }))).code).toBe(201);
  const debug = (privileged) =>
    admin.patch(`${PODS}/p/ephemeralcontainers`, { spec: { ephemeralContainers: [container("d", privileged)] } });
  expect([(await debug(true)).code, (await debug(false)).code]).toEqual([422, 200]);
});

test("a privileged pod from before can be labelled and deleted, but runs no other image", async () => {
  const journal = new MemoryJournal();
  const earlier = await testEngine({ journal });
  expect((await earlier.admin.post(PODS, pod({ containers: [container("a", true)] }))).code).toBe(201);
  await earlier.stop();
  const { admin } = await testEngine({ journal, options });
  const newImage = { spec: { containers: [{ name: "a", image: "b" }] } };
  expect((await admin.patch(`${PODS}/p`, newImage, "strategic")).code).toBe(422);
  expect((await admin.patch(`${PODS}/p`, { metadata: { labels: { a: "b" } } })).code).toBe(200);
  expect((await admin.delete(`${PODS}/p`)).code).toBe(200);
});

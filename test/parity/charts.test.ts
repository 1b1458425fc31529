// A brief run of `npm run parity:charts`.
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeWith } from "../support/programs.ts";
import { startCluster } from "./charts/cluster.mjs";
import { generateInstall } from "./charts/generator.mjs";
import { judgeRoles, judgeVerb, withoutEachVerb } from "./charts/oracle.mjs";
import { runTrial } from "./charts/trial.mjs";

const PROGRAMS = ["openssl", "etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "helm"];

describeWith(PROGRAMS, "preflight's roles on kube-apiserver", () => {
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  const attempt = (install, roles) => runTrial(cluster, install, roles);
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster?.stop());

  test.each([
    [5, "impossible"],
    [14, "installs"],
    [24, "installs"],
  ])("the install of seed %i %s", { timeout: 240_000 }, async (seed, verdict) => {
    expect(await judgeRoles(attempt, generateInstall(seed))).toMatchObject({ verdict });
  });

  test("a verb that is taken away is missed, and a spare one is not", { timeout: 240_000 }, async () => {
    const install = generateInstall(1);
    const { roles, reference } = await judgeRoles(attempt, install);
    roles.find(({ rules }) => rules).rules.push({ apiGroups: [""], resources: ["nodes"], verbs: ["get"] });
    const lessened = [...withoutEachVerb(roles)];
    const without = (name) =>
      judgeVerb(attempt, install, lessened.find(({ verb }) => verb.startsWith(name)).roles, reference);
    expect([await without("delete"), await without("get nodes")]).toEqual(["needed", "unused"]);
  });
});

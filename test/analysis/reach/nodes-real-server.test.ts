// The requests that lead to a node, on the real kube-apiserver. No kubelet runs, so a test ends where the pod is stored.
import { expect, test } from "vitest";
import { reach } from "../../../src/analysis/reach/reach.ts";
import { gainText } from "../../../src/analysis/reach/text.ts";
import { parseSubject } from "../../../src/analysis/shared/subjects.ts";
import { object, pod } from "../../parity/lib/objects.mjs";
import { modelOf } from "../../support/access-model.ts";
import { ALICE, BASE, grant, rule, SHOP } from "../../support/reach.ts";
import { describeOnRealServer, must, until } from "../../support/reach-real-server.ts";

const ENFORCE = "pod-security.kubernetes.io/enforce";
const KEEPER = "ServiceAccount shop/keeper";
const PRIVILEGED = { securityContext: { privileged: true } };
const CONFINED = {
  securityContext: {
    allowPrivilegeEscalation: false,
    runAsNonRoot: true,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  },
};
const CONTROLLERS = [
  ..."serviceaccount clusterrole-aggregation root-ca-cert-publisher".split(" "),
  ..."ephemeral-volume persistentvolume-binder".split(" "),
];
const CREATES_PODS = rule("create", "pods");

const app = (rest = {}) => ({ name: "app", image: "app", ...rest });
const web = (container = {}, spec = {}, ns = "shop") =>
  pod(ns, "web", { nodeName: "node-a", containers: [app(container)], ...spec });
const at = (level, name = "shop") =>
  object("v1", "Namespace", name, undefined, { metadata: { labels: { [ENFORCE]: level } } });
const kindsToNode = ({ steps }) => [
  ...new Set(steps.filter(({ gain }) => gain.kind === "node").map(({ kind }) => kind)),
];
const levels = ({ closed }) => [...new Set(closed.map(({ by }) => by.level))];
/** Admission reads namespaces from a cache, so this waits until it refuses a privileged pod. */
const enforced = ({ admin }) =>
  until(
    async () => (await admin.post(`${SHOP}/pods?dryRun=All`, pod("shop", "probe", web(PRIVILEGED).spec))).code === 403,
  );
const unenforced = ({ admin }) =>
  until(() => admin.post(`${SHOP}/pods?dryRun=All`, pod("shop", "probe", web(PRIVILEGED).spec)));

const isNamespace = ({ kind }) => kind === "Namespace";

/** The scene's own namespaces take the place of the usual ones. */
function reachOf(objects, subject = "alice") {
  const model = modelOf([...BASE.filter((each) => !isNamespace(each)), ...objects.flat()]);
  expect(model.inventory.problems).toEqual([]);
  const answer = reach(model, { subject: parseSubject(subject) });
  return { ...answer, claims: answer.steps.map(({ kind, gain }) => `${kind}: ${gainText(gain)}`) };
}

describeOnRealServer(
  "the ways to a node",
  (unlabelled) => {
    /** Labels the namespaces last, so that a pod of the scene can break its namespace's level. */
    async function scene(objects, subject = "alice") {
      const stage = await unlabelled([], subject);
      await unenforced(stage);
      await stage.create(
        objects.flat().filter((each) => !isNamespace(each)),
        objects.flat().filter(isNamespace),
      );
      return { ...stage, ...reachOf(objects, subject) };
    }

    test("a privileged pod on a node of one's choice, unless Pod Security refuses it", async () => {
      const hit = await scene([grant(ALICE, "shop", CREATES_PODS)]);
      expect(kindsToNode(hit)).toEqual(["container-escape"]);
      expect((await must(hit.alice.post(`${SHOP}/pods`, web(PRIVILEGED)))).spec.nodeName).toBe("node-a");
      const miss = await scene([at("baseline"), grant(ALICE, "shop", CREATES_PODS)]);
      await enforced(miss);
      expect([kindsToNode(miss), levels(miss)]).toEqual([[], ["baseline"]]);
      expect((await miss.alice.post(`${SHOP}/pods`, web(PRIVILEGED))).code).toBe(403);
      expect(miss.claims).toContain(`create-pod: ${KEEPER}`);
      await must(miss.alice.post(`${SHOP}/pods`, web({}, { serviceAccountName: "keeper" })));
      expect(await miss.prizeWith(await until(() => miss.podToken("web")))).toBe(200);
    });

    test.each([
      ["patch", "", true],
      ["update", "/status", true],
      ["update", "/finalize", true],
      ["get", "", false],
    ])("relabelling with %s on namespaces%s", async (verb, subresource, works) => {
      const stage = await scene([
        at("restricted"),
        grant(ALICE, "shop", CREATES_PODS, rule(verb, `namespaces${subresource}`)),
      ]);
      await enforced(stage);
      expect(kindsToNode(stage)).toEqual(works ? ["relabel-namespace"] : []);
      const stored = await must(stage.admin.get(SHOP));
      stored.metadata.labels[ENFORCE] = "privileged";
      const written = await (verb === "update"
        ? stage.alice.put(SHOP + subresource, stored)
        : stage.alice.patch(SHOP, at("privileged")));
      expect(written.code).toBe(works ? 200 : 403);
      if (works) await unenforced(stage);
      expect((await stage.alice.post(`${SHOP}/pods`, web(PRIVILEGED))).code).toBe(works ? 201 : 403);
    });

    test("a PersistentVolume under restricted, with no right on PVCs", async () => {
      const size = { accessModes: ["ReadWriteOnce"], storageClassName: "" };
      const disk = object("v1", "PersistentVolume", "disk", undefined, {
        spec: { ...size, capacity: { storage: "1Gi" }, hostPath: { path: "/" } },
      });
      const volumeClaimTemplate = {
        spec: { ...size, volumeName: "disk", resources: { requests: { storage: "1Gi" } } },
      };
      const rights = [at("restricted"), grant(ALICE, "shop", CREATES_PODS)];
      const hit = await scene([...rights, grant(ALICE, null, rule("create", "persistentvolumes"))]);
      await enforced(hit);
      expect(kindsToNode(hit)).toEqual(["host-volume"]);
      await must(hit.alice.post("/api/v1/persistentvolumes", disk));
      await must(
        hit.alice.post(`${SHOP}/pods`, web(CONFINED, { volumes: [{ name: "v", ephemeral: { volumeClaimTemplate } }] })),
      );
      await until(
        async () => (await hit.admin.get(`${SHOP}/persistentvolumeclaims/web-v`)).body.status?.phase === "Bound",
      );
      const miss = await scene(rights);
      expect([kindsToNode(miss), (await miss.alice.post("/api/v1/persistentvolumes", disk)).code]).toEqual([[], 403]);
    });

    test("a privileged ephemeral container, unless Pod Security refuses it", async () => {
      const add = ({ alice }, rest) =>
        alice.patch(`${SHOP}/pods/web/ephemeralcontainers`, {
          spec: { ephemeralContainers: [app({ name: "x", ...rest })] },
        });
      const objects = [
        grant(ALICE, "shop", rule("patch", "pods/ephemeralcontainers")),
        web({}, { serviceAccountName: "keeper" }),
      ];
      const hit = await scene(objects);
      expect([kindsToNode(hit), (await add(hit, PRIVILEGED)).code]).toEqual([["container-escape"], 200]);
      const miss = await scene([...objects, at("baseline")]);
      await enforced(miss);
      expect([kindsToNode(miss), (await add(miss, PRIVILEGED)).code]).toEqual([[], 403]);
      expect([miss.claims.includes(`ephemeral-container: ${KEEPER}`), (await add(miss, {})).code]).toEqual([true, 200]);
    });

    test("a new image in a privileged pod, unless the pod breaks its namespace's level", async () => {
      const change = async ({ alice }) =>
        (await alice.patch(`${SHOP}/pods/web`, { spec: { containers: [app({ image: "other" })] } }, "strategic")).code;
      const objects = [grant(ALICE, "shop", rule("patch", "pods")), web(PRIVILEGED)];
      const hit = await scene(objects);
      expect([kindsToNode(hit), await change(hit)]).toEqual([["container-escape"], 200]);
      const miss = await scene([...objects, at("baseline")]);
      await enforced(miss);
      expect([miss.claims, levels(miss), await change(miss)]).toEqual([[], ["baseline"], 403]);
    });

    test("a node gets the token that a CSI driver asks for", async () => {
      const driver = (audience) =>
        object("storage.k8s.io/v1", "CSIDriver", "d.example", undefined, { spec: { tokenRequests: [{ audience }] } });
      const volumes = [{ name: "v", csi: { driver: "d.example" } }];
      const quiet = web({}, { serviceAccountName: "keeper", automountServiceAccountToken: false, volumes });
      const hit = await scene([driver(""), quiet], "node/node-a");
      expect(hit.claims).toContain(`node-token: ${KEEPER}`);
      expect(await hit.prizeWith(await until(() => hit.podToken("web")))).toBe(200);
      const miss = await scene([driver("vault"), quiet], "node/node-a");
      await until(() => miss.podToken("web", ["vault"]));
      expect([miss.claims, (await miss.podToken("web")).code]).toEqual([[], 403]);
      const writing = grant(
        { kind: "User", name: "system:node:node-a" },
        null,
        rule("patch", "csidrivers.storage.k8s.io"),
      );
      const changed = await scene([driver("vault"), quiet, writing], "node/node-a");
      expect(changed.claims).toContain(`node-token: ${KEEPER}`);
      await must(changed.kubelet.patch("/apis/storage.k8s.io/v1/csidrivers/d.example", { spec: driver("").spec }));
      expect(await changed.prizeWith(await until(() => changed.podToken("web")))).toBe(200);
    });

    test("a namespace of one's own making has no level", async () => {
      const names = ["shop", "vault", "other", "default", "kube-system", "kube-public", "kube-node-lease"];
      const locked = names.map((name) => at("baseline", name));
      const fresh = object("v1", "Namespace", "fresh");
      const miss = await scene([locked, grant(ALICE, null, CREATES_PODS)]);
      const firstSteps = ({ steps }) => kindsToNode({ steps: steps.filter(({ depth }) => depth === 1) });
      expect([firstSteps(miss), (await miss.alice.post("/api/v1/namespaces", fresh)).code]).toEqual([[], 403]);
      const hit = await scene([locked, grant(ALICE, null, CREATES_PODS, rule("create", "namespaces"))]);
      expect(firstSteps(hit)).toEqual(["container-escape"]);
      await must(hit.alice.post("/api/v1/namespaces", fresh));
      await until(() => hit.alice.post("/api/v1/namespaces/fresh/pods", web(PRIVILEGED, {}, "fresh")));
    });
  },
  { controllerFlags: { controllers: CONTROLLERS.join() } },
);

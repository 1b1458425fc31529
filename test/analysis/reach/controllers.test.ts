// Controllers that apply for others. No controller runs here: what each setting means is from its makers' manual.
import { describe, expect, test } from "vitest";
import { matchPattern } from "../../../src/analysis/reach/controllers/patterns.ts";
import { validateController } from "../../../src/analysis/reach/controllers/table.ts";
import { reach } from "../../../src/analysis/reach/reach.ts";
import { gainText } from "../../../src/analysis/reach/text.ts";
import { binding, namespace, object, role, serviceAccount } from "../../parity/lib/objects.mjs";
import { modelOf } from "../../support/access-model.ts";
import { ALICE, grant, rule } from "../../support/reach.ts";

const account = (ns, name) => ({ kind: "ServiceAccount", namespace: ns, name });
const admin = (ns, name, where = null) => [
  serviceAccount(ns, name),
  binding(where, `${ns}-${name}`, role(null, "cluster-admin"), [account(ns, name)]),
];
const deployment = (ns, name, container) =>
  object("apps/v1", "Deployment", name, ns, {
    spec: {
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: { app: name } },
        spec: { serviceAccountName: name, containers: [{ name: "manager", image: "manager", ...container }] },
      },
    },
  });

function ask(objects, controllers = undefined) {
  const model = modelOf([...["shop", "other"].map(namespace), ...objects.flat(3)]);
  expect(model.inventory.problems).toEqual([]);
  return reach(model, { subject: ALICE }, { controllers });
}

/** What controllers lend to alice at once. */
function lent(objects, controllers = undefined) {
  const steps = ask(objects, controllers).steps.filter(({ kind, depth }) => kind === "controller" && depth === 1);
  for (const { assumes } of steps) expect(assumes).toBeTruthy();
  return steps.map(({ gain }) => gainText(gain).replace("ServiceAccount ", ""));
}

describe("Flux", () => {
  const KUSTOMIZATIONS = "kustomizations.kustomize.toolkit.fluxcd.io";
  const RELEASES = "helmreleases.helm.toolkit.fluxcd.io";
  const REPOSITORIES = "gitrepositories.source.toolkit.fluxcd.io";
  const OWN = "flux-system/kustomize-controller";
  const LOCKDOWN = ["--default-service-account=default", "--no-cross-namespace-refs=true"];
  const flux = (args = [], name = "kustomize-controller", ns = "flux-system") => [
    admin(ns, name),
    deployment(ns, name, { args }),
  ];
  const tenant = (ns = "shop") => grant(ALICE, ns, rule("create", KUSTOMIZATIONS), rule("create", REPOSITORIES));
  const kustomization = (ns, spec) => object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "app", ns, { spec });
  const repository = (ns) => object("source.toolkit.fluxcd.io/v1", "GitRepository", "repo", ns);
  const sourceRef = { kind: "GitRepository", name: "repo" };

  test.each([
    [[], true],
    [["--no-cross-namespace-refs=true"], true],
    [["--default-service-account="], true],
    [["--default-service-account=default", "--default-service-account="], true],
    [[...LOCKDOWN, "--insecure-kubeconfig-exec"], true],
    [["--default-service-account=default"], false],
    [["--default-service-account", "default"], false],
    [LOCKDOWN, false],
    [["--watch-all-namespaces=false"], false],
  ])("with %j a tenant is cluster-admin: %s", (args, isOpen) => {
    expect(ask([flux(args), tenant()]).clusterAdmin).toBe(isOpen);
  });

  test("a ServiceAccount alone counts as a controller without lockdown, in any namespace", () => {
    expect(lent([admin("gitops", "kustomize-controller"), tenant()])).toContain("gitops/kustomize-controller");
  });

  test("it is known by its image under another name", () => {
    const renamed = deployment("gitops", "applier", { image: "example.com/fluxcd/kustomize-controller:v1.7.0" });
    expect(lent([admin("gitops", "applier"), renamed, tenant()])).toContain("gitops/applier");
  });

  test("each controller, and each shard, has its own lockdown", () => {
    const both = [flux(LOCKDOWN), flux([], "helm-controller")];
    expect(ask([both, tenant()]).clusterAdmin).toBe(false);
    expect(lent([both, grant(ALICE, "shop", rule("create", RELEASES))])).toContain("flux-system/helm-controller");
    const shard = deployment("flux-system", "kustomize-controller", {});
    shard.metadata.name = "shard";
    expect(lent([flux(LOCKDOWN), shard, tenant()])).toContain(OWN);
  });

  test("one that only a binding names is not installed, if its sibling is", () => {
    const [, bound] = admin("flux-system", "helm-controller");
    const releases = grant(ALICE, "shop", rule("create", RELEASES));
    expect([ask([bound, releases]).clusterAdmin, lent([flux(LOCKDOWN), bound, releases])]).toEqual([true, []]);
  });

  test("under lockdown it lends every account of the object's namespace, and no other", () => {
    const accounts = [admin("shop", "deployer", "other"), admin("other", "boss")];
    expect(lent([flux(LOCKDOWN), accounts, tenant()]).sort()).toEqual(["shop/default", "shop/deployer"]);
    expect(lent([flux(LOCKDOWN), tenant("flux-system")])).toContain(OWN);
  });

  test("it lends no account that it may not impersonate", () => {
    const weak = deployment("flux-system", "kustomize-controller", { args: LOCKDOWN });
    expect(lent([weak, admin("shop", "deployer"), tenant()])).toEqual([]);
  });

  test("an object needs a source, which is of its own namespace under --no-cross-namespace-refs", () => {
    const [creates, patches] = ["create", "patch"].map((verb) => grant(ALICE, "shop", rule(verb, KUSTOMIZATIONS)));
    const confined = flux(["--no-cross-namespace-refs"]);
    expect(lent([flux(), creates])).toContain(OWN);
    expect(lent([confined, repository("other"), creates])).toEqual([]);
    expect(lent([confined, repository("shop"), creates])).toContain(OWN);
    expect(lent([confined, patches])).toContain(OWN);
  });

  test("whoever changes a source gets the account of each object that uses it", () => {
    const changes = (target = REPOSITORIES, name = "repo") => [
      repository("shop"),
      grant(ALICE, "shop", rule("patch", target, name)),
    ];
    const near = kustomization("shop", { sourceRef });
    const far = kustomization("other", { sourceRef: { ...sourceRef, namespace: "shop" }, serviceAccountName: "boss" });
    expect(lent([flux(), near, changes()])).toEqual([OWN]);
    expect(lent([flux(), near, changes(`${REPOSITORIES}/status`)])).toEqual([OWN]);
    expect(lent([flux(LOCKDOWN), near, changes()])).toEqual(["shop/default"]);
    expect(lent([flux(), far, changes()])).toEqual(["other/boss"]);
    expect(lent([flux(LOCKDOWN), far, changes()])).toEqual([]);
    expect(lent([flux(), near, changes(REPOSITORIES, "another")])).toEqual([]);
    expect(lent([flux(), changes()])).toEqual([]);
    const remote = kustomization("shop", { sourceRef, kubeConfig: { secretRef: { name: "far" } } });
    expect(lent([flux(), remote, changes()])).toEqual([]);
  });

  test("a source that is missing can be made", () => {
    const objects = [flux(), kustomization("shop", { sourceRef }), grant(ALICE, "shop", rule("create", REPOSITORIES))];
    expect([lent(objects), lent([objects, repository("shop")])]).toEqual([[OWN], []]);
  });

  test("a release's chart and values count as its sources", () => {
    const release = (spec) => [
      flux([], "helm-controller"),
      object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", "shop", { spec }),
    ];
    const chart = object("source.toolkit.fluxcd.io/v1", "HelmChart", "chart", "shop", { spec: { sourceRef } });
    const patches = (target, name) => grant(ALICE, "shop", rule("patch", target, name));
    const values = release({ valuesFrom: [{ kind: "ConfigMap", name: "values" }] });
    for (const objects of [
      [release({ chart: { spec: { sourceRef } } }), patches(REPOSITORIES, "repo")],
      [release({ chartRef: { kind: "HelmChart", name: "chart" } }), chart, patches(REPOSITORIES, "repo")],
      [values, patches("configmaps", "values")],
    ])
      expect(lent(objects)).toEqual(["flux-system/helm-controller"]);
    expect(lent([values, patches("configmaps", "another")])).toEqual([]);
  });

  test("a policy closes the way to an account that it refuses, and to no other", () => {
    const GROUP = "admissionregistration.k8s.io/v1";
    const resourceRules = [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["kustomizations"] }];
    const validations = [{ expression: "object.spec.serviceAccountName != 'deployer'" }];
    const objects = [
      flux(LOCKDOWN),
      admin("shop", "deployer"),
      tenant(),
      object(GROUP, "ValidatingAdmissionPolicy", "not-deployer", undefined, {
        spec: { matchConstraints: { resourceRules }, validations },
      }),
      object(GROUP, "ValidatingAdmissionPolicyBinding", "all", undefined, {
        spec: { policyName: "not-deployer", validationActions: ["Deny"] },
      }),
    ];
    expect(lent(objects)).toEqual(["shop/default"]);
    expect(ask(objects).closed).toMatchObject([
      { kind: "controller", namespace: "shop", by: { name: "not-deployer" } },
    ]);
  });

  test("without the controller, the right is named", () => {
    const { clusterAdmin, notFollowed } = ask([tenant()]);
    expect(clusterAdmin).toBe(false);
    expect(notFollowed.flatMap(({ rights }) => rights).map(({ resource }) => resource)).toContain(KUSTOMIZATIONS);
  });
});

describe("Argo CD", () => {
  const NAME = "argocd-application-controller";
  const OWN = `argocd/${NAME}`;
  const ALL = [{ group: "*", kind: "*" }];
  const argo = (container = {}) => [admin("argocd", NAME), deployment("argocd", NAME, container)];
  const everywhere = argo({ args: [`/usr/local/bin/${NAME}`, "--application-namespaces=*"] });
  const writes = (ns, plural = "applications") => grant(ALICE, ns, rule("create", `${plural}.argoproj.io`));
  const configMap = (name, data) => object("v1", "ConfigMap", name, "argocd", { data });
  const to = (...names) => names.map((each) => ({ server: "https://kubernetes.default.svc", namespace: each }));
  const project = (spec, name = "team") =>
    object("argoproj.io/v1alpha1", "AppProject", name, "argocd", {
      spec: {
        sourceRepos: ["https://example.com/team"],
        sourceNamespaces: ["shop"],
        destinations: to("shop"),
        ...spec,
      },
    });
  const wide = project({ clusterResourceWhitelist: ALL });
  const OWNS_SHOP = "every right in namespace shop";

  test("an Application in its own namespace uses the default project, unless that is emptied", () => {
    expect(lent([admin("argocd", NAME), writes("argocd")])).toEqual([OWN]);
    expect(lent([admin("gitops", `main-${NAME}`), writes("gitops")])).toEqual([`gitops/main-${NAME}`]);
    expect(lent([admin("argocd", NAME), writes("shop")])).toEqual([]);
    const emptied = project({ sourceRepos: [], destinations: [] }, "default");
    expect(lent([argo(), emptied, writes("argocd")])).toEqual([]);
    const deletes = (name) => grant(ALICE, null, rule("delete", "appprojects.argoproj.io", name));
    expect(lent([argo(), emptied, writes("argocd"), deletes("default")])).toEqual([OWN]);
    expect(lent([argo(), emptied, writes("argocd"), deletes("team")])).toEqual([]);
    expect(lent([argo(), emptied, project({ sourceNamespaces: [] }), writes("argocd")])).toEqual([OWNS_SHOP]);
  });

  const variable = { name: "ARGOCD_APPLICATION_NAMESPACES" };
  const valueFrom = { configMapKeyRef: { name: "argocd-cmd-params-cm", key: "application.namespaces" } };
  const stock = argo({ env: [{ ...variable, valueFrom }] });
  const parameters = (value) => configMap("argocd-cmd-params-cm", { "application.namespaces": value });
  test.each([
    ["a flag", argo({ args: ["--application-namespaces", "a, sh*"] }), true],
    ["a script", argo({ command: ["sh", "-c", `exec ${NAME} --application-namespaces "a, shop"`] }), true],
    ["a variable", argo({ env: [{ ...variable, value: "/^s.*p$/" }] }), true],
    ["the ConfigMap", [stock, parameters("a, shop")], true],
    ["a ConfigMap that is in no source", stock, true],
    ["a flag for others", argo({ args: ["--application-namespaces=shop-*"] }), false],
    ["a ConfigMap for others", [stock, parameters("other")], false],
    ["an empty ConfigMap", [stock, configMap("argocd-cmd-params-cm")], false],
    ["nothing", argo(), false],
  ])("further namespaces by %s", (_, objects, isOpen) => {
    expect(lent([objects, wide, writes("shop")])).toEqual(isOpen ? [OWN] : []);
  });

  const RBAC_KINDS = [{ group: "rbac.authorization.k8s.io", kind: "*" }];
  test.each([
    [{}, [OWNS_SHOP]],
    [{ sourceNamespaces: ["other"] }, []],
    [{ sourceRepos: [] }, []],
    [{ destinations: [{ server: "https://far.example.com", namespace: "*" }] }, []],
    [{ destinations: [{ name: "in-cluster", namespace: "sh*" }] }, [OWNS_SHOP]],
    [{ destinations: to("*", "!argocd", "!kube-*", "!other", "!default") }, [OWNS_SHOP]],
    [{ clusterResourceWhitelist: RBAC_KINDS }, [OWN]],
    [{ clusterResourceWhitelist: RBAC_KINDS, destinations: to("later-*") }, [OWN]],
    [{ clusterResourceWhitelist: RBAC_KINDS, clusterResourceBlacklist: ALL }, [OWNS_SHOP]],
    [{ clusterResourceWhitelist: [{ group: "", kind: "Namespace" }] }, [OWNS_SHOP]],
    [{ namespaceResourceBlacklist: RBAC_KINDS }, ["the rights of ClusterRole edit in namespace shop"]],
    [{ namespaceResourceWhitelist: [{ group: "", kind: "Service" }] }, []],
  ])("a project with %j lends %j", (spec, gains) => {
    expect(lent([everywhere, project(spec), writes("shop")])).toEqual(gains);
  });

  test("a project that deploys to Argo CD's namespace is no limit", () => {
    const apps = project({
      destinations: to("argocd"),
      namespaceResourceWhitelist: [{ group: "argoproj.io", kind: "*" }],
    });
    expect(ask([everywhere, apps, writes("shop")]).clusterAdmin).toBe(true);
  });

  test("a project inherits from a global one", () => {
    const objects = [
      everywhere,
      project({}),
      project({ sourceNamespaces: [], clusterResourceWhitelist: ALL }, "base"),
      writes("shop"),
    ];
    expect(lent(objects)).toEqual([OWNS_SHOP]);
    expect(lent([objects, configMap("argocd-cm", { globalProjects: "- projectName: base\n" })])).toEqual([OWN]);
  });

  test("whoever also writes projects has no limit", () => {
    expect(lent([everywhere, writes("shop"), writes("argocd", "appprojects")])).toEqual([OWN]);
    expect(lent([everywhere, writes("argocd", "appprojects")])).toEqual([]);
  });

  test("with impersonation it lends the first account that matches", () => {
    const [shop, any] = to("shop", "*");
    const destinationServiceAccounts = [
      { ...shop, defaultServiceAccount: "deployer" },
      { ...any, defaultServiceAccount: "other:boss" },
    ];
    const base = (destinations, accounts = destinationServiceAccounts) => [
      everywhere,
      project({ clusterResourceWhitelist: ALL, destinations, destinationServiceAccounts: accounts }),
      writes("shop"),
    ];
    const on = (more = {}) => configMap("argocd-cm", { "application.sync.impersonation.enabled": "true", ...more });
    expect(lent(base([shop]))).toEqual([OWN]);
    expect(lent([base([shop]), on()])).toEqual(["shop/deployer"]);
    expect(lent([base([any]), on()]).sort()).toEqual(["other/boss", "shop/deployer"]);
    expect(lent([base([shop], []), on()])).toEqual([]);
    expect(lent([base([shop], []), on({ "application.sync.impersonation.enforced": "false" })])).toEqual([OWN]);
    expect(lent([base([shop]), on(), grant(ALICE, "argocd", rule("patch", "configmaps", "argocd-cm"))])).toContain(OWN);
  });

  test("an ApplicationSet makes Applications where its controller reads it", () => {
    const SETS = "argocd-applicationset-controller";
    const sets = (...args) => deployment("argocd", SETS, { args });
    expect(lent([argo(), sets(), writes("argocd", "applicationsets")])).toEqual([OWN, `argocd/${SETS}`]);
    const tenant = [everywhere, wide, writes("shop", "applicationsets")];
    expect(lent([tenant, sets("--applicationset-namespaces=shop")])).toEqual([OWN]);
    expect(lent([tenant, sets()])).toEqual([]);
  });

  test.each([
    ["team-?-*", "team-a-dev", true],
    ["*a*b", "aab-a", false],
    ["", "", true],
    ["/^((?!vault).)*$/", "vault", false],
    ["/^(a+)+$/", "a", undefined],
    ["{a,b}", "c", undefined],
  ])("the pattern %j on %j is %s", (pattern, text, expected) => {
    expect(matchPattern(pattern, text)).toBe(expected);
  });
});

describe("an entry of a rules file", () => {
  const entry = { name: "deployer", serviceAccount: "ops/deployer", resources: ["releases.example.com"] };
  const objects = [admin("ops", "deployer"), grant(ALICE, "shop", rule("create", "releases.example.com"))];

  test.each([
    [{}, ["ops/deployer"]],
    [{ serviceAccount: "deployer", namespaces: ["sh*"] }, ["ops/deployer"]],
    [{ lends: "namespace-accounts" }, ["shop/default"]],
    [{ namespaces: ["ops"] }, []],
    [{ serviceAccount: "other/deployer" }, []],
    [{ resources: ["charts.example.com"] }, []],
  ])("with %j lends %j", (change, gains) => {
    expect(validateController({ ...entry, ...change })).toEqual([]);
    expect(lent(objects, [{ ...entry, ...change }])).toEqual(gains);
  });

  test.each([
    [{ resource: [] }, "resource"],
    [{ product: "Flux" }, "product"],
    [{ name: undefined }, "name"],
    [{ serviceAccount: "sa/ops/deployer" }, "serviceAccount"],
    [{ resources: ["Release"] }, "resources"],
    [{ namespaces: [] }, "namespaces"],
    [{ lends: "all" }, "lends"],
  ])("%j is refused", (change, field) => {
    expect(validateController({ ...entry, ...change })).toEqual([{ field, message: expect.stringContaining(field) }]);
  });
});

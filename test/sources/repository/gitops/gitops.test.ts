// biome-ignore-all lint/suspicious/noTemplateCurlyInString: These are Flux's variables.
import { execFileSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { repositoryId } from "../../../../src/sources/repository/gitops/checkout.ts";
import { readRoots } from "../../../../src/sources/repository/roots.ts";
import { folderWith } from "../../../support/folder.ts";
import { describeWith } from "../../../support/programs.ts";

const URL = "https://git.example/acme/fleet";
const RBAC = "rbac.authorization.k8s.io";
const object = (apiVersion, kind, name, namespace?, fields = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...fields,
});
const binding = (role, user = "ann", namespace?) =>
  object(`${RBAC}/v1`, "RoleBinding", user.replace(/\W/g, ""), namespace, {
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
    subjects: [{ kind: "User", name: user }],
  });
const flux = (group, kind) => (name, spec) =>
  object(`${group}.toolkit.fluxcd.io/v1`, kind, name, "flux-system", { spec });
const sourceRef = { kind: "GitRepository", name: "flux-system" };
const gitRepository = (name, spec = {}) =>
  flux("source", "GitRepository")(name, { url: URL, ref: { branch: "main" }, ...spec });
const kustomization = (path, spec = {}) =>
  flux("kustomize", "Kustomization")(path.replace(/\W/g, ""), { sourceRef, path, targetNamespace: "shop", ...spec });
const release = (spec = {}, chart = {}) =>
  flux("helm", "HelmRelease")("tool", { chart: { spec: { chart: "./chart", sourceRef, ...chart } }, ...spec });
const configMap = (name, data) => object("v1", "ConfigMap", name, "flux-system", { data });
const encrypted = (name, key, cipher = "AAAA") =>
  object("v1", "Secret", name, "flux-system", { stringData: { [key]: `ENC[AES256_GCM,data:${cipher},type:str]` } });
const destination = { server: "https://kubernetes.default.svc", namespace: "shop" };
const application = (source, spec = {}, name = "app") =>
  object("argoproj.io/v1alpha1", "Application", name, "argocd", {
    spec: { destination, source: { repoURL: URL, ...source }, ...spec },
  });
const applicationSet = (generators, path, spec = {}, namespace = "shop") =>
  object("argoproj.io/v1alpha1", "ApplicationSet", "set", "argocd", {
    spec: {
      generators,
      template: application({ path }, { destination: { ...destination, namespace } }, path),
      ...spec,
    },
  });
const toAdmin = [
  { target: { kind: "RoleBinding" }, patch: '[{"op":"replace","path":"/roleRef/name","value":"admin"}]' },
];
const APP = { "app/rbac.yaml": binding("view") };
const CHART = {
  "chart/Chart.yaml": "apiVersion: v2\nname: tool\nversion: 1.0.0\n",
  "chart/values.yaml": "role: view\n",
  "chart/templates/rbac.yaml": JSON.stringify(binding("{{ .Values.role | default `none` }}", "{{ .Release.Name }}")),
};

function repository(files, remote: string | null = `${URL}.git`) {
  const texts = Object.entries(files).map(([path, content]) => [
    path,
    typeof content === "string"
      ? content
      : [content]
          .flat()
          .map((one) => `---\n${JSON.stringify(one)}\n`)
          .join(""),
  ]);
  const folder = folderWith(Object.fromEntries(texts));
  const git = (...args) => execFileSync("git", ["-C", folder, ...args]);
  git("init", "-q", "-b", "feature");
  if (remote) git("remote", "add", "origin", remote);
  return folder;
}

const grantsIn = ({ manifests }) =>
  manifests
    .filter(({ object }) => object.kind === "RoleBinding")
    .map(({ object }) => `${object.subjects[0].name}: ${object.roleRef.name} in ${object.metadata.namespace}`)
    .sort();

/** Follows the objects, which lie in a file of their own beside the others. */
async function follow(objects, files = {}, remote?: string | null) {
  const [root] = await readRoots([`${repository({ "sync.yaml": objects, ...files }, remote)}/sync.yaml`], {});
  const digest = root.blindSpots.map((spot) => spot.digest).join();
  return { ...root, grants: grantsIn(root), gaps: root.blindSpots.map(({ message }) => message), digest };
}

function describeWithTools(name, body) {
  describeWith(["kubectl", "helm"], name, (programs) => {
    const folders = Object.values(programs).map((program) => dirname(program));
    beforeAll(() => void vi.stubEnv("PATH", [...folders, process.env.PATH].join(delimiter)));
    afterAll(() => void vi.unstubAllEnvs());
    body();
  });
}

const gap = (pattern) => [expect.stringMatching(pattern)];

describeWithTools("a Kustomization", () => {
  test("applies a plain folder in its target namespace, with its patches and labels", async () => {
    const commonMetadata = { labels: { team: "a" } };
    const { grants, gaps, manifests } = await follow(kustomization("./app", { patches: toAdmin, commonMetadata }), APP);
    expect({ grants, gaps }).toEqual({ grants: ["ann: admin in shop"], gaps: [] });
    expect(manifests.at(-1)).toMatchObject({
      file: expect.stringMatching(/app.rbac.yaml$/),
      object: { metadata: commonMetadata },
    });
  });

  test("adds its components to the folder's own kustomization", async () => {
    const files = {
      ...APP,
      "app/kustomization.yaml": "resources: [rbac.yaml]\nnamespace: own\n",
      "extra/kustomization.yaml":
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [rbac.yaml]\n",
      "extra/rbac.yaml": binding("edit", "bob"),
    };
    const { grants } = await follow(kustomization("app", { components: ["../extra"], targetNamespace: null }), files);
    expect(grants).toEqual(["ann: view in own", "bob: edit in own"]);
  });

  test("takes variables from a ConfigMap that another one applies, and its own over those", async () => {
    const postBuild = { substitute: { WHO: "eve" }, substituteFrom: [{ kind: "ConfigMap", name: "vars" }] };
    const objects = [kustomization("app", { postBuild }), kustomization("vars", { targetNamespace: null })];
    const files = {
      "app/a.yaml": binding("${ROLE}${UNSET}", "${WHO}"),
      "vars/a.yaml": configMap("vars", { ROLE: "admin", WHO: "ann" }),
    };
    expect(await follow(objects, files)).toMatchObject({ grants: ["eve: admin in shop"], gaps: [] });
  });

  test("substitutes nothing without variables, or where an object forbids it", async () => {
    const written = binding("${ROLE:=view}");
    const annotations = { "kustomize.toolkit.fluxcd.io/substitute": "disabled" };
    const postBuild = { substitute: { ROLE: "admin" } };
    const kept = ["ann: ${ROLE:=view} in shop"];
    expect((await follow(kustomization("app"), { "app/a.yaml": written })).grants).toEqual(kept);
    const forbidding = { "app/a.yaml": { ...written, metadata: { name: "a", annotations } } };
    expect((await follow(kustomization("app", { postBuild }), forbidding)).grants).toEqual(kept);
  });

  test("with an encrypted variable is a blind spot only where that bears on access", async () => {
    const postBuild = { substituteFrom: [{ kind: "Secret", name: "vars" }] };
    const ask = (file, cipher?) =>
      follow([kustomization("app", { postBuild }), encrypted("vars", "X", cipher)], { "app/a.yaml": file });
    const first = await ask(binding("${X:=view}"));
    expect(first).toMatchObject({
      grants: ["ann: view in shop"],
      gaps: gap(/Kustomization flux-system\/app .*Secret vars/),
    });
    expect((await ask(binding("${X:=view}"), "BBBB")).digest).not.toBe(first.digest);
    expect((await ask(configMap("site", { host: "${X}" }))).gaps).toEqual([]);
    const remote = release({ values: { host: "${X}" } }, { sourceRef: { kind: "HelmRepository", name: "r" } });
    expect((await ask(remote, "BBBB")).digest).not.toBe((await ask(remote)).digest);
  });

  test("follows an artifact that copies whole folders", async () => {
    const generator = (to) =>
      object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g", "flux-system", {
        spec: {
          sources: [{ alias: "repo", ...sourceRef }],
          artifacts: [{ name: "a", copy: [{ from: "@repo/apps/prod/**", to }] }],
        },
      });
    const applier = kustomization("prod", { sourceRef: { kind: "ExternalArtifact", name: "a" } });
    const files = { "apps/prod/a.yaml": binding("view") };
    expect(await follow([applier, generator("@artifact/prod/")], files)).toMatchObject({
      grants: ["ann: view in shop"],
      gaps: [],
    });
    expect(await follow([applier, generator("@artifact/x/")], files)).toMatchObject({
      grants: [],
      gaps: gap(/rearranges/),
    });
  });

  test("counts once what a cycle applies", async () => {
    const to = (path) => kustomization(path, { targetNamespace: null });
    const files = { "a/a.yaml": [to("b"), binding("view", "ann", "x")], "b/b.yaml": [to("a"), to("b")] };
    expect(await follow(to("a"), files)).toMatchObject({ grants: ["ann: view in x"], gaps: [] });
  });

  test("of its own folder takes the place of the files as they are written", async () => {
    const postBuild = { substitute: { NS: "shop", ROLE: "edit" } };
    const self = kustomization("cluster", { postBuild, targetNamespace: null });
    const files = { "cluster/all.yaml": [self, binding("view", "ann", "${NS}"), binding("${ROLE}", "bob", "web")] };
    const roots = await readRoots([repository(files)], {});
    expect(roots.map(grantsIn)).toEqual([["ann: view in shop", "bob: edit in web"]]);
  });

  test("that breeds is stopped", async () => {
    const postBuild = { substitute: { N: "${N}x" } };
    const child = {
      ...kustomization("a", { postBuild, targetNamespace: null }),
      metadata: { name: "a${N}", namespace: "flux-system" },
    };
    const { gaps } = await follow(
      kustomization("a", { postBuild: { substitute: { N: "x" } }, targetNamespace: null }),
      { "a/a.yaml": child },
    );
    expect(gaps).toEqual(gap(/new copies of itself/));
  });

  test("gives each cluster its own root, without the folders that it applies", async () => {
    const cluster = (ROLE) => [
      gitRepository("flux-system"),
      kustomization("app", { postBuild: { substitute: { ROLE } } }),
    ];
    const files = {
      "clusters/a/sync.yaml": cluster("view"),
      "clusters/b/sync.yaml": cluster("edit"),
      "app/a.yaml": binding("${ROLE}"),
    };
    const roots = await readRoots([repository(files)], {});
    expect(roots.map((root) => [root.name, grantsIn(root)])).toEqual([
      ["clusters/a", ["ann: view in shop"]],
      ["clusters/b", ["ann: edit in shop"]],
    ]);
  });

  test.each([
    [{ kubeConfig: { secretRef: { name: "other" } } }, /another cluster/],
    [{ path: "../../etc" }, /not in the repository/],
    [{ sourceRef: { kind: "OCIRepository", name: "x" } }, /OCIRepository x/],
    [{ patches: [{ patch: "nonsense" }] }, /cannot render .*app/],
  ])("with %j applies nothing that is known", async (spec, reason) => {
    expect(await follow(kustomization("app", spec), APP)).toMatchObject({ grants: [], gaps: gap(reason) });
  });
});

describeWithTools("a source", () => {
  const [followed, notFollowed] = [["ann: view in shop"], []];
  const other = "https://git.example/acme/other";

  test.each([
    ["at a remote's SSH address", "x", { url: "ssh://git@git.example:22/Acme/fleet.git" }, undefined, followed, []],
    ["on the branch at hand", "x", { ref: { branch: "feature" } }, undefined, followed, []],
    ["of which this is a fork", "x", {}, "git@git.example:me/fleet", followed, gap(/taken to be/)],
    ["in a copy without remotes", "x", {}, null, followed, gap(/taken to be/)],
    ["of the bootstrap, without remotes", "flux-system", {}, null, followed, []],
    ["of the bootstrap, at another address", "flux-system", { url: other }, undefined, followed, gap(/taken to be/)],
    ["elsewhere, with the same path", "x", { url: other }, undefined, notFollowed, gap(/acme\/other/)],
    ["on another branch", "x", { ref: { branch: "next" } }, undefined, notFollowed, gap(/revision next/)],
    ["at a tag", "flux-system", { ref: { branch: "main", tag: "v1" } }, undefined, notFollowed, gap(/revision v1/)],
    ["that leaves the file out", "x", { ignore: "/*\n!/deploy" }, undefined, followed, gap(/leaves out app.rbac/)],
    ["that leaves other files out", "x", { ignore: "/*\n!/app" }, undefined, followed, []],
  ])("%s", async (_, name, spec, remote, grants, gaps) => {
    const objects = [gitRepository(name, spec), kustomization("app", { sourceRef: { ...sourceRef, name } })];
    expect(await follow(objects, APP, remote)).toMatchObject({ grants, gaps });
  });

  test("is named without its password", () => {
    expect(repositoryId("https://me:p@ss@git.example/a/b.git/?token=x")).toBe("git.example/a/b");
  });
});

describeWithTools("a HelmRelease", () => {
  const from = (more = {}) => ({ valuesFrom: [{ kind: "ConfigMap", name: "v", ...more }] });
  const values = configMap("v", { "values.yaml": "role: edit", one: "admin" });

  test.each([
    [{}, {}, "tool: view in flux-system"],
    [{ targetNamespace: "shop" }, {}, "shop-tool: view in shop"],
    [{ releaseName: "own", ...from() }, {}, "own: edit in flux-system"],
    [{ ...from(), values: { role: "inline" } }, {}, "tool: inline in flux-system"],
    [from({ valuesKey: "one", targetPath: "role" }), {}, "tool: admin in flux-system"],
    [{}, { valuesFiles: ["chart/values.yaml", "prod.txt"] }, "tool: view in flux-system"],
    [{}, { valuesFiles: ["prod.txt"] }, "tool: none in flux-system"],
    [{ postRenderers: [{ kustomize: { images: [{ name: "a" }] } }] }, {}, "tool: view in flux-system"],
  ])("with %j and %j", async (spec, chart, grant) => {
    const files = { ...CHART, "prod.txt": "replicas: 2" };
    expect(await follow([release(spec, chart), values], files)).toMatchObject({ grants: [grant], gaps: [] });
  });

  test.each([
    [{ postRenderers: [{ kustomize: { patches: toAdmin } }] }, /post-renderers/],
    [{ valuesFrom: [{ kind: "Secret", name: "s" }] }, /Secret s are encrypted/],
    [from({ optional: true }), /ConfigMap v are in no source/],
    [{ later: true }, /spec.later/],
  ])("with %j is followed in part, and changes with its chart", async (spec, reason) => {
    const objects = [release(spec), encrypted("s", "values.yaml")];
    const first = await follow(objects, CHART);
    expect(first).toMatchObject({ grants: ["tool: view in flux-system"], gaps: gap(reason) });
    const changed = await follow(objects, { ...CHART, "chart/templates/more.yaml": "{{ if .Values.x }}a: b{{ end }}" });
    expect(changed.digest).not.toBe(first.digest);
  });

  test("whose chart is not at hand changes with all that it refers to, and not with its place", async () => {
    const charts = (url = "https://charts.example") => flux("source", "HelmRepository")("r", { url });
    const remote = (spec = {}) => release({ ...from(), ...spec }, { sourceRef: { kind: "HelmRepository", name: "r" } });
    const { digest, blindSpots } = await follow([remote(), charts(), values]);
    expect(blindSpots).toMatchObject([
      { type: "unrendered", message: expect.stringContaining("HelmRelease flux-system/tool") },
    ]);
    expect((await follow([values, charts(), remote({ interval: "1h" })])).digest).toBe(digest);
    for (const objects of [
      [remote({ values: { admin: true } }), charts(), values],
      [remote(), charts("https://evil.example"), values],
      [remote(), charts(), configMap("v", { "values.yaml": "role: admin" })],
    ])
      expect((await follow(objects)).digest).not.toBe(digest);
  });
});

describeWithTools("an Application", () => {
  const TREE = {
    ...APP,
    "app/more/b.yaml": binding("edit", "bob", "web"),
    "app/skipped.yaml": `# +argocd:skip-file-rendering\n${JSON.stringify(binding("admin", "eve"))}`,
  };
  const OVERLAY = { ...APP, "app/kustomization.yaml": "resources: [rbac.yaml]\n" };
  const HELM = { ...CHART, "chart/prod.yaml": "role: edit" };
  const helm = (options) => ({ path: "chart", helm: options });

  test("leaves a file that it excludes to be read as a loose one", async () => {
    const sync = application({ path: "app", directory: { exclude: "b.yaml" } });
    const top = repository({ ...APP, "app/b.yaml": binding("edit", "bob", "web"), "sync.yaml": sync });
    expect((await readRoots([top], {})).map(grantsIn)).toEqual([["ann: view in shop", "bob: edit in web"]]);
  });

  test.each([
    [{ path: "app" }, TREE, ["ann: view in shop"]],
    [{ path: "app", directory: { recurse: true } }, TREE, ["ann: view in shop", "bob: edit in web"]],
    [{ path: "app", directory: { recurse: true, exclude: "{rbac,x}.yaml" } }, TREE, ["bob: edit in web"]],
    [{ path: "app", directory: { recurse: true, include: "*b.yaml" } }, TREE, ["bob: edit in web"]],
    [{ path: "app", kustomize: { namespace: "web", patches: toAdmin } }, OVERLAY, ["ann: admin in web"]],
    [
      { path: "app" },
      { ...OVERLAY, "app/.argocd-source.yaml": { kustomize: { patches: toAdmin } } },
      ["ann: admin in shop"],
    ],
    [{ path: "chart", directory: { recurse: false } }, HELM, ["app: view in shop"]],
    [{ path: "chart" }, HELM, ["app: view in shop"]],
    [
      helm({ releaseName: "own", valueFiles: ["prod.yaml", "gone.yaml"], ignoreMissingValueFiles: true }),
      HELM,
      ["own: edit in shop"],
    ],
    [helm({ valueFiles: ["/chart/prod.yaml"], values: "role: text" }), HELM, ["app: text in shop"]],
    [helm({ values: "role: text", valuesObject: { other: 1 } }), HELM, ["app: view in shop"]],
    [
      helm({ valuesObject: { role: "a" }, parameters: [{ name: "role", value: "$ARGOCD_APP_NAME,b" }] }),
      HELM,
      ["app: app,b in shop"],
    ],
  ])("with %j", async (source, files, grants) => {
    expect(await follow(application(source), files)).toMatchObject({ grants, gaps: [] });
  });

  test("of Applications is followed to its end", async () => {
    const files = { ...APP, "apps/a.yaml": [application({ path: "app" }, {}, "child"), application({ path: "apps" })] };
    expect(await follow(application({ path: "apps" }), files)).toMatchObject({
      grants: ["ann: view in shop"],
      gaps: [],
    });
  });

  test("with several sources takes the last one's object, and values from a reference", async () => {
    const sources = [{ path: "app" }, { path: "late" }, helm({ valueFiles: ["$own/v.txt"] }), { ref: "own" }];
    const files = { ...APP, ...CHART, "late/a.yaml": binding("admin"), "v.txt": "role: edit" };
    const spec = { sources: sources.map((source) => ({ repoURL: URL, ...source })) };
    expect(await follow(application({}, spec), files)).toMatchObject({
      grants: ["ann: admin in shop", "app: edit in shop"],
      gaps: [],
    });
  });

  const remoteChart = { repoURL: "https://charts.example", chart: "x", helm: { valueFiles: ["$own/base/v.txt"] } };
  test.each([
    [{ plugin: {} }, {}, /plug-in/],
    [{}, {}, /Jsonnet/],
    [{ targetRevision: "next" }, {}, /revision next/],
    [{}, { destination: { name: "edge" } }, /another cluster, edge/],
    [{}, { sources: [remoteChart, { repoURL: URL, ref: "own" }] }, /chart x is not at hand/],
  ])("with %j and %j changes with the files that it would read, and with no others", async (source, spec, reason) => {
    const files = { "app/main.jsonnet": "import '../base/v.txt'", "base/v.txt": "a: 1" };
    const ask = (more) => follow(application({ path: "app", ...source }, spec), { ...files, ...more });
    const { gaps, digest } = await ask({});
    expect(gaps).toEqual(gap(reason));
    expect((await ask({ "base/v.txt": "a: 2" })).digest).not.toBe(digest);
    expect((await ask({ "other/v.txt": "a: 2" })).digest).toBe(digest);
  });
});

describeWithTools("an ApplicationSet", () => {
  const files = {
    "apps/a/r.yaml": binding("view"),
    "apps/b/r.yaml": binding("edit"),
    "envs/x/c.json": '{"to": {"ns": "x"}}',
  };
  const folders = (...more) => ({ git: { repoURL: URL, directories: [{ path: "apps/*" }, ...more] } });
  const configs = { git: { repoURL: URL, files: [{ path: "envs/*.json" }], pathParamPrefix: "env" } };
  const go = { goTemplate: true };

  test.each([
    ["a list", applicationSet([{ list: { elements: [{ app: "a" }] } }], "apps/{{app}}"), ["ann: view in shop"]],
    [
      "folders",
      applicationSet([folders()], "{{path}}", {}, "{{ path.basename }}"),
      ["ann: edit in b", "ann: view in a"],
    ],
    [
      "folders but one",
      applicationSet([folders({ path: "apps/a", exclude: true })], "{{.path.path}}", go, "{{index .path.segments 0}}"),
      ["ann: edit in apps"],
    ],
    [
      "a matrix",
      applicationSet(
        [{ matrix: { generators: [configs, folders()] } }],
        "{{.path.path}}",
        go,
        "{{.to.ns}}-{{.path.basename}}",
      ),
      ["ann: edit in x-b", "ann: view in x-a"],
    ],
  ])("makes Applications from %s", async (_, set, grants) => {
    expect(await follow(set, files)).toMatchObject({ grants, gaps: [] });
  });

  test.each([
    [applicationSet([{ clusters: {} }], "apps/{{name}}"), /clusters generator/],
    [applicationSet([folders()], "{{ .path.path | lower }}", go), /expression/],
    [applicationSet([folders()], "{{path}}", { templatePatch: "spec: {}" }), /templatePatch/],
    [applicationSet([{ matrix: { generators: [{ clusters: {} }, folders()] } }], "{{path}}"), /clusters generator/],
  ])("that is not known changes with the folders that it could apply (%#)", async (set, reason) => {
    const first = await follow(set, files);
    expect(first).toMatchObject({ grants: [], gaps: gap(reason) });
    expect((await follow(set, { ...files, "apps/b/r.yaml": binding("admin") })).digest).not.toBe(first.digest);
  });
});

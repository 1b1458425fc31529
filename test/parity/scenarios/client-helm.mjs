// The real helm 4 installs, upgrades, rolls back and uninstalls a small chart with RBAC.
import { mkdirSync } from "node:fs";
import { accessReview, binding, role, SAR, verdict } from "../lib/objects.mjs";

const CHART = {
  "Chart.yaml": 'apiVersion: v2\nname: web\nversion: 0.1.0\nkubeVersion: ">=1.30.0-0"\n',
  "values.yaml": "verb: get\nimage: app:1\nservice: true\n",
  "templates/all.yaml": `
apiVersion: v1
kind: ServiceAccount
metadata: { name: "{{ .Release.Name }}" }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: "{{ .Release.Name }}" }
rules: [{ apiGroups: [""], resources: [configmaps], verbs: ["{{ .Values.verb }}"] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: "{{ .Release.Name }}" }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: "{{ .Release.Name }}" }
subjects: [{ kind: ServiceAccount, name: "{{ .Release.Name }}", namespace: "{{ .Release.Namespace }}" }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: "{{ .Release.Name }}" }
spec:
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      serviceAccountName: "{{ .Release.Name }}"
      containers: [{ name: app, image: "{{ .Values.image }}", ports: [{ containerPort: 80 }], resources: { limits: { cpu: 1 } } }]
{{- if .Values.service }}
---
apiVersion: v1
kind: Service
metadata: { name: "{{ .Release.Name }}" }
spec: { selector: { app: web }, ports: [{ port: 80, targetPort: http }] }
{{- end }}
`,
};
const KINDS = {
  serviceaccounts: "api/v1",
  services: "api/v1",
  deployments: "apis/apps/v1",
  roles: "apis/rbac.authorization.k8s.io/v1",
  rolebindings: "apis/rbac.authorization.k8s.io/v1",
};

export default async function (t) {
  mkdirSync(t.space.path("chart/templates"), { recursive: true });
  for (const [name, text] of Object.entries(CHART)) t.space.file(`chart/${name}`, text);
  const run = (command, as) => t.helm([...command.split(" "), "-n", "shop"], { as });
  async function helm(name, command, as) {
    const { ok, stderr } = await run(command, as);
    await t.see(name, { ok, forbidden: /forbidden/i.test(stderr), conflict: /conflict/i.test(stderr) });
    if (!ok) t.seen[name].hint = stderr.slice(stderr.indexOf("Error:")).slice(0, 240);
  }
  const url = (resource, name) => `/${KINDS[resource]}/namespaces/shop/${resource}/${name}`;
  const may = async (name, verb) => {
    const spec = {
      user: `system:serviceaccount:shop:${name}`,
      resourceAttributes: { namespace: "shop", resource: "configmaps", verb },
    };
    return verdict(await t.must(t.admin.post(SAR, accessReview(spec))));
  };
  async function state(name) {
    await t.settle();
    const found = {};
    for (const resource of Object.keys(KINDS)) found[resource] = await t.admin.get(url(resource, name));
    const releases = await t.must(
      t.admin.get(`/api/v1/namespaces/shop/secrets?labelSelector=owner%3Dhelm,name%3D${name}`),
    );
    return {
      present: Object.keys(found).filter((resource) => found[resource].code === 200),
      image: found.deployments.body.spec?.template.spec.containers[0].image,
      get: await may(name, "get"),
      list: await may(name, "list"),
      revisions: releases.items.map(({ metadata }) => metadata.labels.status),
    };
  }
  const step = async (label, name, command, as) => {
    await helm(label, command, as);
    await t.see(`after ${label}`, state(name));
  };

  await step("install", "web", "install web ./chart --create-namespace");
  await t.see(
    "list",
    run("list -o json").then(({ stdout }) =>
      JSON.parse(stdout).map(({ name, revision, status }) => [name, revision, status]),
    ),
  );
  await helm("install under a taken name", "install web ./chart");
  await step("upgrade", "web", "upgrade web ./chart --set verb=list,image=app:2,service=false");
  await step("rollback", "web", "rollback web 1");
  await t.must(
    t.admin.patch(`${url("roles", "web")}?fieldManager=editor`, {
      rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["*"] }],
    }),
  );
  await step("upgrade over a change by hand", "web", "upgrade web ./chart");
  await step("upgrade with --force-conflicts", "web", "upgrade web ./chart --force-conflicts");
  await step("uninstall", "web", "uninstall web");

  await step("client-side install", "old", "install old ./chart --server-side=false");
  await step("client-side upgrade", "old", "upgrade old ./chart --server-side=false --set verb=list,image=app:2");
  await step("a dry run on the server", "dry", "install dry ./chart --dry-run=server");

  const grant = (user, name) => binding("shop", user, role(null, name), [{ kind: "User", name: user }]);
  await t.create(grant("alice", "edit"), grant("bob", "admin"));
  await step("install with no permission", "none", "install none ./chart", "carol");
  await step("install as an editor, who may not handle roles", "edit", "install edit ./chart", "alice");
  await step("install as a namespace admin", "own", "install own ./chart", "bob");
  await step("upgrade to more than the admin holds", "own", "upgrade own ./chart --set verb=*", "bob");
}

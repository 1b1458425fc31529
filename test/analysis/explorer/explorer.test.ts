import { describe, expect, test } from "vitest";
import { shareable } from "../../../src/analysis/explorer/page-data.ts";
import { placedRules, roleFacts } from "../../../src/analysis/explorer/role-facts.ts";
import { search, searchIndex } from "../../../src/analysis/explorer/search.ts";
import { objectsNaming, podsUsing, secretReaders } from "../../../src/analysis/explorer/secret-facts.ts";
import { isNamed, podsOfSubject, subjectArgument, userInGroups } from "../../../src/analysis/explorer/subject-facts.ts";
import { ClusterIndex } from "../../../src/analysis/reach/cluster-index.ts";
import { objectText } from "../../../src/analysis/shared/rule-text.ts";
import { parseSubject, subjectText } from "../../../src/analysis/shared/subjects.ts";
import { modelOf } from "../../support/access-model.ts";
import { bind, core, rbac, SHOP, UNDECLARED } from "../../web/shop.ts";

const model = modelOf(SHOP);
const targets = new ClusterIndex(model, []);
const clusterRole = (name) => ({ kind: "ClusterRole", namespace: "", name });
const secret = (name, namespace = "shop") => ({ kind: "Secret", namespace, name });
const WEB = { kind: "ServiceAccount", namespace: "shop", name: "web" };

describe("search", () => {
  const index = searchIndex(targets);
  const found = (text, most = 3) => search(index, text, most).found.map(objectText);

  test("ranks a whole name over its start, a later word, and its middle", () => {
    const names = ["xaz", "x-az", "azx", "az"];
    const own = searchIndex(new ClusterIndex(modelOf(names.map((name) => rbac("Role", name, {}))), []));
    expect(search(own, "AZ", 9).found.map(({ name }) => name)).toEqual(names.toReversed());
  });

  test.each([
    ["web", ["ServiceAccount shop/web", "RoleBinding shop/web-reads", "Pod shop/web-1"]],
    ["binding web", ["RoleBinding shop/web-reads"]],
    ["shop/db", ["Secret shop/db-password"]],
    ["pull", ["Secret shop/pull"]],
    ["node/node-a", ["Node node-a"]],
    ["system:serviceaccount:shop:web", ["ServiceAccount shop/web"]],
    ["user/Nobody", ["User Nobody"]],
    ["sa/web", ["ServiceAccount shop/web"]],
    ["sa/account/", []],
    ["secrets/db-password", ["Secret shop/db-password"]],
    ["secrets/db-password -n shop", ["Secret shop/db-password"]],
    ["secrets/db-password --namespace=sho", []],
    ["Secret/shop/pull", ["Secret shop/pull"]],
    ["secrets/web", []],
    ["secrets shop", ["Secret shop/db-password", "Secret shop/pull"]],
    ["po/web", ["Pod shop/web-1"]],
    ["clusterrole/lister", ["ClusterRole lister"]],
    ["role/lister", []],
    ["role.rbac.authorization.k8s.io/reader -n shop", ["Role shop/reader"]],
    ["web nothing", []],
    ["  ", []],
  ])("%j finds %j", (text, expected) => expect(found(text)).toEqual(expected));

  test("puts the user's own before Kubernetes', and counts what it leaves out", () => {
    expect(found("er", 2)).toEqual(["ClusterRole lister", "Role shop/reader"]);
    expect(search(index, "er", 2).total).toBeGreaterThan(50);
  });
});

describe("a role", () => {
  test("is held through the roles that aggregate it, at any depth", () => {
    const { partOf, parts, grants } = roleFacts(model, clusterRole("lister"));
    expect(partOf.map(({ name }) => name).sort()).toEqual(["admin", "edit", "view"]);
    expect(parts).toEqual([]);
    expect(grants.map(({ binding }) => binding.name)).toEqual(["auditors-view"]);
    expect(roleFacts(model, clusterRole("edit")).grants).toEqual([]);
  });

  test("counts as a part even where another part has the same rules", () => {
    const twin = { ...SHOP[5], metadata: { ...SHOP[5].metadata, name: "twin" } };
    const { parts } = roleFacts(modelOf([...SHOP, twin]), clusterRole("view"));
    expect(parts.map(({ name }) => name)).toEqual(expect.arrayContaining(["lister", "twin"]));
  });

  test("has each rule's place, and no rules if it is missing", () => {
    expect(placedRules(model, clusterRole("view"))).toContainEqual({
      rule: SHOP[5].rules[0],
      aggregatedFrom: "lister",
      origin: { from: "file", file: "test.yaml", line: 6 },
    });
    expect(placedRules(model, clusterRole("reader"))).toBeUndefined();
    expect(roleFacts(model, clusterRole("reader")).grants).toEqual([]);
  });
});

describe("a Secret", () => {
  const readers = (name) => secretReaders(model, name).map(({ subject, verbs }) => `${subjectText(subject)}: ${verbs}`);

  test("is read by name, by a list and by its pod's node, and Kubernetes' own readers come last", () => {
    expect(readers(secret("db-password")).slice(0, 4)).toEqual([
      "Group auditors: list",
      "Node node-a: get,list,watch",
      "ServiceAccount shop/web: get",
      "Group system:masters: get,list,watch,patch,delete,deletecollection",
    ]);
    expect(readers(secret("other")).join()).not.toMatch(/node-a|shop\/web/);
    expect(readers(secret("db-password", "elsewhere")).join()).not.toMatch(/node-a|shop\/web|auditors/);
  });

  test.each([
    ["patch", undefined, true],
    ["patch", ["db-password"], true],
    ["delete", ["db-password"], true],
    ["deletecollection", undefined, true],
    ["deletecollection", [""], true],
    ["deletecollection", ["db-password"], false],
    ["patch", ["other"], false],
    ["update", undefined, false],
    ["create", undefined, false],
  ])("with %s on the names %j is read: %s", (verb, resourceNames, isRead) => {
    const role = rbac("Role", "r", {
      rules: [{ apiGroups: [""], resources: ["secrets"], verbs: [verb], resourceNames }],
    });
    const own = modelOf([role, bind("b", "Role", "r", [{ kind: "User", name: "ann" }])]);
    const ann = secretReaders(own, secret("db-password")).find(({ subject }) => subject.name === "ann");
    expect(ann?.verbs).toEqual(isRead ? [verb] : undefined);
  });

  test("is used by the pods of its namespace that name it", () => {
    const users = (name) => podsUsing(targets, name).map(({ object }) => object.name);
    expect([secret("pull"), secret("web"), secret("pull", "elsewhere")].map(users)).toEqual([["web-1"], [], []]);
  });
});

describe("a Secret that is not declared", () => {
  const own = new ClusterIndex(modelOf(UNDECLARED), []);
  const users = (name) =>
    podsUsing(own, name).map(({ object, through }) => [object.name, through && objectText(through)]);

  test.each([
    ["shop", "registry", "ServiceAccount shop/web"],
    ["storage", "disk-key", "PersistentVolume disk"],
    ["storage", "controller-key", "PersistentVolume disk"],
    ["shop", "webhook-ca", "Role shop/by-name"],
    ["shop", "signing-key", "ClusterRole by-name"],
  ])("%s/%s is found, since %s names it", (namespace, name, by) => {
    expect(search(searchIndex(own), name, 9).found).toEqual([secret(name, namespace)]);
    expect(objectsNaming(own.model, secret(name, namespace)).map(objectText)).toEqual([by]);
  });

  test("is not made up from the name of another type", () =>
    expect(search(searchIndex(own), "a-map", 9).total).toBe(0));

  test("is used by a StatefulSet whose template the volume's PVC is named for", () => {
    const [, { spec }, , disk] = UNDECLARED;
    const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    const sets = ["db", "db-1", "d"].map((name) =>
      core("StatefulSet", name, {
        apiVersion: "apps/v1",
        spec: { ...spec, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }] },
      }),
    );
    const bound = { ...disk, spec: { ...disk.spec, claimRef: { namespace: "shop", name: "data-db-1" } } };
    const found = podsUsing(new ClusterIndex(modelOf([...sets, bound]), []), secret("disk-key", "storage"));
    expect(found.map(({ object }) => object.name)).toEqual(["db"]);
  });

  test("is used through a volume, and through the account by whoever has no pull Secrets of its own", () => {
    expect(users(secret("disk-key", "storage"))).toEqual([["db", "PersistentVolume disk"]]);
    expect(users(secret("registry"))).toEqual([["front", "ServiceAccount shop/web"]]);
    expect(users(secret("own"))).toEqual([["db", undefined]]);
    expect([secret("disk-key"), secret("controller-key", "storage")].flatMap(users)).toEqual([]);
  });
});

describe("a subject", () => {
  test.each([WEB, { kind: "Node", name: "a" }, { kind: "User", name: "sa/x/y" }, { kind: "Group", name: "a/b" }])(
    "$kind is written as the form reads it",
    (subject) => expect(parseSubject(subjectArgument(subject))).toEqual(subject),
  );

  test("keeps its own groups beside further ones", () => {
    expect(userInGroups(WEB, ["ops"]).groups).toEqual(expect.arrayContaining(["ops", "system:serviceaccounts:shop"]));
  });

  test("is known and has pods by its kind, not by its name alone", () => {
    const holders = [WEB, { kind: "Node", name: "node-a" }, { kind: "User", name: "web" }, { ...WEB, name: "db" }];
    expect(holders.map((subject) => podsOfSubject(targets, subject).length)).toEqual([1, 1, 0, 0]);
    expect(holders.map((subject) => isNamed(targets, subject))).toEqual([true, true, false, false]);
  });
});

test("what is shared keeps a workload's references, and a role's problems in full", () => {
  const valueFrom = { secretKeyRef: { name: "db", key: "a" } };
  const containers = [{ name: "a", image: "a", env: [{ name: "hunter2" }, { name: "A", valueFrom }] }];
  const jobTemplate = { spec: { template: { spec: { restartPolicy: "Never", containers } } } };
  const job = {
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: { name: "a" },
    spec: { schedule: "@daily", jobTemplate },
  };
  const { inventory } = modelOf([job, rbac("Role", "odd", { rulez: [] })]);
  const { items, problems } = shareable(inventory);
  const { spec } = items.find(({ object }) => object.kind === "CronJob").object;
  expect(spec.jobTemplate.spec.template.spec.containers[0].env).toEqual([
    { valueFrom: { secretKeyRef: { name: "db" } } },
  ]);
  expect(problems).toEqual([expect.objectContaining({ field: "rulez" })]);
  expect(JSON.stringify(inventory)).toContain("hunter2");
});

test("what is shared keeps a controller's setting, and names a dropped field unless it could be a secret", () => {
  const setting = { name: "ARGOCD_APPLICATION_NAMESPACES", value: "team-*" };
  const env = [setting, { name: "A", vaule: "x", hunter2: null }];
  const { inventory } = modelOf([
    {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "a" },
      spec: { containers: [{ name: "a", imag: "a", image: "a", env }] },
    },
    { apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, stringdata: {}, hunter2: "" },
  ]);
  const { items, problems } = shareable(inventory);
  expect(items.find(({ object }) => object.kind === "Pod").object.spec.containers[0].env).toEqual([setting]);
  expect(problems.flatMap(({ field }) => field ?? []).sort()).toEqual([
    "spec.containers[0].env[1].vaule",
    "spec.containers[0].imag",
    "stringdata",
  ]);
  expect(problems).toHaveLength(5);
  expect(JSON.stringify(problems)).not.toContain("hunter2");
});

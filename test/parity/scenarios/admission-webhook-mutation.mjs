// Mutating webhooks: JSON patches, their order, reinvocation, and what later steps see.
import { accessReview, configMap, pod, role, SAR, serviceAccount, verdict } from "../lib/objects.mjs";
import {
  admissionMock,
  grant,
  inCase,
  intercept,
  onlyCase,
  patched,
  question,
  RBAC,
  rule,
  user,
  webhooks,
} from "./support/access.mjs";

const add = (path, value) => ({ op: "add", path, value });
const PATCHES = {
  add: patched(add("/data/new", "v")),
  "replace-and-remove": patched({ op: "replace", path: "/data/a", value: "2" }, { op: "remove", path: "/data/b" }),
  "copy-and-move": patched(
    { op: "copy", from: "/data/a", path: "/data/c" },
    { op: "move", from: "/data/b", path: "/data/d" },
  ),
  "escaped-path": patched(add("/metadata/annotations", {}), add("/metadata/annotations/example.com~1key", "v")),
  empty: patched(),
  "test-holds": patched({ op: "test", path: "/data/a", value: "1" }),
  "test-fails": patched({ op: "test", path: "/data/a", value: "2" }),
  "missing-parent": patched(add("/absent/key", "v")),
  "remove-missing": patched({ op: "remove", path: "/data/absent" }),
  "wrong-type": patched(add("/data/a", 1)),
  "unknown-field": patched(add("/absent", "v")),
  "invalid-result": patched(add("/data/bad key", "v")),
  rename: patched(add("/metadata/name", "renamed")),
  "other-namespace": patched(add("/metadata/namespace", "kube-system")),
  "no-patch-type": { ...patched(add("/data/new", "v")), patchType: undefined },
  "type-without-patch": { patchType: "JSONPatch" },
  "unknown-patch-type": { ...patched(add("/data/new", "v")), patchType: "MergePatch" },
  "not-a-patch": { patchType: "JSONPatch", patch: btoa("{}") },
  "refusal-with-patch": { ...patched(add("/data/new", "v")), allowed: false },
};

// The first word of a hook's name says what it does.
const BEHAVIOUR = {
  table: ({ name }) => PATCHES[name] ?? PATCHES.add,
  append: ({ object }, hook) => patched(add("/data/trail", `${object.data.trail ?? ""} ${hook}`.trim())),
  once: (_, hook) => patched(add(`/data/${hook}`, "v")),
  look: () => ({}),
  refuse: () => ({ allowed: false }),
  relabel: () => patched(add("/metadata/labels/case", "relabelled")),
  sidecar: () => patched(add("/spec/containers/-", { name: "sidecar", image: "sidecar" })),
  account: () => patched(add("/spec/serviceAccountName", "absent")),
  widen: () => patched(add("/rules", [rule("get secrets")])),
  subject: () => patched(add("/spec/user", "alice")),
};

export default async function (t) {
  const mock = await admissionMock(t.space, (hook, request) => BEHAVIOUR[hook.split("-")[0]](request, hook));
  const hooks = (label, names, rest) =>
    names.map((name) => ({
      name,
      objectSelector: onlyCase(label),
      ...(name.endsWith("-again") && { reinvocationPolicy: "IfNeeded" }),
      ...rest,
    }));
  const mutating = (label, names, rest, name = label) => webhooks("Mutating", name, mock, ...hooks(label, names, rest));
  const CHAINS = {
    "later-change": ["append-1-again", "once-2"],
    "no-later-change": ["append-1-again", "look-2"],
    "earlier-change": ["once-1", "append-2-again"],
    never: ["append-1", "once-2"],
    both: ["append-1-again", "append-2-again"],
    "looks-again": ["look-1-again", "once-2"],
    refused: ["refuse-1", "once-2"],
  };
  const on = (resources, rest) => ({ rules: [intercept({ resources, ...rest })] });
  await t.create(
    serviceAccount("default", "ci"),
    grant("default", "alice", user("alice"), `create ${RBAC}:roles`, "get pods"),
    mutating("fail", ["table"]),
    mutating("ignore", ["table"], { failurePolicy: "Ignore" }),
    mutating("order", ["append-z", "append-y"], {}, "order-b"),
    mutating("order", ["append-x"], {}, "order-a"),
    webhooks("Validating", "order", mock, ...hooks("order", ["look-last"])),
    Object.entries(CHAINS).map(([label, names]) => mutating(label, names)),
    mutating("relabel", ["relabel"]),
    mutating("relabelled", ["once-relabelled"]),
    mutating("update", ["once-update"], on(["configmaps"], { operations: ["UPDATE"] })),
    mutating("delete", ["table"], on(["configmaps"], { operations: ["DELETE"] })),
    mutating("sidecar", ["sidecar"], on(["pods"])),
    mutating("account", ["account"], on(["pods"])),
    mutating("widen", ["widen"], on(["roles"], { apiGroups: [RBAC] })),
    webhooks("Mutating", "subject", mock, {
      name: "subject",
      ...on(["subjectaccessreviews"], { apiGroups: ["authorization.k8s.io"] }),
    }),
  );
  await t.settle(1500);

  const map = (label, name = label) => configMap("default", name, inCase(label, { data: { a: "1", b: "1" } }));
  const create = (object, query = "?dryRun=All") => t.admin.post(t.collection(object) + query, object);
  for (const label of ["fail", "ignore"]) {
    for (const name of Object.keys(PATCHES)) {
      await t.see(`failure policy ${label}: ${name}`, create(map(label, name)), ({ metadata, data, absent }) => ({
        name: metadata.name,
        annotations: metadata.annotations,
        data,
        absent,
      }));
    }
  }
  for (const label of ["order", ...Object.keys(CHAINS), "relabel"]) {
    mock.heard();
    const { code, body } = await create(map(label), "");
    await t.see(`chain: ${label}`, {
      code,
      data: body.data,
      calls: mock.heard().map(({ hook, request }) => `${hook} saw [${request.object.data.trail ?? ""}]`),
    });
  }
  await t.see("the patched object is what is stored", t.admin.get(t.path(map("order"))), ({ data }) => data);
  await t.create(map("update"), map("delete"));
  await t.see("a patch on update", t.admin.patch(t.path(map("update")), { data: { a: "2" } }), ({ data }) => data);
  await t.see("a patch on delete", t.admin.delete(t.path(map("delete"))));

  const labelled = (label) => pod("default", label, { serviceAccountName: "ci" }, inCase(label).metadata);
  const mounts = ({ spec }) =>
    spec.containers.map(({ name, volumeMounts }) => [name, volumeMounts?.map(({ mountPath }) => mountPath)]);
  await t.see("an injected container gets the token mount", create(labelled("sidecar")), mounts);
  await t.see("an injected service account has to exist", create(labelled("account")));
  for (const label of ["widen", "plain"]) {
    await t.see(
      `escalation is checked after mutation: ${label}`,
      t.as("alice").post(t.collection(role("default")), role("default", label, [rule("get pods")], inCase(label))),
    );
  }
  await t.see(
    "a mutated access review is what is answered",
    t.admin.post(SAR, accessReview({ user: "carol", ...question("get pods in default") })),
    (body) => [body.spec.user, verdict(body)],
  );
}

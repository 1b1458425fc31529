// The ServiceAccount admission plugin: what it adds to a new pod and which pods it refuses.
import { namespace, pod, serviceAccount } from "../lib/objects.mjs";

const MOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const ENFORCE = "kubernetes.io/enforce-mountable-secrets";
const container = (name, rest) => ({ name, image: "app", ...rest });
const steady = (value) =>
  JSON.parse(JSON.stringify(value ?? null).replace(/kube-api-access-[a-z0-9]{5}"/g, 'kube-api-access-<random>"'));

export default async function (t) {
  const enforcing = (name, value) =>
    serviceAccount("shop", name, {
      metadata: { annotations: { [ENFORCE]: value } },
      secrets: [{ name: "ok" }],
      imagePullSecrets: [{ name: "registry" }],
    });
  await t.create(
    namespace("shop"),
    serviceAccount("default", "elsewhere"),
    serviceAccount("shop", "web"),
    serviceAccount("shop", "on", { automountServiceAccountToken: true }),
    serviceAccount("shop", "off", { automountServiceAccountToken: false }),
    serviceAccount("shop", "puller", { imagePullSecrets: [{ name: "one" }, { name: "two" }] }),
    enforcing("strict", "true"),
    enforcing("strict-1", "1"),
    enforcing("lax", "false"),
    enforcing("lax-yes", "yes"),
  );
  const PODS = "/api/v1/namespaces/shop/pods";
  let count = 0;
  const create = (spec, metadata) => t.admin.post(PODS, pod("shop", `pod-${count++}`, spec, metadata));
  const names = ({ spec }) => ({ serviceAccountName: spec.serviceAccountName, serviceAccount: spec.serviceAccount });
  const mounts = ({ spec }) =>
    steady({
      volumes: spec.volumes?.map(({ name }) => name),
      mounts: Object.fromEntries(
        [...(spec.initContainers ?? []), ...spec.containers].map((c) => [c.name, c.volumeMounts ?? []]),
      ),
    });

  const plain = await t.see("no account named", create(), names);
  await t.see("the projected volume", steady(plain.body.spec.volumes));
  await t.see("its mount", mounts(plain.body));
  const accounts = {
    "an account": { serviceAccountName: "web" },
    "the old field": { serviceAccount: "web" },
    "both fields, differing": { serviceAccountName: "web", serviceAccount: "on" },
    "a missing account": { serviceAccountName: "missing" },
    "an account of another namespace": { serviceAccountName: "elsewhere" },
    "a missing account and no automount": { serviceAccountName: "missing", automountServiceAccountToken: false },
  };
  for (const [name, spec] of Object.entries(accounts)) await t.see(`pod with ${name}`, create(spec), names);

  for (const serviceAccountName of ["web", "on", "off"]) {
    for (const automountServiceAccountToken of [undefined, true, false]) {
      await t.see(
        `automount: account ${serviceAccountName}, pod ${automountServiceAccountToken ?? "unset"}`,
        create({ serviceAccountName, automountServiceAccountToken }),
        ({ spec }) => ({ volumes: spec.volumes?.length ?? 0, field: spec.automountServiceAccountToken }),
      );
    }
  }
  const own = (name, mountPath) => container(name, { volumeMounts: [{ name: "own", mountPath }] });
  const volumes = [{ name: "own", emptyDir: {} }];
  const layouts = {
    "init and two containers": { initContainers: [container("init")], containers: [container("a"), container("b")] },
    "every container has its own mount there": { volumes, containers: [own("a", MOUNT)] },
    "one of two has its own mount there": { volumes, containers: [own("a", MOUNT), container("b")] },
    "own mount with a trailing slash": { volumes, containers: [own("a", `${MOUNT}/`)] },
    "own mount at the parent": { volumes, containers: [own("a", "/var/run/secrets")] },
    "a volume already has the prefix": { volumes: [{ name: "kube-api-access-mine", emptyDir: {} }] },
  };
  for (const [name, spec] of Object.entries(layouts)) await t.see(`mounts: ${name}`, create(spec), mounts);
  await t.see("dry run is changed too", t.admin.post(`${PODS}?dryRun=All`, pod("shop", "dry")), mounts);

  for (const [name, imagePullSecrets] of Object.entries({
    none: undefined,
    "an empty list": [],
    "its own": [{ name: "mine" }],
  })) {
    await t.see(
      `pull secrets: pod has ${name}`,
      create({ serviceAccountName: "puller", imagePullSecrets }),
      ({ spec }) => spec.imagePullSecrets,
    );
  }

  const env = (name) => ({ env: [{ name: "A", valueFrom: { secretKeyRef: { name, key: "a" } } }] });
  const envFrom = (name) => ({ envFrom: [{ secretRef: { name } }] });
  const uses = {
    volume: (secretName) => ({ volumes: [{ name: "v", secret: { secretName } }] }),
    env: (name) => ({ containers: [container("a", env(name))] }),
    envFrom: (name) => ({ containers: [container("a", envFrom(name))] }),
    "init env": (name) => ({ initContainers: [container("init", env(name))] }),
    "init envFrom": (name) => ({ initContainers: [container("init", envFrom(name))] }),
    "projected volume": (name) => ({ volumes: [{ name: "v", projected: { sources: [{ secret: { name } }] } }] }),
    "pull secret": (name) => ({ imagePullSecrets: [{ name }] }),
  };
  for (const [use, spec] of Object.entries(uses)) {
    for (const name of ["ok", "registry"])
      await t.see(`enforced: ${use} names ${name}`, create({ serviceAccountName: "strict", ...spec(name) }));
  }
  for (const serviceAccountName of ["strict-1", "lax", "lax-yes"])
    await t.see(
      `unlisted secret with account ${serviceAccountName}`,
      create({ serviceAccountName, ...uses.volume("other") }),
    );
  const strict = await t.must(create({ serviceAccountName: "strict" }));
  const debug = (name) =>
    t.admin.patch(`${t.path(strict)}/ephemeralcontainers`, {
      spec: { ephemeralContainers: [container("debug", envFrom(name))] },
    });
  await t.see("enforced: ephemeral container with an unlisted secret is refused", (await debug("other")).code >= 400);
  await t.see(
    "enforced: ephemeral container with a listed secret, and its mounts",
    debug("ok"),
    ({ spec }) => spec.ephemeralContainers[0].volumeMounts ?? [],
  );
  await t.see(
    "the enforcing annotation warns",
    t.admin.post(t.collection(enforcing("x")), enforcing("new", "true")),
    (_, reply) => "warning" in reply.headers,
  );

  const projected = (serviceAccountToken) => ({
    volumes: [{ name: "v", projected: { sources: [{ serviceAccountToken }] } }],
  });
  const mirror = (spec) =>
    create({ nodeName: "node-a", ...spec }, { annotations: { "kubernetes.io/config.mirror": "x" } });
  await t.see("mirror pod is left alone", mirror(), (body) => ({ ...names(body), ...mounts(body) }));
  for (const [name, spec] of Object.entries({
    "an account": accounts["an account"],
    "a secret": uses.env("ok"),
    "a token volume": projected({ path: "token" }),
  })) {
    await t.see(`mirror pod with ${name}`, mirror(spec));
  }
  for (const expirationSeconds of [undefined, 599, 600]) {
    await t.see(
      `own token volume, lifetime ${expirationSeconds ?? "unset"}`,
      create(projected({ path: "token", audience: "vault", expirationSeconds })),
      ({ spec }) => spec.volumes[0].projected,
    );
  }

  const running = await t.must(create({ serviceAccountName: "web" }));
  await t.see("change the account of a pod", t.admin.patch(t.path(running), { spec: { serviceAccountName: "on" } }));
  await t.must(t.admin.delete("/api/v1/namespaces/shop/serviceaccounts/web"));
  await t.settle();
  await t.see(
    "update a pod whose account is gone",
    t.admin.patch(t.path(running), { metadata: { labels: { a: "b" } } }),
  );
  await t.see("create a pod whose account is gone", create({ serviceAccountName: "web" }));
}

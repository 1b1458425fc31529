// DefaultStorageClass and DefaultIngressClass: who gets the default, and which of several it is.
import { setTimeout as sleep } from "node:timers/promises";
import { object } from "../lib/objects.mjs";
import { claim, merge, storageClass, tryOut } from "./support/resources.mjs";

const marked = (key, value = "true") => ({ metadata: { annotations: { [key]: value } } });
const STORAGE = "storageclass.kubernetes.io/is-default-class";
const INGRESS = "ingressclass.kubernetes.io/is-default-class";

export default async function (t) {
  const ingressClass = (name, rest) =>
    object("networking.k8s.io/v1", "IngressClass", name, undefined, {
      spec: { controller: "example.test/in" },
      ...rest,
    });
  const ingress = (spec, rest) =>
    object("networking.k8s.io/v1", "Ingress", "i", "default", {
      spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } }, ...spec },
      ...rest,
    });
  const see = (name, sent) =>
    t.see(name, tryOut(t, sent), ({ spec }) => spec.storageClassName ?? spec.ingressClassName);
  const seeBoth = async (name) => {
    await see(`claim: ${name}`, claim("default", "c"));
    await see(`ingress: ${name}`, ingress());
  };
  await t.create(storageClass("plain", marked(STORAGE, "false")), ingressClass("plain", marked(INGRESS, "True")));
  await seeBoth("no default");
  const earlier = await t.create(claim("default", "earlier"));
  await t.create(storageClass("a", marked(STORAGE)), ingressClass("a", marked(INGRESS)));
  await seeBoth("one default");
  await see("claim: its own", claim("default", "c", "1Gi", { storageClassName: "plain" }));
  await see("claim: none at all", claim("default", "c", "1Gi", { storageClassName: "" }));
  await see(
    "claim: by annotation",
    claim("default", "c", "1Gi", {}, marked("volume.beta.kubernetes.io/storage-class", "x").metadata),
  );
  await see("ingress: its own", ingress({ ingressClassName: "plain" }));
  await see("ingress: by annotation", ingress({}, marked("kubernetes.io/ingress.class", "x")));
  const update = merge(t.admin, t.path(earlier), { metadata: { labels: { a: "b" } } });
  await t.see("claim: an update", update, ({ spec }) => spec.storageClassName);

  // Creation times are in whole seconds.
  await sleep(1000);
  const newer = [
    storageClass("b", marked("storageclass.beta.kubernetes.io/is-default-class")),
    ingressClass("b", marked(INGRESS)),
  ];
  await t.create(newer);
  await seeBoth("the newer of two");
  for (const each of newer) await t.must(t.admin.delete(t.path(each)));
  await t.settle();
  await seeBoth("the one that is left");

  const classes = {
    "no provisioner": { provisioner: "" },
    "a provisioner in capitals": { provisioner: "Example.Test/Disk" },
    "a provisioner with a space": { provisioner: "a b" },
    Recycle: { reclaimPolicy: "Recycle" },
    "an unknown binding mode": { volumeBindingMode: "Later" },
    "a parameter without a name": { parameters: { "": "a" } },
  };
  for (const [name, rest] of Object.entries(classes)) await t.see(`class: ${name}`, tryOut(t, storageClass("s", rest)));
}

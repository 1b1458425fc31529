// What controllers keep in every namespace: the default ServiceAccount and the kube-root-ca.crt ConfigMap.
import { configMap, namespace, serviceAccount } from "../lib/objects.mjs";
import { issue, seeName } from "./support/credentials.mjs";

export const prepare = async (space) => ({ controllerFlags: { "root-ca-file": space.path("ca.crt") } });

export default async function (t) {
  await t.create(namespace("shop"));
  const read = (item) => t.until(() => t.admin.get(t.path(item)));
  const content = ({ data }) => ({ keys: Object.keys(data), isRootCa: data["ca.crt"] === t.space.ca });
  for (const ns of ["default", "kube-system", "kube-public", "kube-node-lease", "shop"]) {
    await t.see(`${ns}: default account`, read(serviceAccount(ns, "default")), (body) => Object.keys(body).sort());
    await t.see(`${ns}: root CA`, read(configMap(ns, "kube-root-ca.crt")), content);
  }
  const [account, rootCa] = [serviceAccount("shop", "default"), configMap("shop", "kube-root-ca.crt")];
  await t.see("annotations of the root CA", read(rootCa), ({ metadata }) => Object.keys(metadata.annotations));

  const old = await issue(t, account);
  for (const [name, item] of Object.entries({ account, "root CA": rootCa })) {
    const { uid } = (await read(item)).body.metadata;
    await t.see(`delete the ${name}`, t.admin.delete(t.path(item)));
    await t.see(`the ${name} comes back with a new uid`, read(item), ({ metadata }) => metadata.uid !== uid);
  }
  await t.settle();
  await seeName(t, "token of the earlier default account", t.bearer(old));
  await seeName(t, "token of the new one", t.bearer(await issue(t, account)));

  await t.must(t.admin.patch(t.path(account), { automountServiceAccountToken: false }));
  for (const [name, data] of Object.entries({ "a changed CA": { "ca.crt": "wrong" }, "an added key": { mine: "x" } })) {
    await t.must(t.admin.patch(t.path(rootCa), { metadata: { labels: { mine: "kept" } }, data }));
    await t.until(async () => Object.values((await read(rootCa)).body.data).join() === t.space.ca);
    await t.see(`${name} is undone`, read(rootCa), (body) => ({ ...content(body), labels: body.metadata.labels }));
  }
  await t.see("an edit of the default account stays", read(account), (body) => body.automountServiceAccountToken);
  await t.see(
    "no secret is made for an account",
    t.admin.get("/api/v1/namespaces/shop/secrets"),
    ({ items }) => items.length,
  );
  for (const name of ["with.dots", "Upper", "a:b"])
    await t.see(`account named ${name}`, t.admin.post(t.collection(account), serviceAccount("shop", name)));
}

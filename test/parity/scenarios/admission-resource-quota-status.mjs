// Without its controller, as under envtest, a quota is what its status says, and nothing is given back.
import { secret } from "../lib/objects.mjs";
import { merge, message, post, quota } from "./support/resources.mjs";

export const prepare = async () => ({ controllerFlags: { controllers: "serviceaccount" } });

export default async function (t) {
  const stored = await t.create(quota("default", "q", { secrets: "0" }));
  const seeStatus = (name) => t.see(name, t.admin.get(t.path(stored)), ({ status }) => status);
  const report = async (status) => {
    await t.must(merge(t.admin, `${t.path(stored)}/status`, { status }));
    await t.settle();
  };
  await t.see("without a status", post(t, secret("default", "a")));
  await seeStatus("nothing is recorded");
  await report({ hard: { secrets: "6" } });
  await t.see("without usage", message(post(t, secret("default", "b"))));
  await report({ used: { secrets: "5" } });
  await t.see("the last one", post(t, secret("default", "b")));
  await seeStatus("it is recorded");
  await t.must(t.admin.delete(t.path(secret("default", "b"))));
  await t.settle();
  await t.see("after a delete", post(t, secret("default", "c")));
  await t.see("negative usage", merge(t.admin, `${t.path(stored)}/status`, { status: { used: { secrets: "-1" } } }));
}

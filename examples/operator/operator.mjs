// Keeps a ConfigMap for each Greeting of one namespace.
import { CoreV1Api, CustomObjectsApi, makeInformer } from "@kubernetes/client-node";

export const GREETINGS = { group: "example.com", version: "v1", plural: "greetings" };

/** Resolves to a function that stops it. `onError` hears of each failure; a real operator would also try again. */
export async function startOperator(kubeConfig, namespace, onError) {
  const core = kubeConfig.makeApiClient(CoreV1Api);
  const custom = kubeConfig.makeApiClient(CustomObjectsApi);
  const informer = makeInformer(kubeConfig, `/apis/example.com/v1/namespaces/${namespace}/greetings`, () =>
    custom.listNamespacedCustomObject({ ...GREETINGS, namespace }),
  );
  let work = Promise.resolve();
  const enqueue = (greeting) => {
    work = work.then(() => reconcile(core, custom, greeting)).catch(onError);
  };
  informer.on("add", enqueue);
  informer.on("update", enqueue);
  informer.on("error", onError);
  await informer.start();
  return async () => {
    informer.off("error", onError);
    await informer.stop();
    await work;
  };
}

async function reconcile(core, custom, greeting) {
  const { namespace, name, generation } = greeting.metadata;
  if (greeting.status?.observedGeneration === generation) return;
  const body = configMapOf(greeting);
  const existing = await core.readNamespacedConfigMap({ namespace, name }).catch((error) => {
    if (error.code !== 404) throw error;
  });
  if (existing) await core.replaceNamespacedConfigMap({ namespace, name, body: { ...existing, data: body.data } });
  else await core.createNamespacedConfigMap({ namespace, body });
  const patch = [{ op: "add", path: "/status", value: { observedGeneration: generation } }];
  await custom.patchNamespacedCustomObjectStatus({ ...GREETINGS, namespace, name, body: patch });
}

/** It goes with its owner, so the operator needs no `delete`. */
function configMapOf({ metadata: { name, uid }, spec }) {
  const owner = { apiVersion: "example.com/v1", kind: "Greeting", name, uid, controller: true };
  return { metadata: { name, ownerReferences: [owner] }, data: { message: `Hello, ${spec.name}!` } };
}

import { base64, mockServer } from "../../../outbound/support.ts";

export const MAPS = "/api/v1/namespaces/default/configmaps";

export const map = (name = "a", metadata = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace: "default", ...metadata },
});

export const on = (resources, rest = {}) => ({
  rules: [{ operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: [resources].flat(), ...rest }],
});

export const add = (path, value) => ({
  patchType: "JSONPatch",
  patch: base64(JSON.stringify([{ op: "add", path, value }])),
});

/** Allows, unless `respond(request, path)` gives other fields for the response. */
export async function webhookServer(respond: (request, path) => unknown = () => ({})) {
  const mock = await mockServer(async ({ url, body: { apiVersion, kind, request } }) => {
    const fields = (await respond(request, url.replace(/\?.*/, ""))) as object;
    return [200, { apiVersion, kind, response: { uid: request.uid, allowed: true, ...fields } }];
  });
  return { ...mock, heard: () => mock.calls.map(({ body }) => body.request) };
}

/** The webhooks are for config maps unless they say otherwise, and are called at `/0`, `/1` and so on. */
export function configuration(type, { server, ca }, ...hooks) {
  return {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: `${type}WebhookConfiguration`,
    metadata: { name: "it" },
    webhooks: (hooks.length > 0 ? hooks : [{}]).map((hook, i) => ({
      name: `hook-${i}.example.com`,
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { url: `${server}/${i}`, caBundle: base64(ca) },
      ...on("configmaps"),
      ...hook,
    })),
  };
}

/** A webhook that answers only once it is released. */
export async function heldWebhook() {
  let [arrive, release] = [(_?) => {}, (_?) => {}];
  const arrived = new Promise((resolve) => {
    arrive = resolve;
  });
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const mock = await webhookServer(() => {
    arrive();
    return released;
  });
  return { ...mock, arrived, release };
}

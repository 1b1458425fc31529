// A kind whose versions spell their fields differently, and the webhook that converts between them.
const [text, count] = [{ type: "string" }, { type: "integer" }];
const struct = (properties) => ({ type: "object", properties });
const list = (items) => ({ type: "array", items, "x-kubernetes-list-type": "set" });

export const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const gadgets = (version) => `/apis/example.com/${version}/namespaces/default/gadgets`;
export const gadget = (version, name, spec, metadata = {}) => ({
  apiVersion: `example.com/${version}`,
  kind: "Gadget",
  metadata: { name, namespace: "default", ...metadata },
  spec,
});

/** v1, which is stored, has `host`, `size` and `tags`. v2 calls them `address.host`, `replicas` and `marks`. */
export function gadgetDefinition(clientConfig, { conversionReviewVersions = ["v1"], storage = "v1" } = {}) {
  const version = (name, spec, status, replicas, selectable) => ({
    name,
    served: true,
    storage: name === storage,
    schema: { openAPIV3Schema: struct({ spec: struct(spec), status: struct({ [status]: count }) }) },
    subresources: {
      status: {},
      scale: { specReplicasPath: `.spec.${replicas}`, statusReplicasPath: `.status.${status}` },
    },
    selectableFields: [{ jsonPath: selectable }],
    additionalPrinterColumns: [{ name: "Host", type: "string", jsonPath: selectable }],
  });
  const [mode, note] = [
    { ...text, default: "plain" },
    { ...text, default: "of v2" },
  ];
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "gadgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { plural: "gadgets", kind: "Gadget" },
      conversion: { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions } },
      versions: [
        version("v1", { host: text, size: count, tags: list(text), mode }, "seen", "size", ".spec.host"),
        version(
          "v2",
          { address: struct({ host: text }), replicas: count, marks: list(text), mode: text, note },
          "ready",
          "replicas",
          ".spec.address.host",
        ),
      ],
    },
  };
}

export function convertGadget({ spec, status, ...object }, apiVersion) {
  const toV2 = apiVersion.endsWith("v2");
  const { host, size, tags, address, replicas, marks, note, ...rest } = spec ?? {};
  const renamed = toV2
    ? { address: host && { host }, replicas: size, marks: tags }
    : { host: address?.host, size: replicas, tags: marks };
  return {
    ...object,
    apiVersion,
    spec: spec && { ...rest, ...renamed },
    status: status && (toV2 ? { ready: status.seen } : { seen: status.ready }),
  };
}

/** The answer of a webhook that works. */
export function convertedReview({ apiVersion, kind, request: { uid, objects, desiredAPIVersion } }) {
  const convertedObjects = objects.map((object) => convertGadget(object, desiredAPIVersion));
  return { apiVersion, kind, response: { uid, result: { status: "Success" }, convertedObjects } };
}

// A custom resource with two versions, whose namespaces' administrators may use it.
import { object, role } from "../../test/parity/lib/objects.mjs";

const SPEC = {
  type: "object",
  properties: {
    free: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
    settings: { type: "object", additionalProperties: { type: "string", pattern: "^[a-z0-9]*$" } },
    tags: { type: "array", "x-kubernetes-list-type": "set", items: { type: "string" } },
    ports: {
      type: "array",
      maxItems: 50_000,
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
      "x-kubernetes-validations": [{ rule: "self.all(p, p.port > 0)" }],
      items: {
        type: "object",
        required: ["name"],
        properties: { name: { type: "string", maxLength: 15 }, port: { type: "integer", default: 80 } },
        "x-kubernetes-validations": [{ rule: "self.name.startsWith('p')" }],
      },
    },
    colour: { type: "string" },
  },
};

const version = (name) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: { openAPIV3Schema: { type: "object", properties: { spec: SPEC } } },
  selectableFields: [{ jsonPath: ".spec.colour" }],
  additionalPrinterColumns: [
    { name: "Colour", type: "string", jsonPath: ".spec.colour" },
    { name: "Port", type: "integer", jsonPath: '.spec.ports[?(@.name=="p0")].port' },
  ],
});

export const widgetDefinition = (group) =>
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `widgets.${group}`, undefined, {
    spec: {
      group,
      scope: "Namespaced",
      names: { plural: "widgets", kind: "Widget" },
      versions: [version("v1"), version("v2")],
    },
  });

export const widgetRole = (namespace, group) =>
  role(namespace, "widgets", [{ apiGroups: [group], resources: ["widgets"], verbs: ["*"] }]);

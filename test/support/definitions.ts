export const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const WIDGET_DEFINITION = `${DEFINITIONS}/widgets.example.com`;
export const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";

const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** Of Widgets in example.com/v1, unless told otherwise. `spec` is the schema of their spec. */
export function definition({ group = "example.com", names = {}, version = {}, spec = OPEN as object } = {}) {
  const allNames = { plural: "widgets", kind: "Widget", ...names };
  const schema = { openAPIV3Schema: { ...OPEN, properties: { spec } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${allNames.plural}.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved" } },
    spec: {
      group,
      scope: "Namespaced",
      names: allNames,
      versions: [{ name: "v1", served: true, storage: true, schema, ...version }],
    },
  };
}

export function widget(name, spec = {}, metadata = {}) {
  return { apiVersion: "example.com/v1", kind: "Widget", metadata: { name, namespace: "default", ...metadata }, spec };
}

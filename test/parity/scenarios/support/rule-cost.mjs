// Reads the estimated cost of a CRD's rule off the server's refusals.
const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const LIMIT = 10_000_000;

export const definitionOf = (spec) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "costs.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "costs", kind: "Cost" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
      },
    ],
  },
});

/** The causes with which a dry run refuses a CRD that has this schema for `spec`. */
export async function causesFor(client, spec) {
  const { body } = await client.post(`${CRDS}?dryRun=All`, definitionOf(spec));
  return body.details?.causes ?? [];
}

/** By how much a cause says that a budget is exceeded. */
export const factorOf = ({ message }) => /exceeds budget by factor of (more than 100|[\d.]+)x/.exec(message)?.[1];

/**
 * The cost of the schema's one rule. A refusal is exact only just above the limit, so the schema is put into a list of
 * the length that brings it there.
 */
export async function costOf(client, schema) {
  for (let maxItems = 2 * LIMIT; ; ) {
    const causes = await causesFor(client, { type: "array", maxItems, items: schema });
    if (causes.some(({ message }) => message.includes("compilation failed"))) return "does not compile";
    const factor = factorOf(causes.find(({ message }) => /rule cost exceeds/.test(message)) ?? { message: "" });
    if (!factor) return 0;
    if (factor === "more than 100" && maxItems === 1) return "over 100 times the limit";
    const next = Math.ceil(factor === "more than 100" ? maxItems / 100 : (maxItems * 1.2) / factor);
    if (factor < 1.5 || next === maxItems) return Math.round((factor * LIMIT) / maxItems);
    maxItems = next;
  }
}

import { object } from "../parity/lib/objects.mjs";
import { pathOf, testEngine } from "../support/engine.ts";

export const KEEP = "example.com/keep";

/** An engine whose helpers each wait until the controllers have done their work. */
export async function cluster(settings = {}) {
  const engine = await testEngine(settings);
  const { admin, idle, journal, generated, clock } = engine;
  const done = async (pending) => {
    const { code, body } = await pending;
    if (code >= 300) throw new Error(`answered ${code}: ${body.message}`);
    await idle();
    return body;
  };
  const read = async (item) => {
    await idle();
    const { code, body } = await admin.get(pathOf(item));
    return code === 404 ? undefined : body;
  };
  return {
    ...engine,
    read,
    exist: (...items) => Promise.all(items.map(async (item) => (await read(item)) !== undefined)),
    remove: (item, options = {}) => done(admin.delete(pathOf(item), options)),
    change: (item, metadata) => done(admin.patch(pathOf(item), { metadata })),
    restart: (options = {}) => engine.stop().then(() => cluster({ journal, generated, clock, options })),
  };
}

export const widget = (namespace, name, metadata = {}) =>
  object("example.com/v1", "Widget", name, namespace, { metadata, spec: { size: 1 } });

export const WIDGETS = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", undefined, {
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { plural: "widgets", kind: "Widget" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});

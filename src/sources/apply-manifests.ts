// `serve -f`: manifests that are applied before the first request.
import { builtInTypeOfKind } from "../model/kinds.ts";
import { StatusError } from "../model/status.ts";
import { NAMESPACES } from "../model/types/core.ts";
import { UsageError } from "../model/usage-error.ts";
import type { Engine } from "../server/engine.ts";
import { inApplyOrder } from "./apply-order.ts";
import type { Manifest } from "./objects.ts";

export async function applyManifests(engine: Engine, manifests: readonly Manifest[]): Promise<void> {
  for (const manifest of inApplyOrder(manifests)) {
    try {
      await applyManifest(engine, manifest);
    } catch (thrown) {
      throw thrown instanceof StatusError
        ? new UsageError(`${manifest.file}:${manifest.line}: ${thrown.message}`)
        : thrown;
    }
  }
}

async function applyManifest(engine: Engine, { object, file, line }: Manifest): Promise<void> {
  const { store } = engine.registry;
  const type = builtInTypeOfKind(object.apiVersion ?? "", object.kind ?? "");
  if (!type) throw new UsageError(`${file}:${line}: the kind ${object.kind} of ${object.apiVersion} is not served`);
  const namespace = type.namespaced ? String(object.metadata.namespace || "default") : "";
  if (namespace && !store.has(NAMESPACES, "", namespace))
    await engine.self.create(NAMESPACES, { metadata: { name: namespace } });
  await engine.controllers.idle();
  if (store.has(type.id, namespace, object.metadata.name ?? "")) return;
  await engine.self.create(type.id, { ...object, metadata: { ...object.metadata, namespace } });
}

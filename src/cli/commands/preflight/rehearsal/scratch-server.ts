// A server in memory, without a socket, that holds what the sources say of a cluster.
import { randomUUID } from "node:crypto";
import { admissionChain } from "../../../../admission/chain.ts";
import type { AdmissionPlugin, AdmissionRequest } from "../../../../admission/plugin.ts";
import type { Authorizer } from "../../../../authz/authorizer.ts";
import type { Awaitable } from "../../../../base/async.ts";
import { systemClock as clock, timestamp } from "../../../../base/clock.ts";
import { silentLog as log } from "../../../../base/log.ts";
import { Metrics } from "../../../../base/metrics.ts";
import { parseCidr } from "../../../../model/addresses.ts";
import type { KubeObject, ResourceId } from "../../../../model/objects.ts";
import { RBAC_GROUP } from "../../../../model/types/rbac.ts";
import { GeneratedKeys } from "../../../../pki/generated.ts";
import type { TestHooks } from "../../../../server/api/test-hooks.ts";
import { DEFAULT_OPTIONS, type ServerOptions } from "../../../../server/config/options.ts";
import { type Engine, startEngine } from "../../../../server/setup/engine.ts";
import { loadKeys } from "../../../../server/setup/keys/server-keys.ts";
import { EmbeddedBackend } from "../../../../store/embedded-backend.ts";
import { MemoryJournal } from "../../../../store/journal.ts";
import { Store } from "../../../../store/store.ts";

const OPTIONS: ServerOptions = {
  ...DEFAULT_OPTIONS,
  dataDir: undefined,
  // A cluster deletes what is in a namespace, or has lost its owner, at a time that no installer can count on.
  controllers: ["serviceaccount-controller", "resourcequota-controller"],
  // OpenShift and others turn it on, and it only concerns manifests that name owners.
  enableAdmissionPlugins: ["OwnerReferencesPermissionEnforcement"],
  // The sources do not tell a cluster's ranges, so no family and no port is refused.
  serviceClusterIpRange: ["10.0.0.0/16", "fd00::/112"].flatMap((range) => parseCidr(range) ?? []),
  serviceNodePortRange: [1, 65_535],
  // Nor do they tell which StorageClass lets a volume grow.
  disableAdmissionPlugins: ["PersistentVolumeClaimResize"],
};

let generated: GeneratedKeys | undefined;

export interface ScratchServer {
  readonly engine: Engine;
  readonly authorizer: Authorizer;
  /** The latest write of a role or binding, as the server has decoded and merged it. */
  rbacWrite(): AdmissionRequest | undefined;
  /** Stores an object as it is, past admission and validation. */
  put(resource: ResourceId, object: KubeObject): Promise<void>;
  remove(resource: ResourceId, namespace: string, name: string): Promise<void>;
}

export async function withScratchServer<T>(use: (server: ScratchServer) => Promise<T>): Promise<T> {
  const store = new Store({ backend: new EmbeddedBackend(new MemoryJournal()), clock, log });
  const stopSteps: (() => Awaitable<void>)[] = [() => store.close()];
  let authorizer!: Authorizer;
  let current: AdmissionRequest | undefined;
  const observer: AdmissionPlugin = {
    mutate(request) {
      if (request.kind.group === RBAC_GROUP) current = request;
    },
  };
  const testHooks: TestHooks = {
    wrapAuthorizer(configured) {
      authorizer = configured;
      return configured;
    },
    wrapAdmission: (chain) => admissionChain([observer, chain]),
    // The manifests name these servers, and none of them may be called.
    routeWebhook: () => undefined,
  };
  const commit = async (resource: ResourceId, namespace: string, name: string, object?: KubeObject): Promise<void> => {
    const expected = Number(store.getMetadata(resource, namespace, name)?.resourceVersion ?? 0);
    if (object || expected) await store.commit({ resource, namespace, name }, expected, object);
  };
  try {
    generated ??= new GeneratedKeys(undefined, clock);
    const keys = await loadKeys(OPTIONS, generated);
    const onStop = (step: () => Awaitable<void>): void => void stopSteps.push(step);
    const engine = await startEngine({
      options: OPTIONS,
      keys,
      store,
      clock,
      log,
      metrics: new Metrics(),
      testHooks,
      onStop,
    });
    return await use({
      engine,
      authorizer,
      rbacWrite: () => current,
      put(resource, object) {
        const metadata = { ...object.metadata, uid: randomUUID(), creationTimestamp: timestamp(clock.now()) };
        return commit(resource, metadata.namespace ?? "", metadata.name ?? "", { ...object, metadata });
      },
      remove: (resource, namespace, name) => commit(resource, namespace, name),
    });
  } finally {
    for (const step of stopSteps.reverse()) await step();
  }
}

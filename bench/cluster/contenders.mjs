import { onEtcd, startProduct, startReference } from "../../test/parity/lib/servers.mjs";
import { installTools } from "../../test/parity/lib/tools.mjs";

/** How each starts: alone, or as a replica on an etcd that is running. */
export const CONTENDERS = {
  upstream: {
    install: installTools,
    start: (space, { etcd, ...options }) => startReference(space, { controllers: false, ...options, sharedEtcd: etcd }),
  },
  kubevouch: {
    start: (space, { etcd, ...options }) =>
      startProduct(space, etcd ? onEtcd(etcd.url, options, [etcd.child]) : options),
  },
};

// `kubevouch/client`. Whatever is exported here is a promise to its users.
export type { ConnectionOptions } from "./connection.ts";
export { KubevouchError, type KubevouchErrorCode } from "./error.ts";
export { type ServiceAccountClient, serviceAccountClient } from "./service-account-client.ts";
export type { ServiceAccountOptions } from "./service-account-options.ts";

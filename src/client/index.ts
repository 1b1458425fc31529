// `kubevouch/client`. Whatever is exported here is a promise to its users.

export type { UserInfo } from "../model/users.ts";
export type { ConnectionOptions } from "./connection.ts";
export { KubevouchError, type KubevouchErrorCode } from "./error.ts";
export type { Access, AccessOf } from "./guard/access.ts";
export { Refusal } from "./guard/access.ts";
export { createGuard, type Guard } from "./guard/guard.ts";
export type { GuardOptions } from "./guard/options.ts";
export { type ServiceAccountClient, serviceAccountClient } from "./service-account-client.ts";
export type { ServiceAccountOptions } from "./service-account-options.ts";

// `kubevouch/testing`: a cluster for a test.
import { launch } from "./launch.ts";
import type { TestServer, TestServerOptions } from "./types.ts";

export type { Credentials, Identity, RefusedRequest, TestServer, TestServerOptions } from "./types.ts";

/**
 * Starts a server in this process, in memory and on a free port of 127.0.0.1. Each has keys of its own.
 * A start that fails leaves nothing behind.
 */
export async function startTestServer(options: TestServerOptions = {}): Promise<TestServer> {
  return (await launch(options)).server;
}

// The conversion webhooks of one server. Their client is loaded by the first conversion.
// Upstream: k8s.io/apiextensions-apiserver/pkg/apiserver/conversion/converter.go.
import type { Hook, RouteHook } from "../../admission/plugins/admission-webhooks/hook-index.ts";
import type { CustomResourceDefinition } from "../../model/types/crd.ts";
import { Converter } from "../../registry/converter.ts";
import type { ConversionClient, ConversionClientDeps } from "./client.ts";

export class ConversionWebhooks {
  readonly #deps: ConversionClientDeps;
  readonly #route: RouteHook;
  #client: Promise<ConversionClient> | undefined;
  #state: "starting" | "running" | "stopped" = "starting";

  constructor(deps: ConversionClientDeps, route: RouteHook = (hook) => hook) {
    this.#deps = deps;
    this.#route = route;
  }

  /** Undefined if the versions of the CRD differ only by their schemas. */
  converterFor({ metadata: { name = "" }, spec: { conversion } }: CustomResourceDefinition): Converter | undefined {
    if (conversion?.strategy !== "Webhook") return undefined;
    const { clientConfig = {}, conversionReviewVersions } = conversion.webhook ?? {};
    const hook: Hook | undefined = this.#route({ name, configuration: name, clientConfig, converts: true });
    if (!hook) return undefined;
    return new Converter(async (request) => {
      // The webhook may need this server, so a manifest is stored in its own version until its next write.
      if (this.#state === "starting" && request.isForStorage) return { json: request.json };
      if (this.#state === "stopped") return { failure: "the server is stopping" };
      this.#client ??= import("./client.ts").then(({ ConversionClient }) => new ConversionClient(this.#deps));
      return (await this.#client).convert(hook, conversionReviewVersions ?? [], request);
    });
  }

  start(): void {
    this.#state = "running";
  }

  /** Fails the calls that are under way. */
  async stop(): Promise<void> {
    this.#state = "stopped";
    (await this.#client)?.stop();
  }
}

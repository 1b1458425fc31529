// The API calls about one ServiceAccount. They are made with the connection's credential, not the ServiceAccount's.
import type { Clock } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject } from "../base/json.ts";
import { hasReason, StatusError } from "../model/status.ts";
import type { Endpoint } from "../outbound/endpoint.ts";
import { ExchangeError } from "../outbound/endpoint.ts";
import { type JsonRequest, requestJson } from "../outbound/request.ts";
import type { ServiceAccountSettings } from "./service-account-options.ts";
import { objectsIn } from "./untrusted-json.ts";

export class ServiceAccountApi {
  readonly settings: ServiceAccountSettings;
  readonly clock: Clock;
  readonly #endpoint: Endpoint;

  constructor(endpoint: Endpoint, settings: ServiceAccountSettings, clock: Clock) {
    this.#endpoint = endpoint;
    this.settings = settings;
    this.clock = clock;
  }

  /** True only if discovery answers, knows service accounts, and lists no `token` under them. */
  async lacksTokenRequest(): Promise<boolean> {
    const list = await this.#send({ method: "GET", path: "/api/v1" }).catch(ignoring(403, 404));
    const names = objectsIn(list?.resources).map(({ name }) => name);
    return names.includes("serviceaccounts") && !names.includes("serviceaccounts/token");
  }

  requestToken(): Promise<JsonObject> {
    const { name, audiences, expirationSeconds } = this.settings;
    const body = {
      apiVersion: "authentication.k8s.io/v1",
      kind: "TokenRequest",
      spec: { audiences, expirationSeconds },
    };
    return this.#sendCreatingServiceAccount({
      method: "POST",
      path: this.#path(`serviceaccounts/${name}/token`),
      body,
    });
  }

  serviceAccount(): Promise<JsonObject> {
    return this.#sendCreatingServiceAccount({
      method: "GET",
      path: this.#path(`serviceaccounts/${this.settings.name}`),
    });
  }

  secret(name: string): Promise<JsonObject | undefined> {
    return this.#send({ method: "GET", path: this.#path(`secrets/${encodeURIComponent(name)}`) }).catch(ignoring(404));
  }

  /** Tries the request first, so that no `create` permission is needed when the ServiceAccount exists. */
  async #sendCreatingServiceAccount(request: JsonRequest): Promise<JsonObject> {
    if (!this.settings.createAccount) return this.#send(request);
    const answer = await this.#send(request).catch(ignoring(404));
    if (answer) return answer;
    const body = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: this.settings.name } };
    await this.#send({ method: "POST", path: this.#path("serviceaccounts"), body }).catch((thrown: unknown) => {
      if (!hasReason(thrown, "AlreadyExists")) throw thrown;
    });
    return this.#send(request);
  }

  #path(rest: string): string {
    return `/api/v1/namespaces/${this.settings.namespace}/${rest}`;
  }

  async #send(request: JsonRequest): Promise<JsonObject> {
    const answer = await requestJson(this.#endpoint, { ...request, clock: this.clock });
    if (!isJsonObject(answer)) throw new ExchangeError(`the server's answer for ${request.path} is not an object`);
    return answer;
  }
}

function ignoring(...codes: readonly number[]): (thrown: unknown) => undefined {
  return (thrown) => {
    if (thrown instanceof StatusError && codes.includes(thrown.code)) return undefined;
    throw thrown;
  };
}

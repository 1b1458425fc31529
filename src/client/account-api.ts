// The calls that the builder makes, with its own credential, about one service account.
import type { Clock } from "../base/clock.ts";
import type { JsonObject } from "../base/json.ts";
import { isJsonObject } from "../base/json.ts";
import { hasReason, StatusError } from "../model/status.ts";
import type { Endpoint } from "../outbound/endpoint.ts";
import { ExchangeError } from "../outbound/exchange-error.ts";
import { type JsonRequest, requestJson } from "../outbound/request.ts";
import { objectsIn } from "./lenient-json.ts";
import type { AccountSettings } from "./service-account-options.ts";

export class AccountApi {
  readonly settings: AccountSettings;
  readonly clock: Clock;
  readonly #endpoint: Endpoint;

  constructor(endpoint: Endpoint, settings: AccountSettings, clock: Clock) {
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
    return this.#withAccount({ method: "POST", path: this.#path(`serviceaccounts/${name}/token`), body });
  }

  account(): Promise<JsonObject> {
    return this.#withAccount({ method: "GET", path: this.#path(`serviceaccounts/${this.settings.name}`) });
  }

  secret(name: string): Promise<JsonObject | undefined> {
    return this.#send({ method: "GET", path: this.#path(`secrets/${encodeURIComponent(name)}`) }).catch(ignoring(404));
  }

  /** The call comes first, so an account that exists takes no permission beyond the call's own. */
  async #withAccount(call: JsonRequest): Promise<JsonObject> {
    if (!this.settings.createAccount) return this.#send(call);
    const answer = await this.#send(call).catch(ignoring(404));
    if (answer) return answer;
    const body = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: this.settings.name } };
    await this.#send({ method: "POST", path: this.#path("serviceaccounts"), body }).catch((thrown: unknown) => {
      if (!hasReason(thrown, "AlreadyExists")) throw thrown;
    });
    return this.#send(call);
  }

  #path(rest: string): string {
    return `/api/v1/namespaces/${this.settings.namespace}/${rest}`;
  }

  async #send(call: JsonRequest): Promise<JsonObject> {
    const answer = await requestJson(this.#endpoint, { ...call, clock: this.clock });
    if (!isJsonObject(answer)) throw new ExchangeError(`the server's answer for ${call.path} is not an object`);
    return answer;
  }
}

function ignoring(...codes: readonly number[]): (thrown: unknown) => undefined {
  return (thrown) => {
    if (thrown instanceof StatusError && codes.includes(thrown.code)) return undefined;
    throw thrown;
  };
}

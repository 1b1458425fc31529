// One projected token, bound to its pod and renewed ahead of its expiry.
// Upstream: k8s.io/kubernetes/pkg/kubelet/token/token_manager.go.
import { DAY, SECOND } from "../base/clock.ts";
import { valueAt } from "../base/json.ts";
import { dnsSubdomain } from "../model/names.ts";
import type { Pod, VolumeProjection } from "../model/types/pod.ts";
import { parseJwt } from "../tokens/jwt.ts";
import { checkedName } from "./pod-folders.ts";
import { post, retryForever, type ServerTask, waitUntil } from "./task.ts";

type TokenSource = NonNullable<VolumeProjection["serviceAccountToken"]>;

const DEFAULT_EXPIRATION_SECONDS = 3600;
const RENEW_FRACTION = 0.8;
const MAX_JITTER_MS = 10 * SECOND;
/** A server that issues very short tokens must not cause a busy loop. */
const MIN_RENEW_INTERVAL_MS = 10 * SECOND;

export class PodToken {
  readonly #pod: Pod;
  readonly #source: TokenSource;
  #value: string | undefined;

  /** `onDisk` is the token that an earlier run wrote. It is reused if it is bound to this pod. */
  constructor(pod: Pod, source: TokenSource, onDisk: string | undefined) {
    this.#pod = pod;
    this.#source = source;
    if (onDisk && claim(onDisk, "kubernetes.io", "pod", "uid") === pod.metadata.uid) this.#value = onDisk;
  }

  /** A token stays until there is a newer one. */
  get value(): string | undefined {
    return this.#value;
  }

  async keepRenewed(task: ServerTask, onChange: () => void): Promise<void> {
    const { clock, signal } = task;
    const issued = Math.min(this.#time("iat") * SECOND, clock.now());
    if (issued && !task.hasJustJoined) await waitUntil(task, issued + this.#renewInterval());
    while (!signal.aborted) {
      const token = await retryForever(task, "no token was obtained, and it will be asked for again", () =>
        this.#requestToken(task),
      );
      if (token === undefined) return;
      this.#value = token;
      onChange();
      // Counted on this machine's clock, which need not agree with the server's.
      await waitUntil(task, clock.now() + this.#renewInterval());
    }
  }

  /** The server may shorten a token. It may also extend one, for readers that never look at the file again. */
  #renewInterval(): number {
    const granted = this.#time("exp") - this.#time("iat");
    const seconds = Math.min(
      granted || Number.POSITIVE_INFINITY,
      Number(this.#source.expirationSeconds) || DEFAULT_EXPIRATION_SECONDS,
    );
    return Math.max(
      Math.min(seconds * SECOND * RENEW_FRACTION, DAY) - MAX_JITTER_MS * Math.random(),
      MIN_RENEW_INTERVAL_MS,
    );
  }

  #time(name: "iat" | "exp"): number {
    const seconds = claim(this.#value, name);
    return typeof seconds === "number" ? seconds : Number.NaN;
  }

  async #requestToken({ endpoint }: ServerTask): Promise<string> {
    const { namespace, name, uid } = this.#pod.metadata;
    const { audience, expirationSeconds = DEFAULT_EXPIRATION_SECONDS } = this.#source;
    const serviceAccount = checkedName("service account", this.#pod.spec?.serviceAccountName, dnsSubdomain);
    const boundObjectRef = { apiVersion: "v1", kind: "Pod", name, uid };
    const answer = await post(endpoint, `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccount}/token`, {
      apiVersion: "authentication.k8s.io/v1",
      kind: "TokenRequest",
      spec: { audiences: audience ? [audience] : [], expirationSeconds, boundObjectRef },
    });
    const token = valueAt(answer, ["status", "token"]);
    if (typeof token !== "string" || token === "") throw new Error("the server's answer holds no token");
    return token;
  }
}

function claim(token: string | undefined, ...path: string[]): unknown {
  return valueAt(parseJwt(token ?? "")?.payload, path);
}

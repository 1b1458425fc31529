// What a running server does for its keys: rereading files, renewing certificates and dropping retired keys.
import { X509Certificate } from "node:crypto";
import { DAY, every, MINUTE, timestamp } from "../../../base/clock.ts";
import type { Log } from "../../../base/log.ts";
import { messageOf } from "../../../base/usage-error.ts";
import { validityOf } from "../../../pki/certificate.ts";
import { pemBlocks } from "../../../pki/pem.ts";
import { keepReloading } from "../../../pki/reloadable.ts";
import { LegacyKeyUse } from "../../../tokens/legacy-key-use.ts";
import type { ServerDeps } from "../server-deps.ts";

/** Construct this before the store starts, so that its index sees every Secret, and call `start` afterwards. */
export class KeyUpkeep {
  readonly #deps: ServerDeps;
  readonly #legacy: LegacyKeyUse | undefined;
  #cancels: (() => void)[] = [];
  #working: Promise<void> = Promise.resolve();

  constructor(deps: ServerDeps) {
    const { store, keys } = deps;
    this.#deps = deps;
    this.#legacy = keys.rotatingKeys && new LegacyKeyUse(store, keys.tokenKeys);
  }

  /** Resolves when keys whose time ran out while the server was down are gone. */
  start(): Promise<void> {
    const { keys, clock, log } = this.#deps;
    const dropKeys = (): void => this.#run("retired signing keys could not be dropped", () => this.#dropKeys());
    const renew = (): void => this.#run("the generated certificates could not be renewed", () => keys.renew());
    this.#cancels = [
      keepReloading(keys.files, clock, log),
      every(clock, MINUTE, dropKeys),
      every(clock, DAY, renew),
      every(clock, DAY, () => this.#warnOfExpiry()),
    ];
    this.#warnOfExpiry();
    dropKeys();
    return this.#working;
  }

  /** Nothing is written to the data directory once this has resolved. */
  stop(): Promise<void> {
    for (const cancel of this.#cancels) cancel();
    return this.#working;
  }

  #run(failure: string, task: () => Promise<void>): void {
    const { log } = this.#deps;
    this.#working = this.#working.then(task).catch((thrown) => log.error(failure, { error: messageOf(thrown) }));
  }

  async #dropKeys(): Promise<void> {
    const { options, keys, store, log } = this.#deps;
    // A store that is not current cannot show that no Secret needs a key.
    await store.catchUp();
    // Without look-up a legacy token outlives its Secret.
    const hasLegacyTokens = (id: string): boolean => !options.serviceAccountLookup || this.#legacy?.uses(id) === true;
    for (const id of (await keys.rotatingKeys?.dropUnneeded(hasLegacyTokens)) ?? [])
      log.info("a retired signing key is dropped: no token needs it", { id });
  }

  #warnOfExpiry(): void {
    const { keys, clock, log } = this.#deps;
    const texts = pemBlocks(
      [keys.serving.cert, keys.servingRoot, ...keys.clientAuthorities, ...keys.proxyAuthorities].join("\n"),
    );
    for (const text of new Set(texts.map((block) => block.text)))
      warnIfExpiring(new X509Certificate(text), clock.now(), log);
  }
}

/** Warns in the last tenth of a certificate's lifetime, which suits a ten-year CA as well as a one-week certificate. */
function warnIfExpiring(certificate: X509Certificate, now: number, log: Log): void {
  const { notBefore, notAfter } = validityOf(certificate);
  if (notAfter - now > (notAfter - notBefore) / 10) return;
  const fields = { subject: certificate.subject, ca: certificate.ca, ends: timestamp(notAfter) };
  log.warn("a certificate is near its end or past it: replace it", fields);
}

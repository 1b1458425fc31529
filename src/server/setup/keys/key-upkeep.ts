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

/** Make it before the store starts, and start it after. */
export class KeyUpkeep {
  readonly #foundation: ServerDeps;
  readonly #legacy: LegacyKeyUse | undefined;
  #cancels: (() => void)[] = [];
  #working: Promise<void> = Promise.resolve();

  constructor(foundation: ServerDeps) {
    const { store, keys } = foundation;
    this.#foundation = foundation;
    this.#legacy = keys.rotatingKeys && new LegacyKeyUse(store, keys.tokenKeys);
  }

  /** Resolves when keys whose time ran out while the server was down are gone. */
  start(): Promise<void> {
    const { keys, clock, log } = this.#foundation;
    const dropKeys = (): void => this.#run("retired signing keys could not be dropped", () => this.#dropKeys());
    const renew = (): void => this.#run("the generated certificates could not be renewed", () => keys.renew());
    this.#cancels = [
      keepReloading(keys.files, clock, log),
      every(clock, MINUTE, dropKeys),
      every(clock, DAY, renew),
      every(clock, DAY, () => this.#warnOfEnds()),
    ];
    this.#warnOfEnds();
    dropKeys();
    return this.#working;
  }

  /** Nothing is written to the data directory once this has resolved. */
  stop(): Promise<void> {
    for (const cancel of this.#cancels) cancel();
    return this.#working;
  }

  #run(failure: string, task: () => Promise<void>): void {
    const { log } = this.#foundation;
    this.#working = this.#working.then(task).catch((thrown) => log.error(failure, { error: messageOf(thrown) }));
  }

  async #dropKeys(): Promise<void> {
    const { options, keys, store, log } = this.#foundation;
    // A store that is not current cannot show that no Secret needs a key.
    await store.catchUp();
    // Without look-up a legacy token outlives its Secret.
    const hasLegacyTokens = (id: string): boolean => !options.serviceAccountLookup || this.#legacy?.uses(id) === true;
    for (const id of (await keys.rotatingKeys?.dropUnneeded(hasLegacyTokens)) ?? [])
      log.info("a retired signing key is dropped: no token needs it", { id });
  }

  #warnOfEnds(): void {
    const { keys, clock, log } = this.#foundation;
    const texts = pemBlocks(
      [keys.serving.cert, keys.servingRoot, ...keys.clientAuthorities, ...keys.proxyAuthorities].join("\n"),
    );
    for (const text of new Set(texts.map((block) => block.text)))
      warnOfEnd(new X509Certificate(text), clock.now(), log);
  }
}

/** In the last tenth of its life, which suits a CA of ten years as well as a certificate of a week. */
function warnOfEnd(certificate: X509Certificate, now: number, log: Log): void {
  const { notBefore, notAfter } = validityOf(certificate);
  if (notAfter - now > (notAfter - notBefore) / 10) return;
  const fields = { subject: certificate.subject, ca: certificate.ca, ends: timestamp(notAfter) };
  log.warn("a certificate is near its end or past it: replace it", fields);
}

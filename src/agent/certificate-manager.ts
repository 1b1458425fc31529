// The node's client certificate: bootstrapped, stored in a kubeconfig, and rotated with the current certificate.
// Upstream: k8s.io/client-go/util/certificate/certificate_manager.go.
import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { MINUTE, timestamp } from "../base/clock.ts";
import { messageOf, UsageError } from "../base/usage-error.ts";
import { StatusError } from "../model/status.ts";
import type { Endpoint } from "../outbound/endpoint.ts";
import { readKubeconfig } from "../outbound/kubeconfig.ts";
import { kubeconfigText } from "../outbound/kubeconfig-text.ts";
import { type Validity, validityOf } from "../pki/certificate.ts";
import { generateKey } from "../pki/issue.ts";
import { removeTemporaryFiles, writePrivateFile } from "../pki/private-file.ts";
import { CsrRefusedError, isForNode, requestCertificate } from "./certificate-request.ts";
import { retryForever, type Task, waitUntil } from "./task.ts";

export interface CertificateManagerOptions {
  readonly nodeName: string;
  /** Where the node's own credential is kept. */
  readonly kubeconfig: string;
  readonly bootstrapKubeconfig?: string | undefined;
  readonly extras: Endpoint["extras"];
}

export class CertificateManager {
  /** It is updated in place with each new certificate, so that every later request presents that certificate. */
  readonly endpoint: Endpoint;
  readonly #options: CertificateManagerOptions;
  readonly #task: Task;
  #validity: Validity = { notBefore: 0, notAfter: 0 };

  constructor(options: CertificateManagerOptions, task: Task) {
    this.#options = options;
    this.#task = task;
    this.endpoint = { server: "", extras: options.extras };
    const { kubeconfig, nodeName } = options;
    removeTemporaryFiles(kubeconfig);
    if (!existsSync(kubeconfig)) return;
    const { cert, ...rest } = readKubeconfig(kubeconfig);
    if (!cert || !isForNode(cert, nodeName))
      throw new UsageError(
        `${kubeconfig} is not the credential of the node "${nodeName}": check --hostname-override and --root-dir`,
      );
    this.#use({ ...rest, cert });
  }

  /**
   * Resolves once there is a certificate that has not expired, to whether it had to ask for one. A refusal is a
   * UsageError, and an outage is waited out.
   */
  async join(): Promise<boolean> {
    if (this.#isValid()) return false;
    await this.#obtain();
    return true;
  }

  /** As a kubelet does, it renews after 70 to 90% of the lifetime, so that machines that joined together spread out. */
  async keepRenewed(): Promise<void> {
    const { clock, signal } = this.#task;
    for (let earliest = 0; !signal.aborted; earliest = clock.now() + MINUTE) {
      const { notBefore, notAfter } = this.#validity;
      const due = notBefore + (notAfter - notBefore) * (0.7 + 0.2 * Math.random());
      await waitUntil(this.#task, Math.max(due, earliest));
      await this.#obtain();
    }
  }

  #isValid(): boolean {
    return this.#task.clock.now() < this.#validity.notAfter;
  }

  async #obtain(): Promise<void> {
    const key = generateKey();
    await retryForever(this.#task, "no certificate was obtained, and it will be asked for again", () =>
      this.#isValid() ? this.#renew(key) : this.#bootstrap(key),
    );
  }

  /** While the certificate is valid, no failure ends the agent, not even a full disk. */
  async #renew(key: string): Promise<void> {
    await this.#request(this.endpoint, key).catch((thrown) => {
      throw thrown instanceof UsageError ? new Error(thrown.message) : thrown;
    });
  }

  async #bootstrap(key: string): Promise<void> {
    const { bootstrapKubeconfig: path, kubeconfig, extras } = this.#options;
    const cause = existsSync(kubeconfig) ? `the certificate in ${kubeconfig} has expired` : `there is no ${kubeconfig}`;
    if (path === undefined) throw new UsageError(`${cause}: give --bootstrap-kubeconfig FILE to join`);
    await this.#request({ ...readKubeconfig(path), extras }, key).catch((thrown) => {
      const refused =
        thrown instanceof StatusError ? [401, 403].includes(thrown.code) : thrown instanceof CsrRefusedError;
      throw refused ? new UsageError(`cannot join with ${path}: ${messageOf(thrown)}`) : thrown;
    });
  }

  async #request(endpoint: Endpoint, key: string): Promise<void> {
    const { nodeName, kubeconfig } = this.#options;
    const { server, serverName, ca } = endpoint;
    const cert = await requestCertificate({ ...this.#task, endpoint }, nodeName, key);
    const user = { name: `system:node:${nodeName}`, cert, key };
    writePrivateFile(kubeconfig, kubeconfigText({ server, serverName, ca, user }));
    this.#use({ server, serverName, ca, cert, key });
    this.#task.log.info("the node has a new certificate", { expires: timestamp(this.#validity.notAfter) });
  }

  #use({ server, serverName, ca, cert, key }: Endpoint & { cert: string }): void {
    Object.assign(this.endpoint, { server, serverName, ca, cert, key });
    this.#validity = validityOf(new X509Certificate(cert));
  }
}

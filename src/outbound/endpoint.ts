/** A server, how to recognize it, and what to show it. Certificates and keys are in PEM form. */
export interface Endpoint {
  /** An https URL. Its path, if it has one, comes before each request's. */
  readonly server: string;
  /** The only authorities to trust. Without them, those of Node.js are. */
  readonly ca?: string | undefined;
  /** The name that the server's certificate must have, if not the URL's host. */
  readonly serverName?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** Asked at each request, since a token in a file is replaced before it expires. */
  readonly token?: (() => string) | undefined;
}

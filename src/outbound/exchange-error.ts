/** No usable answer came. The message names the server and quotes nothing of what it sent. */
export class ExchangeError extends Error {
  override readonly name = "ExchangeError";
}

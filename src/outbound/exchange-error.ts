/** A request got no usable answer. The message names the server, and quotes nothing that the server sent. */
export class ExchangeError extends Error {
  override readonly name = "ExchangeError";
}

// The flag that sets a server option, for messages.

/** `--client-ca-file` for the option `clientCaFile`. */
export function toFlagName(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

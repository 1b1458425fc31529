// The structured log that every part writes to.
export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

/** Messages are constant text; whatever varies goes in the fields. Neither may hold a token, a key or a Secret's data. */
export interface Log {
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

export const silentLog: Log = { info() {}, warn() {}, error() {} };

// The names of the generated keys that credentials depend on. They are part of the stored formats.

/** In etcd and in a backup. */
export const AUTHORITY = "ca";
export const TOKEN_KEYS = "service-account-keys";

/** In a data directory. */
export const CA_CERT_FILE = `${AUTHORITY}.crt`;
export const CA_KEY_FILE = `${AUTHORITY}.key`;
export const TOKEN_KEYS_FILE = `${TOKEN_KEYS}.json`;

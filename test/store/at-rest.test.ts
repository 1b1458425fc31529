// A replica whose peer already writes with a key that it lacks.
import { expect, onTestFinished, test } from "vitest";
import { silentLog } from "../../src/base/log.ts";
import { EmbeddedBackend } from "../../src/store/embedded-backend.ts";
import { encodeJson } from "../../src/store/encoding.ts";
import { MemoryJournal } from "../../src/store/journal.ts";
import { Store } from "../../src/store/store.ts";
import { aesgcm, cipherOf } from "../support/encryption.ts";
import { ManualClock } from "../support/manual-clock.ts";

const KEY = "secrets/default/db";
const SECRET = { apiVersion: "v1", kind: "Secret", metadata: { namespace: "default", name: "db" } };

/** The peer's write arrives while the first request waits to catch up. */
async function behindPeer(cipher, peer) {
  const backend = new EmbeddedBackend(new MemoryJournal());
  const errors = [];
  const log = { ...silentLog, error: (_, { error }) => errors.push(error) };
  const store = new Store({ backend, cipher, clock: new ManualClock(), log });
  onTestFinished(() => store.close());
  await store.start();
  backend.catchUp = async () => {
    await backend.commit({ key: KEY, expected: 0, value: peer.seal(KEY, encodeJson(JSON.stringify(SECRET))) });
  };
  return { store, errors };
}

test.each([
  ["another key", () => cipherOf(aesgcm("old"))],
  ["no configuration", () => undefined],
])("with %s it refuses the waiting request, later ones and its own writes", async (_, cipher) => {
  const { store, errors } = await behindPeer(cipher(), cipherOf(aesgcm("new")));
  const refused = /no longer follow/;
  await expect(store.catchUp()).rejects.toThrow(refused);
  expect(() => store.catchUp()).toThrow(refused);
  await expect(store.commit({ resource: "secrets", namespace: "default", name: "other" }, 0, SECRET)).rejects.toThrow(
    refused,
  );
  expect(errors).toEqual([expect.stringContaining(`${KEY} is encrypted with the key "new"`)]);
});

test("with that key in second place it reads the value", async () => {
  const { store } = await behindPeer(cipherOf(aesgcm("old", "new")), cipherOf(aesgcm("new", "old")));
  await store.catchUp();
  expect(store.get("secrets", "default", "db")).toMatchObject(SECRET);
});

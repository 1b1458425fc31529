// A store's file is damaged while its server is down.
import { doesNotMatch, equal, match } from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { damaged } from "../../support/damage.ts";
import type { Strike } from "../run.ts";
import type { Site } from "../site.ts";

const ATTEMPTS = 4;

/** If the server starts, the clients go on with the damaged file, and so check that it serves what was acknowledged. */
export async function damageFile(site: Site): Promise<Strike> {
  const server = await site.addEmbedded();
  const path = site.space.path("data/store.mdb");
  return async (load) => {
    await server.kill();
    const whole = readFileSync(path);
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const { how, bytes } = damaged(whole, () => load.session.random.next());
      writeFileSync(path, bytes);
      const refusal = await server.start().catch((thrown) => thrown);
      if (!refusal) return;
      equal(refusal.end, 2, `after ${how}, the server ended with ${refusal.end}: ${refusal.message}`);
      const lastLine = refusal.message.trim().split("\n").at(-1);
      match(lastLine, /^kubevouch: .*(restore a backup|use a newer kubevouch)/, `after ${how}: ${lastLine}`);
      doesNotMatch(lastLine, /[{"]/);
    }
    writeFileSync(path, whole);
    await server.start();
  };
}

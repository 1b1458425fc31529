// Writes a command's output to a file that only its owner can read.
import { open } from "node:fs/promises";
import { messageOf, UsageError } from "../../base/usage-error.ts";

const OWNER_ONLY = 0o600;

export async function writeOwnerOnlyFile(path: string, text: string): Promise<void> {
  await write(path, text).catch((thrown) => {
    throw new UsageError(`cannot write ${path}: ${messageOf(thrown)}`);
  });
}

/** A file that exists already would otherwise keep its wider mode. */
async function write(path: string, text: string): Promise<void> {
  const file = await open(path, "w", OWNER_ONLY);
  try {
    if ((await file.stat()).isFile()) await file.chmod(OWNER_ONLY);
    await file.writeFile(text);
  } finally {
    await file.close();
  }
}

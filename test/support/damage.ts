// Seeded damage to a store's file, as disks and careless copies cause it.
const PAGE = 4096;

/** `random` gives numbers in [0, 1). Returns what was done, and the damaged bytes. */
export function damaged(whole: Buffer, random: () => number): { how: string; bytes: Buffer } {
  const below = (limit: number) => Math.floor(random() * limit);
  const bytes = Buffer.from(whole);
  const used = bytes.findLastIndex((byte) => byte !== 0) + 1;
  const page = () => below(used / PAGE) * PAGE;
  const flip = (at: number) => {
    const mask = random() < 0.7 ? 1 << below(8) : 1 + below(255);
    bytes[at] ^= mask;
    return { how: `byte ${at} xor ${mask}`, bytes };
  };
  const cut = (length: number) => ({ how: `cut to ${length} bytes`, bytes: bytes.subarray(0, length) });
  const overwrite = (at: number, content: Buffer, what: string) => {
    content.copy(bytes, at);
    return { how: `${what} at ${at}`, bytes };
  };
  const copyPage = (from: number) => overwrite(page(), whole.subarray(from, from + PAGE), `the page from ${from}`);
  const ways = [
    () => flip(below(used)),
    () => flip(below(used)),
    // The two meta pages, a page's header, and its end, where the first records are.
    () => flip(below(2) * PAGE + below(168)),
    () => flip(page() + below(48)),
    () => flip(page() + PAGE - 1 - below(200)),
    () => cut(below(bytes.length)),
    () => cut(page()),
    () => overwrite(page() + below(8) * 512, Buffer.alloc(512), "a sector of zeros"),
    () => copyPage(page()),
  ];
  return ways[below(ways.length)]();
}

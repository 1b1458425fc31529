// Reads an LMDB file with plain reads, and checks its structure. LMDB itself trusts every page that it maps: on a
// damaged file it dies of a signal, skips records, or later writes over them. The layout is that of mdb.c, data
// version 2.
import { fstatSync, readSync } from "node:fs";

const WORD = process.arch === "arm" || process.arch === "ia32" ? 4 : 8;
const PAGE = { number: 0, transaction: WORD, flags: 2 * WORD + 2, lower: 2 * WORD + 4, upper: 2 * WORD + 6 };
const PAGE_HEADER = 2 * WORD + 8;
const [BRANCH, LEAF, OVERFLOW, META] = [1, 2, 4, 8];
const NODE_HEADER = 8;
const [IN_OVERFLOW, SUBDATABASE] = [1, 2];
const TREE_BYTES = 8 + 5 * WORD;
const META_TREES = PAGE_HEADER + 8 + 2 * WORD;
const META_BYTES = META_TREES + 2 * TREE_BYTES + 2 * WORD;
const [MAGIC, VERSION] = [0xbeefc0de, 2];
const FIRST_DATA_PAGE = 2;
/** Pages that were freed before they were ever written can lie beyond the end of the file. */
const MAX_UNWRITTEN_PAGES = 2 ** 18;

export interface Tree {
  readonly flags: number;
  readonly depth: number;
  readonly pages: number;
  readonly entries: number;
  readonly root: number;
}

interface Meta {
  readonly pageSize: number;
  readonly free: Tree;
  readonly main: Tree;
  readonly lastPage: number;
  readonly transaction: number;
}

/** Gets a record, and where its value is in the file. The bytes are valid during the call. */
export type Visitor = (key: Buffer, value: Buffer, position: number) => void;

interface Walk {
  readonly visit: Visitor;
  readonly compare: (a: Buffer, b: Buffer) => number;
  /** The flags of a record whose value is in its own page. */
  readonly nodeFlags: number;
  pages: number;
  entries: number;
}

/** The two pages that say where the trees are, the newer first. Undefined if they are damaged or cut off. */
export function readMetaPages(descriptor: number): [Meta, Meta] | undefined {
  const first = readMeta(descriptor, 0);
  const second = first && readMeta(descriptor, first.pageSize);
  if (!first || !second || first.pageSize !== second.pageSize || first.free.flags !== second.free.flags) return;
  const [newer, older] = first.transaction > second.transaction ? [first, second] : [second, first];
  const filePages = Math.floor(fstatSync(descriptor).size / newer.pageSize);
  if (filePages < FIRST_DATA_PAGE || newer.lastPage < 1 || newer.lastPage > filePages + MAX_UNWRITTEN_PAGES) return;
  return [newer, older];
}

function readMeta(descriptor: number, position: number): Meta | undefined {
  const [page, again] = [Buffer.alloc(META_BYTES), Buffer.alloc(META_BYTES)];
  // A running server may be writing it.
  do {
    if (readSync(descriptor, page, 0, META_BYTES, position) < META_BYTES) return undefined;
    readSync(descriptor, again, 0, META_BYTES, position);
  } while (!page.equals(again));
  const pageSize = page.readUInt32LE(META_TREES);
  const isMeta = page.readUInt16LE(PAGE.flags) === META && page.readUInt32LE(PAGE_HEADER) === MAGIC;
  const isPageSize = pageSize >= 512 && pageSize <= 65_536 && (pageSize & (pageSize - 1)) === 0;
  if (!isMeta || !isPageSize || page.readUInt32LE(PAGE_HEADER + 4) !== VERSION) return undefined;
  const [free, main] = [readTree(page, META_TREES), readTree(page, META_TREES + TREE_BYTES)];
  const end = META_TREES + 2 * TREE_BYTES;
  return { pageSize, free, main, lastPage: readWord(page, end), transaction: readWord(page, end + WORD) };
}

/** One committed state of the file. While a server runs, the caller must hold a read transaction that began earlier. */
export class PageReader {
  /** What was found wrong so far. The walk goes on around it. */
  readonly faults: string[] = [];
  readonly #descriptor: number;
  readonly #meta: Meta;
  readonly #isClaimed: Uint8Array;
  readonly #pageAtDepth: Buffer[] = [];
  #large = Buffer.alloc(0);

  constructor(descriptor: number, [newer, older]: [Meta, Meta]) {
    this.#descriptor = descriptor;
    this.#meta = newer;
    this.#isClaimed = new Uint8Array(newer.lastPage + 1).fill(1, 0, FIRST_DATA_PAGE);
    if (!this.#followsOn(older)) this.faults.push("its two latest commits do not follow each other");
  }

  /** The named databases. */
  databases(): Map<string, Tree> {
    const trees = new Map<string, Tree>();
    const visit: Visitor = (key, value) => {
      if (value.length === TREE_BYTES) trees.set(key.toString("latin1").replace(/\0$/, ""), readTree(value, 0));
      else this.faults.push("its list of databases is unreadable");
    };
    this.#walk(this.#meta.main, { visit, nodeFlags: SUBDATABASE });
    return trees;
  }

  /** In the order of the keys. */
  forEach(tree: Tree, visit: Visitor): void {
    this.#walk(tree, { visit });
  }

  /** Comes after the other trees: a page that is both listed as free and in use would be written over. */
  checkFreePages(): void {
    const runs: [first: number, count: number][] = [];
    const visit: Visitor = (key, list) => {
      const length = list.length < WORD ? Number.POSITIVE_INFINITY : readWord(list, 0);
      const transaction = key.length === WORD ? readWord(key, 0) : 0;
      if (transaction < 1 || transaction > this.#meta.transaction || (length + 1) * WORD > list.length)
        return void runs.push([0, 1]);
      for (let index = 1; index <= length; index++) {
        // A negative entry is the length of the run that starts at the next one.
        const entry = WORD === 4 ? list.readInt32LE(index * WORD) : Number(list.readBigInt64LE(index * WORD));
        if (entry > 0) runs.push([entry, 1]);
        else if (entry < 0)
          runs.push([++index * WORD + WORD <= list.length ? readWord(list, index * WORD) : 0, -entry]);
      }
    };
    const compare = (a: Buffer, b: Buffer): number =>
      a.length === WORD && b.length === WORD ? readWord(a, 0) - readWord(b, 0) : Number.NaN;
    // This tree's flags hold the environment's.
    this.#walk({ ...this.#meta.free, flags: 0 }, { visit, compare });
    if (!runs.every(([first, count]) => this.#claim(first, count))) this.faults.push("its list of free pages is wrong");
  }

  /** With a damaged commit number, LMDB would open the state before the latest commit. */
  #followsOn(older: Meta): boolean {
    const { transaction, pageSize } = this.#meta;
    if (transaction === 0) return this.#meta.main.depth === 0 && older.main.depth === 0;
    const inItsSlot = readMeta(this.#descriptor, (transaction % 2) * pageSize)?.transaction ?? 0;
    if (older.transaction !== transaction - 1 || inItsSlot < transaction) return false;
    return this.#writtenIn(older.main) <= Math.min(older.transaction, this.#writtenIn(this.#meta.main));
  }

  /** The commit that wrote the root of the tree. */
  #writtenIn({ depth, root }: Tree): number {
    if (depth === 0) return 0;
    const header = Buffer.alloc(PAGE_HEADER);
    return root <= this.#meta.lastPage && this.#read(header, root) ? readWord(header, PAGE.transaction) : Number.NaN;
  }

  #walk(tree: Tree, how: Pick<Walk, "visit"> & Partial<Walk>): void {
    const walk: Walk = { compare: Buffer.compare, nodeFlags: 0, pages: 0, entries: 0, ...how };
    const known = this.faults.length;
    const isEmpty = tree.root >= 256 ** WORD - 1;
    if (!isEmpty) this.#visitPage(walk, tree.root, tree.depth, undefined, undefined);
    const addsUp = walk.pages === tree.pages && walk.entries === tree.entries && isEmpty === (tree.depth === 0);
    if (this.faults.length === known && (!addsUp || tree.flags !== 0))
      this.faults.push("its pages do not add up to what it says of them");
  }

  /** The keys of the page must lie in [from, to), or a lookup would miss them. */
  #visitPage(walk: Walk, number: number, depth: number, from: Buffer | undefined, to: Buffer | undefined): void {
    const { pageSize } = this.#meta;
    this.#pageAtDepth[depth] ??= Buffer.allocUnsafe(pageSize);
    const page = this.#pageAtDepth[depth];
    if (!this.#claim(number, 1) || !this.#read(page, number)) {
      this.faults.push(`page ${number} is missing`);
      return;
    }
    walk.pages++;
    const [lower, upper] = [page.readUInt16LE(PAGE.lower), page.readUInt16LE(PAGE.upper)];
    const isLeaf = depth === 1;
    let isSound = this.#hasHeader(page, number, isLeaf ? LEAF : BRANCH) && lower > 0 && lower % 2 === 0;
    const nodes = depth < 1 || PAGE_HEADER + lower > pageSize ? [] : readNodes(page, lower >> 1, isLeaf);
    // LMDB keeps the nodes packed at the end of the page.
    let end = PAGE_HEADER + upper;
    for (const node of nodes.toSorted((a, b) => a.start - b.start)) end = node.start === end ? node.end : Number.NaN;
    isSound &&= end === pageSize && lower <= upper && nodes.length === lower >> 1;
    let previous: Buffer | undefined;
    for (const [index, node] of nodes.entries()) {
      // The first key of a branch is not used.
      if (isLeaf || index > 0) {
        isSound &&= previous ? walk.compare(previous, node.key) < 0 : !from || walk.compare(from, node.key) <= 0;
        previous = node.key;
      }
      if (isLeaf) isSound = this.#visitRecord(walk, page, number, node) && isSound;
      else this.#visitPage(walk, node.size, depth - 1, previous ?? from, nodes[index + 1]?.key ?? to);
    }
    if (!isSound || (previous && to && !(walk.compare(previous, to) < 0)))
      this.faults.push(`page ${number} is unreadable`);
  }

  #visitRecord(walk: Walk, page: Buffer, number: number, { key, size, flags, data }: PageNode): boolean {
    const { pageSize, transaction } = this.#meta;
    walk.entries++;
    if (!(flags & IN_OVERFLOW)) {
      walk.visit(key, page.subarray(data, data + size), number * pageSize + data);
      return flags === walk.nodeFlags;
    }
    const [first, count] = [readWord(page, data), readWord(page, data + 2 * WORD)];
    if (PAGE_HEADER + size > count * pageSize || !this.#claim(first, count)) return false;
    walk.pages += count;
    if (this.#large.length < PAGE_HEADER + size) this.#large = Buffer.allocUnsafe(2 * (PAGE_HEADER + size));
    const pages = this.#large.subarray(0, PAGE_HEADER + size);
    if (!this.#read(pages, first)) return false;
    walk.visit(key, pages.subarray(PAGE_HEADER), first * pageSize + PAGE_HEADER);
    const isSound = this.#hasHeader(pages, first, OVERFLOW) && pages.readUInt32LE(PAGE.lower) === count;
    return isSound && flags === IN_OVERFLOW && readWord(page, data + WORD) <= transaction;
  }

  /** LMDB takes a page of a later commit for one that it may change in place. */
  #hasHeader(page: Buffer, number: number, flags: number): boolean {
    return (
      readWord(page, PAGE.number) === number &&
      readWord(page, PAGE.transaction) <= this.#meta.transaction &&
      page.readUInt16LE(PAGE.flags) === flags
    );
  }

  /** Each page has one use. */
  #claim(first: number, count: number): boolean {
    if (first + count > this.#isClaimed.length) return false;
    for (let page = first; page < first + count; page++) if (this.#isClaimed[page]) return false;
    this.#isClaimed.fill(1, first, first + count);
    return true;
  }

  #read(into: Buffer, page: number): boolean {
    return readSync(this.#descriptor, into, 0, into.length, page * this.#meta.pageSize) === into.length;
  }
}

interface PageNode {
  readonly start: number;
  readonly end: number;
  readonly key: Buffer;
  readonly flags: number;
  /** The size of a leaf's value, or the page that a branch points to. */
  readonly size: number;
  readonly data: number;
}

/** Leaves out the nodes that do not fit in the page. */
function readNodes(page: Buffer, count: number, isLeaf: boolean): PageNode[] {
  const nodes: PageNode[] = [];
  for (let index = 0; index < count; index++) {
    const start = PAGE_HEADER + page.readUInt16LE(PAGE_HEADER + 2 * index);
    if (start + NODE_HEADER > page.length) continue;
    const flags = page.readUInt16LE(start + 4);
    const size = page.readUInt32LE(start) + (isLeaf || WORD === 4 ? 0 : flags * 2 ** 32);
    const data = start + NODE_HEADER + page.readUInt16LE(start + 6);
    const end = data + (isLeaf ? (flags & IN_OVERFLOW ? 3 * WORD : size) : 0);
    if (end > page.length) continue;
    nodes.push({ start, end: end + (end % 2), key: page.subarray(start + NODE_HEADER, data), flags, size, data });
  }
  return nodes;
}

function readTree(bytes: Buffer, at: number): Tree {
  const word = (index: number): number => readWord(bytes, at + 8 + index * WORD);
  const [flags, depth] = [bytes.readUInt16LE(at + 4), bytes.readUInt16LE(at + 6)];
  return { flags, depth, pages: word(0) + word(1) + word(2), entries: word(3), root: word(4) };
}

function readWord(bytes: Buffer, at: number): number {
  return bytes.readUInt32LE(at) + (WORD === 4 ? 0 : bytes.readUInt32LE(at + 4) * 2 ** 32);
}

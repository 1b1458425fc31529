// The gRPC methods of etcd that the store calls, each with the protobuf encoding of the fields that it uses.
// Upstream: etcd's api/etcdserverpb/rpc.proto and api/mvccpb/kv.proto, which give the numbers of the fields.
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import type {
  Condition,
  KeyRange,
  KeyValue,
  LeaseStatus,
  Operation,
  Outcome,
  RangeRequest,
  RangeResult,
  Transaction,
  WatchResponse,
} from "./messages.ts";

export interface Method<Request, Response> {
  readonly path: string;
  encode(request: Request): Buffer;
  decode(bytes: Buffer): Response;
}

/** A field's number and its value. A list is a nested message. */
type Field = readonly [number, undefined | number | bigint | string | Uint8Array | readonly Field[]];

const COMPARE_CREATED = 1;
const COMPARE_MODIFIED = 2;
const IS_EQUAL = 0;
const IS_LESS = 2;
const DELETE_EVENT = 1;

export const RANGE = method<RangeRequest, RangeResult>(
  "KV/Range",
  (request) => [...rangeFields(request), [3, request.limit], [4, request.revision], [9, request.countOnly ? 1 : 0]],
  (reply) => ({
    revision: revisionOf(reply),
    entries: reply.messages(2).map((entry) => keyValueOf(entry, false)),
    more: reply.number(3) !== 0,
    count: reply.number(4),
  }),
);

export const TXN = method<Transaction, Outcome>(
  "KV/Txn",
  ({ conditions, operations }) => [...conditions.map(conditionField), ...operations.map(operationField)],
  outcomeOf,
);

export const DELETE_RANGE = method<KeyRange, Outcome>("KV/DeleteRange", rangeFields, outcomeOf);

export const COMPACT = method<number, number>("KV/Compact", (revision) => [[1, revision]], revisionOf);

export const WATCH = method<KeyRange & { readonly revision: number }, WatchResponse>(
  "Watch/Watch",
  (request) => [[1, [...rangeFields(request), [3, request.revision]]]],
  (reply) => ({
    events: reply.messages(11).map((event) => keyValueOf(event.message(2), event.number(1) === DELETE_EVENT)),
    ended: reply.number(4) ? reply.bytes(6).toString() || "its revision is compacted" : undefined,
  }),
);

export const GRANT_LEASE = method<number, LeaseStatus>("Lease/LeaseGrant", (seconds) => [[1, seconds]], leaseOf);
export const RENEW_LEASE = method<string, LeaseStatus>("Lease/LeaseKeepAlive", (id) => [[1, BigInt(id)]], leaseOf);
export const REVOKE_LEASE = method<string, number>("Lease/LeaseRevoke", (id) => [[1, BigInt(id)]], revisionOf);

function method<Request, Response>(
  name: string,
  fieldsOf: (request: Request) => readonly Field[],
  read: (reply: Message) => Response,
): Method<Request, Response> {
  return {
    path: `/etcdserverpb.${name}`,
    encode(request) {
      const bytes = write(new BinaryWriter(), fieldsOf(request)).finish();
      return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    },
    decode: (bytes) => read(new Message(bytes)),
  };
}

function rangeFields({ from, to }: KeyRange): Field[] {
  return [
    [1, from],
    [2, to],
  ];
}

function conditionField(condition: Condition): Field {
  const compare = (result: number, target: number, wanted: Field): Field => [
    1,
    [[1, result || undefined], [2, target], [3, condition.from], wanted, [64, condition.to]],
  ];
  if ("created" in condition) return compare(IS_EQUAL, COMPARE_CREATED, [5, condition.created]);
  if ("revision" in condition) return compare(IS_EQUAL, COMPARE_MODIFIED, [6, condition.revision]);
  return compare(IS_LESS, COMPARE_MODIFIED, [6, condition.writtenBefore]);
}

function operationField(operation: Operation): Field {
  if ("delete" in operation) return [2, [[3, rangeFields(operation.delete)]]];
  const { put, value, lease } = operation;
  const fields: Field[] = [
    [1, put],
    [2, value],
    [3, lease === undefined ? undefined : BigInt(lease)],
  ];
  return [2, [[2, fields]]];
}

function revisionOf(reply: Message): number {
  return reply.message(1).number(3);
}

function outcomeOf(reply: Message): Outcome {
  return { succeeded: reply.number(2) !== 0, revision: revisionOf(reply) };
}

function leaseOf(reply: Message): LeaseStatus {
  return { id: String(reply.integer(2)), seconds: reply.number(3) };
}

function keyValueOf(entry: Message, deleted: boolean): KeyValue {
  return {
    key: entry.bytes(1).toString(),
    value: deleted ? undefined : ownCopy(entry.bytes(5)),
    revision: entry.number(3),
    created: entry.number(2),
    version: entry.number(4),
  };
}

/** A value lives long, and would keep its whole message in memory, or after `Buffer.from` a slab of the pool. */
function ownCopy(bytes: Buffer): Buffer {
  const copy = Buffer.allocUnsafeSlow(bytes.length);
  bytes.copy(copy);
  return copy;
}

function write(writer: BinaryWriter, fields: readonly Field[]): BinaryWriter {
  for (const [number, value] of fields) {
    if (value === undefined) continue;
    if (typeof value === "number" || typeof value === "bigint") writer.tag(number, WireType.Varint).int64(value);
    else if (typeof value === "string") writer.tag(number, WireType.LengthDelimited).bytes(Buffer.from(value));
    else if (value instanceof Uint8Array) writer.tag(number, WireType.LengthDelimited).bytes(value);
    else write(writer.tag(number, WireType.LengthDelimited).fork(), value).join();
  }
  return writer;
}

const EMPTY = Buffer.alloc(0);

/** The fields of one message, by number. One that is absent reads as zero or as empty. */
class Message {
  readonly #integers: (bigint | string | undefined)[] = [];
  readonly #bytes: (Buffer[] | undefined)[] = [];

  constructor(bytes: Buffer) {
    for (const reader = new BinaryReader(bytes); reader.pos < reader.len; ) {
      const [number, type] = reader.tag();
      if (type === WireType.Varint) this.#integers[number] = reader.int64();
      else if (type === WireType.LengthDelimited) {
        const { length } = reader.bytes();
        this.#bytes[number] ??= [];
        this.#bytes[number].push(bytes.subarray(reader.pos - length, reader.pos));
      } else reader.skip(type, number);
    }
  }

  integer(number: number): bigint | string {
    return this.#integers[number] ?? 0n;
  }

  number(number: number): number {
    return Number(this.integer(number));
  }

  bytes(number: number): Buffer {
    return this.#bytes[number]?.at(-1) ?? EMPTY;
  }

  message(number: number): Message {
    return new Message(this.bytes(number));
  }

  messages(number: number): Message[] {
    return this.#bytes[number]?.map((bytes) => new Message(bytes)) ?? [];
  }
}

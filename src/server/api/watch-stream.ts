// A watch's events as the body of an answer. An event is written out once for each form, and its watchers share that.
// Upstream: k8s.io/apiserver/pkg/endpoints/handlers/watch.go.
import type { Caller } from "../../registry/caller.ts";
import { idOfKind } from "../../registry/shared-reads.ts";
import type { ObjectEvent } from "../../registry/watch/events.ts";
import { IDLE, type Watch } from "../../registry/watch/watch.ts";
import { type Chunk, type Stream, streamOf } from "../transport/http.ts";
import { type Form, itemOf, objectJson } from "./object-json.ts";
import { encodingOf, type ObjectPart, type Part, type Sender } from "./sender.ts";

/** A watch that has ended still sends what was committed before, up to this much. Its client resumes from there. */
const MAX_BYTES_AFTER_THE_END = 4 * 2 ** 20;

export function watchStream(watch: Watch, form: Form, sender: Sender, caller: Caller): Stream {
  const parts = eventParts(watch, form);
  let bytesLeft = MAX_BYTES_AFTER_THE_END;
  let isOver = false;
  const next = async (): Promise<Chunk | undefined> => {
    if (isOver) return undefined;
    try {
      const chunk = bytesLeft > 0 ? await sender.nextChunk(parts) : undefined;
      // The events were committed before this check, so none of them came after the end of the caller's access.
      if (chunk && !watch.error) await caller.reauthorize(watch.newestRevision);
      if (chunk && !watch.isOpen) bytesLeft -= chunk.length;
      if (chunk && !watch.error) return chunk;
    } catch (thrown) {
      watch.fail(thrown);
    }
    isOver = true;
    watch.cancel();
    return watch.error && eventLine("ERROR", JSON.stringify(watch.error.toStatus()));
  };
  return { ...streamOf(next), ended: watch.ended, cancel: () => watch.cancel() };
}

/** A Table has its columns until the first event that is not a bookmark. */
async function* eventParts(watch: Watch, form: Form): AsyncIterator<Part> {
  const { view } = form;
  let withColumns = view !== undefined;
  for await (const event of watch.events()) {
    if (event === undefined || event === IDLE) yield event;
    else if (event.type === "BOOKMARK") {
      const { object } = event;
      const json = view?.one(itemOf(view, object), object.metadata.resourceVersion, withColumns);
      yield eventLine(event.type, json ?? JSON.stringify(object));
    } else {
      yield objectPart(event, form, withColumns);
      withColumns = false;
    }
  }
}

function objectPart({ type, value, revision, isShared }: ObjectEvent, form: Form, withColumns: boolean): ObjectPart {
  const { kind, view } = form;
  const encoding = encodingOf(`${type} ${revision} ${idOfKind(kind)} ${view?.id} ${withColumns}`, function* () {
    const json = yield* objectJson(form, value, revision);
    return eventLine(type, view ? view.one(json, String(revision), withColumns) : json);
  });
  return { value, encoding, isShared };
}

function eventLine(type: string, json: string): string {
  return `{"type":"${type}","object":${json}}\n`;
}

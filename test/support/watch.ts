/** Opens a watch through a client of `testEngine`, and reads it in the background into `events`. */
export async function watching(client, url) {
  const { code, body } = await client.open("GET", url);
  if (code !== 200) throw new Error(`the watch answered ${code}: ${body}`);
  const events = [];
  const done = (async () => {
    for await (const chunk of body)
      events.push(
        ...String(chunk)
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line)),
      );
    return events;
  })();
  /** Ends the watch and resolves to all that it sent. */
  const close = async () => {
    await new Promise(setImmediate);
    body.cancel();
    return done;
  };
  return { events, done, close };
}

export const brief = (events) =>
  events.map(({ type, object }) => `${type} ${object.metadata.name ?? object.code ?? object.kind}`);

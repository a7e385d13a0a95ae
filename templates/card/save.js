// The file that `foldcheck survey --from` reads. docs/formats.md describes it.

async function pack(parts) {
  const zipped = piped(new Blob(parts), new CompressionStream("gzip"));
  return toBase64(await zipped.arrayBuffer());
}

async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function savedFile({ adapter, ending, ran, losses }, about) {
  const shaders = ran.map(({ shader, failures }) => ({ shader, failures }));
  // Two tries nearly always agree, so their differences pack into nothing.
  const tries = ([first, second]) => [first, second.map((bits, at) => bits ^ first[at])];
  const fields = {
    about,
    contents: packed("contents"),
    operands: packed("operands"),
    log: await pack([JSON.stringify({ adapter, ending, ran: shaders, losses })]),
    results: await pack(ran.flatMap(({ results }) => results.flatMap(tries))),
  };
  const checksum = await sha256(Object.values(fields).join("\n"));
  const file = { format: 1, kind: "page", ...fields, sha256: checksum };
  return new Blob([`${JSON.stringify(file, null, 1)}\n`], { type: "application/json" });
}

// The file that `foldcheck survey --from` reads. docs/formats.md describes it.

async function pack(parts) {
  const zipped = piped(new Blob(parts), new CompressionStream("gzip"));
  return toBase64(await zipped.arrayBuffer());
}

async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

// Results are stored as operands are. Most come several times, as on a second try.
class Runs {
  numbers = new Map();
  all = [];

  add(words) {
    return Array.from({ length: Math.ceil(words.length / RUN) }, (_, at) => {
      const run = new Uint32Array(RUN);
      run.set(words.subarray(at * RUN, (at + 1) * RUN));
      const key = run.join();
      if (!this.numbers.has(key)) this.numbers.set(key, this.all.push(run) - 1);
      return this.numbers.get(key);
    });
  }
}

// Those of shaders that did not run are left zero, which packs into nothing.
function usedOperands({ page, ran }) {
  const used = new Uint32Array(page.operands.length);
  const parts = ran.flatMap(({ shader }) => page.shaders[shader].parts);
  for (const run of parts.flatMap((part) => part.columns.flat())) {
    used.set(page.operands.subarray(run * RUN, (run + 1) * RUN), run * RUN);
  }
  return used;
}

async function savedFile(test, about) {
  const { adapter, ending, losses } = test;
  const runs = new Runs();
  const ran = test.ran.map(({ shader, failures, results }) => ({
    shader,
    failures,
    results: results.map((tries) => tries.map((words) => runs.add(words))),
  }));
  const fields = {
    about,
    contents: packed("contents"),
    operands: await pack([usedOperands(test)]),
    log: await pack([JSON.stringify({ adapter, ending, ran, losses })]),
    results: await pack(runs.all),
  };
  const checksum = await sha256(Object.values(fields).join("\n"));
  const file = { format: 1, kind: "page", ...fields, sha256: checksum };
  return new Blob([`${JSON.stringify(file, null, 1)}\n`], { type: "application/json" });
}

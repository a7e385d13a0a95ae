// Unpacking what foldcheck put into the page, and finding each shader's operands and results in it.

// Operands are stored in runs of this many words.
const RUN = 64;

const packed = (id) => byId(id).textContent;

function piped(bytes, stream) {
  return new Response(new Blob([bytes]).stream().pipeThrough(stream));
}

async function unpackPage() {
  const unpack = (id) => piped(fromBase64(packed(id)), new DecompressionStream("gzip"));
  const [contents, operands, data] = await Promise.all([
    unpack("contents").json(),
    unpack("operands").arrayBuffer(),
    unpack("script-data").json(),
  ]);
  const joined = (name) => contents[name].map((own, at) => ({ ...data[name][at], ...own }));
  const shaders = joined("shaders");
  for (const [at, shader] of shaders.entries()) {
    shader.parts = shader.parts.map((own, part) => ({ ...own, ...data.shaders[at].parts[part] }));
  }
  return { ...data, shaders, probes: joined("probes"), operands: new Uint32Array(operands) };
}

function fromSteps(steps) {
  let position = 0;
  return steps.map((step) => (position += step));
}

// A type such as "f32x3" as its scalar and its lanes.
function splitType(type) {
  const [scalar, lanes] = type.split("x");
  return { scalar, lanes: Number(lanes ?? 1) };
}

function operandWord(page, runs, at) {
  return page.operands[runs[Math.floor(at / RUN)] * RUN + (at % RUN)];
}

const caseWords = (page, part, at) => part.columns.map((runs) => operandWord(page, runs, at));

// A row holds each part's loaded words in turn, and a part's cases repeat until the rows are full.
function inputOf(page, shader) {
  const input = new Uint32Array(shader.words);
  const columns = shader.parts.flatMap((part) => {
    const cases = fromSteps(part.rows);
    return part.loads.map((column) => ({ cases, runs: part.columns[column] }));
  });
  for (let at = 0; at < input.length; at++) {
    const { cases, runs } = columns[at % columns.length];
    input[at] = operandWord(page, runs, cases[Math.floor(at / columns.length) % cases.length]);
  }
  return input;
}

// For each part, its two tries, each as the lanes of one case after another.
function resultsOf(page, shader, outputs) {
  const Elements = shader.element === 16 ? Uint16Array : Uint32Array;
  return shader.parts.map((part) => {
    const { lanes } = splitType(page.probes[part.probe].result);
    const places = fromSteps(part.places);
    return outputs.map((bytes) => {
      const output = new Elements(bytes.buffer);
      const results = new Elements(places.length * lanes);
      return results.map((_, at) => output[places[Math.floor(at / lanes)] + (at % lanes)]);
    });
  });
}

// Calls `visit` with the part, place and lanes of each case of a shader that left a steady value.
function forEachValue(page, { shader: number, results }, visit) {
  const shader = page.shaders[number];
  for (const [index, part] of shader.parts.entries()) {
    const { lanes } = splitType(page.probes[part.probe].result);
    const [first, second] = results[index];
    for (let at = 0; at < part.cases; at++) {
      const value = first.subarray(at * lanes, (at + 1) * lanes);
      if (value.every((bits, lane) => bits === second[at * lanes + lane])) visit(part, at, value);
    }
  }
}

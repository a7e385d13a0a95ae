// Finding the folded results whose bits are not those that the same GPU gave at run time.

const FLOATS = { f16: { exponent: 5, fraction: 10 }, f32: { exponent: 8, fraction: 23 } };

// Only to be shown.
function numberOf(scalar, bits) {
  if (scalar === "i32") return bits | 0;
  if (!FLOATS[scalar]) return bits;
  const { exponent, fraction } = FLOATS[scalar];
  const top = 2 ** exponent - 1;
  const field = (bits >>> fraction) & top;
  const low = bits & (2 ** fraction - 1);
  const sign = bits >>> (exponent + fraction) ? -1 : 1;
  if (field === top) return low ? Number.NaN : sign * Infinity;
  const significand = field ? low + 2 ** fraction : low;
  return sign * significand * 2 ** (Math.max(field, 1) - (top >> 1) - fraction);
}

// Lower for operands that a person would rather read.
function oddness(probe, words) {
  const ofWord = (bits, at) => {
    const size = Math.abs(numberOf(probe.inputs[at], bits));
    return Number.isFinite(size) ? Math.abs(Math.log2(size || 1)) / 8 + `${size}`.length / 4 : 200;
  };
  return words.map(ofWord).reduce((sum, each) => sum + each, probe.expression.length);
}

// For each probe with any: how many differ, how many only in a zero's sign or in which NaN, and the plainest of the rest.
function findSplits(test) {
  const { page } = test;
  const catalogue = test.ran.filter(({ shader }) => page.shaders[shader].purpose === "catalogue");
  const key = (part, at) => `${part.probe} ${caseWords(page, part, at)}`;
  const isFolded = ({ shader }) => page.shaders[shader].variant in page.folded;

  const folded = new Map();
  for (const ran of catalogue.filter(isFolded)) {
    const { variant } = page.shaders[ran.shader];
    forEachValue(page, ran, (part, at, value) => {
      const id = key(part, at);
      if (!folded.has(id)) folded.set(id, []);
      folded.get(id).push({ variant, value });
    });
  }

  const splits = new Map();
  let compared = 0;
  const compare = (part, at, runtime) => {
    const id = key(part, at);
    const probe = page.probes[part.probe];
    const { scalar } = splitType(probe.result);
    for (const { variant, value } of folded.get(id) ?? []) {
      compared += 1;
      if (value.every((bits, lane) => bits === runtime[lane])) continue;
      if (!splits.has(probe)) splits.set(probe, { probe, count: 0, slight: 0, example: null });
      const split = splits.get(probe);
      split.count += 1;
      // `includes` takes any NaN for any other, and either zero for the other.
      const isAlike = (bits, lane) =>
        [numberOf(scalar, bits)].includes(numberOf(scalar, runtime[lane]));
      if (value.every(isAlike)) {
        split.slight += 1;
        continue;
      }
      const words = caseWords(page, part, at);
      const example = { words, variant, value, runtime, oddness: oddness(probe, words) };
      if (!split.example || example.oddness < split.example.oddness) split.example = example;
    }
    folded.delete(id);
  };
  for (const ran of catalogue.filter(({ shader }) => page.shaders[shader].variant === "runtime")) {
    forEachValue(page, ran, compare);
  }
  return { compared, splits: [...splits.values()] };
}

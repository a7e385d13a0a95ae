// Searching. A text matches if it has every word of the query, or the page's own word for it.

const SYNONYMS = Object.entries({
  subnormal: ["denormals", "denorms", "denormalized", "denormalised", "subnormals"],
  "subnormal operand": ["daz"],
  flush: ["ftz", "flushes", "flushed", "flushing", "flush-to-zero", "denormals", "subnormals"],
  nan: ["nans", "qnan", "not-a-number"],
  "signalling nan": ["snan"],
  signalling: ["signaling"],
  "generated nan": ["canonical"],
  inf: ["infinity", "infinities"],
  f16: ["half", "fp16", "float16"],
  f32: ["single", "fp32", "float32"],
  f64: ["double", "fp64", "float64"],
  fus: ["fma", "fmad", "contraction"],
  fold: ["folded", "folding"],
  llvmpipe: ["lavapipe"],
});

let lastQuery = { text: null };

// The product that the search names, if any, and its other words.
function query() {
  if (lastQuery.text !== state.q)
    lastQuery = { text: state.q, ...takeProduct(state.q.split(/\s+/).filter(Boolean)) };
  return lastQuery;
}

const isSearching = () => state.q.trim() !== "";

// The start of a long synonym counts, so that rows do not vanish while "denormal" is typed.
function spellings(word) {
  const isTyped = (synonym) => synonym === word || (word.length >= 4 && synonym.startsWith(word));
  const known = SYNONYMS.filter(([, synonyms]) => synonyms.some(isTyped));
  return [word, ...known.map(([own]) => own)];
}

function matches(...texts) {
  const words = query().words.map((word) => word.toLowerCase());
  if (words.length === 0) return true;
  const text = texts.flat(Infinity).join(" ").toLowerCase();
  return words.every((word) => spellings(word).some((spelling) => text.includes(spelling)));
}

// What the visitor is told at the end. It reports what happened, and never whether that is allowed.

const MOST_SPLITS = 8;
const VENDORS = { amd: "AMD", nvidia: "NVIDIA", intel: "Intel", apple: "Apple", arm: "Arm" };

function adapterName({ vendor, architecture, description }) {
  const name = description || `${VENDORS[vendor] ?? vendor} ${architecture}`.trim();
  return name || "a GPU that the browser does not name";
}

function whatRan({ adapter }) {
  const system = adapter.system && ` on ${adapter.system}`;
  return `${adapterName(adapter)}, in ${adapter.browser} ${adapter.version}${system}`;
}

function howItEnded(test) {
  const share = `${Math.floor((100 * test.ran.length) / test.due.length)}%`;
  return {
    finished: `The test ran to its end, through ${counted(test.ran.length, "shader")}.`,
    stopped: `You stopped the test at ${share}. The results up to there are kept.`,
    lost: `The browser lost the GPU, so the test ended at ${share}. The results up to there are kept, and are worth sending.`,
    failed: `The test could not go on past ${share}: ${test.why}. The results up to there are kept.`,
  }[test.ending];
}

function showRan(test) {
  const { adapter, losses } = test;
  // WGSL has the browser refuse some constants, such as an overflow.
  const isBroken = (shader, outcome) => outcome !== "refused" || !test.page.shaders[shader].isByCase;
  const broken = test.ran.flatMap(({ shader, failures }) =>
    failures.filter(({ outcome }) => isBroken(shader, outcome)),
  ).length;
  return [
    el("p", {}, "It ran on ", el("b", {}, whatRan(test)), "."),
    adapter.isSoftware && el("p", { class: "notice" }, "That is software on the CPU, and no GPU."),
    el("p", {}, howItEnded(test)),
    !adapter.hasF16 && el("p", {}, "The browser offers no f16 here, so only f32 was tested."),
    broken > 0 && el("p", {}, `The browser could not compile ${counted(broken, "calculation")}.`),
    losses.length > 0 && el("p", {}, `The GPU was lost ${counted(losses.length, "time")}.`),
  ];
}

const hex = (bits) => `0x${bits.toString(16)}`;

function answerTo(question, shader, test) {
  const ran = test.ran.find((each) => each.shader === shader);
  let words = ran ? "There is no result." : null;
  if (ran) {
    forEachValue(test.page, ran, (_part, _at, [result]) => {
      const fits = ({ mask, bits }) => (result & mask) >>> 0 === bits;
      words = question.answers.find(fits)?.words ?? `It gives the bits ${hex(result)}.`;
    });
  }
  return words;
}

// Text in which `these` are code.
const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", {}, part) : part));

function showQuestion({ question, runtime, folded }) {
  const line = (label, words) => el("p", {}, el("span", { class: "faint" }, label), " ", words);
  const lines =
    runtime === folded
      ? line("At run time and folded:", withCode(runtime))
      : [
          line("At run time:", withCode(runtime)),
          line("Folded:", el("mark", {}, withCode(folded))),
        ];
  return el("article", {}, el("h3", {}, question.text), lines);
}

function showAnswers(test) {
  const answered = test.page.questions.map((question) => {
    const [runtime, folded] = question.shaders.map((shader) => answerTo(question, shader, test));
    return { question, runtime, folded };
  });
  const measured = answered.filter(({ runtime, folded }) => runtime && folded);
  const heading = ({ question }) => `${question.topic} in ${question.format}`;
  return grouped(measured, heading).map(([title, questions]) => [
    el("h2", {}, title),
    questions.map(showQuestion),
  ]);
}

function shownNumber(scalar, bits) {
  if (scalar === "bool") return `${bits !== 0}`;
  const number = numberOf(scalar, bits);
  if (Object.is(number, -0)) return "-0";
  if (!FLOATS[scalar]) return scalar === "u32" && bits > 9 ? hex(bits) : `${number}`;
  // So many digits tell any two values apart.
  const rounded = Number(number.toPrecision(scalar === "f16" ? 5 : 9));
  return Math.abs(rounded) >= 1e10 ? rounded.toExponential() : `${rounded}`;
}

function shownValue(type, lanes) {
  const numbers = Array.from(lanes, (bits) => shownNumber(splitType(type).scalar, bits));
  return numbers.length === 1 ? numbers[0] : `(${numbers.join(", ")})`;
}

function showSplit({ probe, count, example }, page) {
  const words = [...example.words];
  const operand = ({ name, type }) =>
    `${name} = ${shownValue(type, words.splice(0, splitType(type).lanes))}`;
  const [runtime, folded] = [example.runtime, example.value].map((lanes) =>
    el("b", {}, shownValue(probe.result, lanes)),
  );
  const about = ` ${probe.id}: ${counted(count, "result")}`;
  return el(
    "article",
    {},
    el("h3", {}, el("code", {}, probe.expression), el("span", { class: "faint" }, about)),
    el("p", {}, `With ${probe.operands.map(operand).join(", ")}, it is `, runtime, [
      " at run time, and ",
      folded,
      ` ${page.folded[example.variant]}.`,
    ]),
  );
}

function showSplits(test) {
  const { compared, splits } = findSplits(test);
  if (compared === 0) return el("p", {}, "The test did not get as far as this.");
  const sum = (name) => splits.reduce((total, split) => total + split[name], 0);
  const number = (count) => count.toLocaleString("en-US");
  const shown = splits.filter(({ example }) => example);
  shown.sort((a, b) => a.example.oddness - b.example.oddness);
  const articles = shown.map((split) => showSplit(split, test.page));
  const rest = articles.splice(MOST_SPLITS);
  return [
    el(
      "p",
      {},
      `Of ${counted(compared, "result")} with one or more operands constant, `,
      `${number(sum("count"))} differ from run time, `,
      `${number(sum("slight"))} of them only in a zero's sign or in which NaN they are. `,
      "Most such differences are allowed, and none means that your GPU is broken.",
    ),
    articles,
    rest.length > 0 &&
      el("details", {}, el("summary", {}, `${counted(rest.length, "more calculation")}`), rest),
  ];
}

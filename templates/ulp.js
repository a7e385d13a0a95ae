// The view of sweeps, by function: each device's worst input, and its plot.

// With more plots than this, only the first function starts open.
const MOST_OPEN_PLOTS = 12;
const WORSTS = {
  worst: "The worst input",
  promised: "The worst input for which some accuracy is promised",
};

// A device may have several sweeps with one id, over different inputs.
function chartId(device, chart) {
  const at = device.charts.filter((other) => other.id === chart.id).indexOf(chart);
  return at === 0 ? chart.id : `${chart.id}_${at + 1}`;
}

const ulpOf = (worst) => Number(worst?.ulp.replaceAll(",", "") ?? 0);

function worstText(device, { ulp, input }) {
  const mark = device.source === "emulated" ? " (emulated)" : "";
  return [el("b", {}, `${ulp} ULP`), `${mark} at `, el("code", {}, input)];
}

function drawFigure({ device, chart }) {
  const line = (label, part) =>
    el(
      "p",
      {},
      label,
      worstText(device, chart[part]),
      ". ",
      link({ row: chartId(device, chart), on: device.id, part }, "Show this worst input"),
    );
  const isPromisedLess = chart.promised && chart.promised.input !== chart.worst?.input;
  const caption = el(
    "figcaption",
    {},
    el("b", {}, chart.title),
    " on ",
    badge(device.source),
    ` ${device.short}`,
    soldAs(device),
    chart.worst
      ? line(`Worst of ${chart.coverage}: `, "worst")
      : el("p", {}, `0 ULP over ${chart.coverage}.`),
    isPromisedLess && line("Worst where some accuracy is promised: ", "promised"),
    chart.is_approximate &&
      el(
        "small",
        {},
        "The emulator cannot know the last bits of the chip's approximate instructions, so a real chip's error may be larger or smaller.",
      ),
  );
  return el("figure", {}, caption, ulpOf(chart.worst) > 0 && chart.points[0] && drawPlot(chart));
}

function drawFunction([title, sweeps], isOpen) {
  const [worst, promised] = ["worst", "promised"].map((part) => {
    const each = sweeps.map(({ device, chart }) => ({ device, input: chart[part] }));
    return each.reduce((most, next) => (ulpOf(next.input) > ulpOf(most.input) ? next : most));
  });
  const line = (label, { device, input }) => {
    const where = [", on ", badge(device.source), ` ${device.short}`, soldAs(device)];
    return el("small", {}, label, worstText(device, input), where);
  };
  const isPromisedLess = promised.input && ulpOf(promised.input) < ulpOf(worst.input);
  const summary = el(
    "summary",
    {},
    el("b", {}, title),
    worst.input ? line("Worst: ", worst) : el("small", {}, "0 ULP"),
    isPromisedLess && line("Where some accuracy is promised: ", promised),
  );
  const details = el("details", { class: "card item" }, summary);
  // A survey has hundreds of plots, so each is drawn only when it is wanted.
  const drawOnce = () => {
    if (details.open && details.childElementCount === 1) details.append(...sweeps.map(drawFigure));
  };
  details.open = isOpen || sweeps.some(({ device, chart }) => chartId(device, chart) === state.row);
  details.addEventListener("toggle", drawOnce);
  drawOnce();
  return details;
}

const ulpView = {
  id: "ulp",
  title: "ULP error",
  nothing:
    "There is no plot, since these files have no sweep. Add the report of a foldcheck sweep, or run foldcheck survey with --sweeps-only.",

  items() {
    const sweeps = shownDevices().flatMap((device) =>
      device.charts.map((chart) => ({ device, chart })),
    );
    return sweeps.filter(
      ({ device, chart }) =>
        hasWidth(chart.width) && matches(chart.title, deviceText(device), "ulp sweep"),
    );
  },

  draw(sweeps) {
    const byWidth = ({ chart }) => WIDTHS.indexOf(chart.width);
    const functions = grouped(
      sweeps.sort((a, b) => byWidth(a) - byWidth(b)),
      ({ chart }) => chart.title,
    );
    return [
      el("h2", {}, "ULP error by exponent"),
      el(
        "p",
        { class: "faint" },
        "The largest distance from the reference at each exponent. Flushed subnormals and NaNs are left out. ",
        "A large error may be allowed: sin, for one, has a bound only from −π to π, and that bound is not in ULP. ",
        "Select a function for its plots.",
      ),
      functions.map((each, at) => drawFunction(each, at === 0 || sweeps.length <= MOST_OPEN_PLOTS)),
    ];
  },

  dialog(device) {
    const chart = device.charts.find((chart) => chartId(device, chart) === state.row);
    const part = state.part === "promised" ? "promised" : "worst";
    if (!chart?.[part]) return null;
    return {
      title: `${WORSTS[part]}: ${chart.title}`,
      body: [el("p", {}, worstText(device, chart[part])), drawExample(chart[part].example)],
    };
  },
};

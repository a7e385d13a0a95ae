// The first screen: for each device, whether it flushes subnormals and which NaN it makes.

const TOPICS = [
  ["flush_inputs", "Subnormal operands"],
  ["flush_outputs", "Subnormal results"],
  ["generated_nan", "The NaN it makes"],
];

function overviewAnswers(device, width, key) {
  const row = survey.rows.find((row) => row.width === width && row.key === key);
  const unknown = { gap: { label: "no data", reason: "not in any profile" } };
  return (row ? row.entries[device.at] : [unknown, unknown]).map((entry) => {
    if (entry.gap) return entry;
    // Exactly when a result flushes is left to the dialog.
    return { value: entry.value.replace(/^flushed .*/, "flushed"), starred: entry.exceptions };
  });
}

function violationsCell({ device, width, answers }) {
  const isOwn = (violation) => violation.width === width;
  const kinds = survey.faults.filter((fault) => fault.devices[device.at].violations.some(isOwn));
  const target = { view: "violations", devices: device.id, width, q: "" };
  if (kinds.length === 0) {
    const neverRan = answers.flat().every((entry) => entry.gap?.label === "not run");
    return el("td", { class: "faint total" }, link(target, neverRan ? "not run" : "none recorded"));
  }
  return el(
    "td",
    { class: "total" },
    link(target, el("span", { class: "violation" }, "✗"), " ", counted(kinds.length, "kind")),
  );
}

function drawOverviewLine(line) {
  const { device, width, answers } = line;
  const name = link(
    { view: "behaviour", ...NO_FILTERS, devices: device.id, width },
    device.short,
  );
  const cells = TOPICS.map(([key, label], at) => [
    el("td", { class: "narrow faint" }, label),
    answerCells(answers[at], { row: `${width}/${key}`, on: device.id }),
  ]);
  return el(
    "tr",
    { class: "item" },
    el(
      "th",
      { scope: "row" },
      badge(device.source),
      " ",
      el("b", {}, name),
      soldAs(device),
      " ",
      el("small", {}, device.versions),
    ),
    cells,
    el("td", { class: "narrow faint" }, "Violations, any mode"),
    violationsCell(line),
  );
}

function drawOverviewTable([width, lines]) {
  const stages = ["run time", "folded"];
  const stageHeads = (className) =>
    stages.map((stage) => el("th", { scope: "col", class: className }, stage));
  const head = el(
    "thead",
    {},
    el(
      "tr",
      { class: "wide" },
      el("th", { scope: "col", rowspan: 2 }, el("h2", {}, `${width}, default mode`)),
      TOPICS.map(([, label]) => el("th", { scope: "colgroup", colspan: 2 }, label)),
      el("th", { scope: "col", rowspan: 2 }, "Violations", el("small", {}, "in any mode")),
    ),
    el(
      "tr",
      { class: "wide" },
      TOPICS.map(() => stageHeads("faint")),
    ),
    el("tr", { class: "narrow" }, el("th", {}, width), stageHeads("")),
  );
  const bodies = grouped(lines, (line) => line.device.source).map(([source, own]) => {
    const title = source[0].toUpperCase() + source.slice(1);
    const band = el(
      "th",
      { scope: "rowgroup", colspan: 8 },
      el("b", {}, `${title}. `),
      SOURCES[source],
    );
    return el("tbody", {}, el("tr", { class: `band ${source}` }, band), own.map(drawOverviewLine));
  });
  return el("table", { class: "overview", "data-width": width }, head, bodies);
}

const overviewView = {
  id: "overview",
  title: "Overview",
  folds: FOLDS_LABEL,
  nothing:
    "The overview comes from profiles, and these files have none. Make one with foldcheck profile.",
  dialog: behaviourDialog,

  items() {
    const lines = [];
    for (const width of WIDTHS.filter(hasWidth)) {
      const isKnown = ([key]) => survey.rows.some((row) => row.width === width && row.key === key);
      if (!TOPICS.some(isKnown)) continue;
      for (const device of shownDevices()) {
        const answers = TOPICS.map(([key]) => overviewAnswers(device, width, key));
        const isFound = matches(
          width,
          deviceText(device),
          TOPICS,
          answers.flat().map(entryText),
        );
        if (isFound && (!state.folds || answers.some(isChangedByFolding)))
          lines.push({ device, width, answers });
      }
    }
    return lines;
  },

  draw(lines) {
    return [
      el("p", { class: "faint" }, "Select an entry for its example. ", marksKey()),
      grouped(lines, (line) => line.width).map(drawOverviewTable),
    ];
  },
};

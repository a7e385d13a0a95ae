// The view of every behaviour. Devices that agree share a line, so it grows with the number of
// values and not with the number of devices.

const STAGES = ["At run time", "Folded at compile time"];
const FOLDS_LABEL = "Only where folded differs from run time";
const SECTIONS = {
  behaviour: [
    "Behaviour",
    "In default mode, and in another mode where that changes a result. Select a device for its evidence.",
  ],
  differences: [
    "Differences from the reference",
    "How many probes show each kind of difference. Most differences are allowed.",
  ],
};

const rowId = (row) => `${row.width}/${row.key}`;
const entryText = (entry) => (entry.gap ? entry.gap.label : entry.value);

function isChangedByFolding([runtime, folded]) {
  return !runtime.gap && !folded.gap && runtime.value !== folded.value;
}

const answersOf = (entries) => new Set(entries.filter((entry) => !entry.gap).map(entryText));

// Each stage is compared by itself, since devices may all fold in the same other way.
function differsByDevice(pairs) {
  return STAGES.some((_, stage) => answersOf(pairs.map((pair) => pair[stage])).size > 1);
}

// The run-time and the folded answer, as two table cells that link to `target`.
function answerCells(pair, target) {
  return pair.map((entry, stage) => {
    if (entry.gap)
      return el(
        "td",
        { class: "faint answer", title: entry.gap.reason },
        link(target, entry.gap.label),
      );
    const isChanged = stage === 1 && isChangedByFolding(pair);
    const text = entry.value.startsWith("0x") ? el("code", {}, entry.value) : entry.value;
    const answer = link(target, isChanged && "≠ ", text, entry.starred && "*");
    return el("td", { class: isChanged ? "changed answer" : "answer" }, answer);
  });
}

function drawBehaviour({ row, devices }) {
  const groups = grouped(devices, (device) => row.entries[device.at].map(entryText).join("\n"));
  const gaps = ([, devices]) => row.entries[devices[0].at].filter((entry) => entry.gap).length;
  groups.sort((a, b) => gaps(a) - gaps(b));
  const target = (device) => ({ row: rowId(row), on: device.id });
  const name = (device) =>
    link(
      target(device),
      device.short,
      row.entries[device.at].some((entry) => entry.exceptions) && "*",
    );
  const heading = el(
    "th",
    { scope: "rowgroup", rowspan: groups.length },
    el("b", {}, `${row.width} ${row.label}`),
    el("small", {}, row.about),
  );
  const lines = groups.map(([, devices], at) =>
    el(
      "tr",
      {},
      at === 0 && heading,
      answerCells(row.entries[devices[0].at], target(devices[0])),
      el("td", { class: "who" }, deviceList(devices, name)),
    ),
  );
  return el("tbody", { class: "item" }, lines);
}

function behaviourDialog(device) {
  const row = survey.rows.find((row) => rowId(row) === state.row);
  if (!row) return null;
  const stage = (entry, at) => [
    el("h3", {}, `${STAGES[at]}: ${entryText(entry)}`),
    entry.gap
      ? el("p", {}, `Why: ${entry.gap.reason}.`)
      : entry.notes.map((note) => el("p", { class: "faint" }, note)),
    drawExample(entry.example),
  ];
  return {
    title: `${row.width} ${row.label}`,
    body: [el("p", {}, row.about), row.entries[device.at].map(stage)],
  };
}

const behaviourView = {
  id: "behaviour",
  title: "Behaviour",
  differ: "Only where devices differ",
  folds: FOLDS_LABEL,
  nothing: "There are no behaviours here. They come from foldcheck profile and foldcheck run.",
  dialog: behaviourDialog,

  items() {
    const shown = shownDevices();
    const found = (row) => {
      const answers = [...answersOf(shown.flatMap((device) => row.entries[device.at]))];
      const text = [row.width, row.label, row.about, answers];
      return { row, devices: shown.filter((device) => matches(text, deviceText(device))) };
    };
    const isKept = ({ row, devices }) => {
      const pairs = devices.map((device) => row.entries[device.at]);
      return (
        answersOf(pairs.flat()).size > 0 &&
        (!state.differ || differsByDevice(pairs)) &&
        (!state.folds || pairs.some(isChangedByFolding))
      );
    };
    return survey.rows
      .filter((row) => hasWidth(row.width))
      .map(found)
      .filter(isKept);
  },

  draw(rows) {
    return grouped(rows, ({ row }) => row.section).map(([section, own]) => {
      const [title, about] = SECTIONS[section];
      const head = el(
        "tr",
        {},
        el("td", { class: "wide" }),
        STAGES.map((stage) => el("th", { scope: "col" }, stage)),
        el("th", { scope: "col", class: "wide" }, "Devices"),
      );
      return [
        el("h2", {}, title),
        el("p", { class: "faint" }, about, " ", marksKey()),
        el("table", { class: "behaviours" }, el("thead", {}, head), own.map(drawBehaviour)),
      ];
    });
  },
};

function marksKey() {
  return [
    el("span", { class: "changed" }, "≠"),
    " constant folding changes the result; * some operations do otherwise. ",
    link({ view: "key" }, "Key"),
  ];
}

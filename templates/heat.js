// The heat map of one device: the share of each probe's results that differ from the reference.

const CLASSES = ["normal", "zero", "subnormal", "inf", "nan"];

// To the nearest percent, except that 0% means none and 100% means all.
function share({ differing, total }) {
  const percent = (100 * differing) / total;
  if (differing > 0 && percent < 1) return "<1%";
  if (differing < total && percent > 99) return ">99%";
  return `${Math.round(percent)}%`;
}

function stageOf(variant) {
  if (variant.startsWith("constant-")) return "one constant";
  return ["runtime", "uniform"].includes(variant) ? "run time" : "folded";
}

const heatAxis = () => (state.by === "class" ? "class" : "variant");
const heatDevices = () => shownDevices().filter((device) => device.heat);

function heatRows(device) {
  return Object.entries(device.heat.probes).filter(([probe, counts]) => {
    const heats = Object.values(counts[heatAxis()]);
    const causes = Object.values(counts.variant).flatMap((heat) => heat.causes ?? []);
    const isKept = state.differ
      ? heats.some((heat) => heat.differing > 0 || heat.violation)
      : heats.length > 0;
    const width = probe.split("/").pop().split("x")[0];
    const text = [probe, causes.map(([name]) => name), deviceText(device)];
    return isKept && hasWidth(width) && matches(text);
  });
}

// The one that was chosen, unless a filter or a search leaves only others.
function heatDevice() {
  const devices = heatDevices();
  const chosen = devices.filter((device) => device.id === state.map);
  const inTurn = [...chosen, ...devices];
  const found = isSearching() && inTurn.find((device) => heatRows(device).length > 0);
  return found || inTurn[0];
}

function heatSum(heats) {
  const sum = (field) => heats.reduce((all, heat) => all + (heat?.[field] ?? 0), 0);
  return { differing: sum("differing"), total: sum("total") };
}

const ratio = ({ differing, total }) => (total > 0 ? differing / total : 0);
const heatLevel = (heat) => `level${Math.ceil(4 * ratio(heat))}`;
const columnSum = (probes, axis, column) =>
  heatSum(probes.map(([, counts]) => counts[axis][column]));

function totalCell(heat) {
  if (heat.total === 0) return el("td", { class: "faint", title: "no results" }, "–");
  const title = `${heat.differing} of ${heat.total}`;
  return el("td", { class: `sum ${heatLevel(heat)}`, title }, share(heat));
}

// Names the column with the largest share of differing results, among the probes shown.
function worstColumn(noun, probes, axis, columns) {
  const sums = columns.map((column) => [column, columnSum(probes, axis, column)]);
  const [column, heat] = sums.sort(([, a], [, b]) => ratio(b) - ratio(a))[0] ?? [];
  if (!heat?.differing) return null;
  const amount = `${share(heat)} of its ${counted(heat.total, "result")}`;
  return [`The worst ${noun} is `, el("b", {}, column), `: ${amount} differ. `];
}

function heatCell(device, probe, column, heat) {
  if (!heat) return el("td", { class: "faint", title: "no results" }, "–");
  const target = { map: device.id, row: probe, on: device.id, part: column };
  const title = `${heat.differing} of ${heat.total}`;
  const className = heat.violation ? "violation" : heatLevel(heat);
  return el("td", { class: className, title }, link(target, heat.violation && "✗ ", share(heat)));
}

function chooser(label, field, options, chosen) {
  const id = `choose-${field}`;
  const select = el(
    "select",
    { id },
    options.map(([value, text]) => el("option", { value }, text)),
  );
  select.value = chosen;
  select.addEventListener("change", () => setFilter({ [field]: select.value }));
  return el("label", {}, `${label} `, select);
}

function heatKey() {
  const levels = ["none", "up to 25%", "up to 50%", "up to 75%", "more"];
  return el(
    "p",
    { class: "scale" },
    levels.map((text, level) => el("span", { class: `level${level}` }, text)),
    el("span", { class: "violation" }, "✗ a violation"),
    el("span", { class: "faint" }, "– no results"),
  );
}

const heatView = {
  id: "heat",
  title: "Heat map",
  differ: "Only probes that differ from the reference",
  nothing: "There is no heat map, since these files have no run with results.",

  items() {
    const device = heatDevice();
    return device ? heatRows(device) : [];
  },

  // Shown even when no row matches, so that the reader can choose another device.
  controls() {
    if (!heatDevice()) return [];
    const devices = heatDevices().map((device) => [
      device.id,
      `${device.short} (${[device.source, device.sold_as].filter(Boolean).join("; ")})`,
    ]);
    const axes = [
      ["", "variant"],
      ["class", "operand class"],
    ];
    const orders = [
      ["", "worst first"],
      ["name", "by name"],
    ];
    return el(
      "p",
      { class: "choosers" },
      chooser("Device", "map", devices, heatDevice().id),
      chooser("Columns", "by", axes, heatAxis() === "class" ? "class" : ""),
      chooser("Order", "order", orders, state.order === "name" ? "name" : ""),
    );
  },

  draw(probes) {
    const device = heatDevice();
    const { mode, model, abridged, variants } = device.heat;
    const axis = heatAxis();
    const columns = axis === "class" ? CLASSES : variants;
    let about = `The share of results in ${mode} mode whose bits differ from the reference (${model}), `;
    if (axis === "class") {
      about +=
        "by the most special operand. A report stores these counts for all variants together.";
    } else {
      about += "for each variant, over the operands that every run tries.";
      if (abridged) about += " A survey's files keep one run-time and one folded variant.";
    }
    const head = el(
      "tr",
      {},
      el("th", { scope: "col" }, "Probe"),
      columns.map((column) =>
        el("th", { scope: "col" }, column, axis === "variant" && el("small", {}, stageOf(column))),
      ),
      el("th", { scope: "col" }, "All"),
    );
    const summed = probes.map(([probe, counts]) => {
      return { probe, counts, sum: heatSum(columns.map((column) => counts[axis][column])) };
    });
    if (state.order !== "name") summed.sort((a, b) => ratio(b.sum) - ratio(a.sum));
    const rows = summed.map(({ probe, counts, sum }) =>
      el(
        "tr",
        { class: "item" },
        el("th", { scope: "row" }, probe),
        columns.map((column) => heatCell(device, probe, column, counts[axis][column])),
        totalCell(sum),
      ),
    );
    const totals = el(
      "tr",
      { class: "totals" },
      el("th", { scope: "row" }, `All ${counted(probes.length, "probe")}`),
      columns.map((column) => totalCell(columnSum(probes, axis, column))),
      totalCell(heatSum(summed.map(({ sum }) => sum))),
    );
    return [
      el("h2", {}, badge(device.source), " ", device.short, soldAs(device)),
      el(
        "p",
        { id: "worst" },
        worstColumn("operand class", probes, "class", CLASSES),
        worstColumn("variant", probes, "variant", variants),
      ),
      el("p", { class: "faint" }, about),
      heatKey(),
      el(
        "div",
        { class: "scroll" },
        el("table", { class: "heat" }, el("thead", {}, head), el("tbody", {}, totals, rows)),
      ),
    ];
  },

  dialog(device) {
    // The cell's own column tells, so that its link holds whichever columns are shown.
    const axis = CLASSES.includes(state.part) ? "class" : "variant";
    const heat = device.heat?.probes[state.row]?.[axis]?.[state.part];
    if (!heat?.total) return null;
    const causes = (heat.causes ?? []).map(([name, count]) => el("li", {}, `${name}: ${count}`));
    return {
      title: `${state.row}, ${state.part} ${axis === "class" ? "operands in all variants" : "variant"}`,
      body: [
        el(
          "p",
          {},
          `Differing from the reference: ${heat.differing} of ${counted(heat.total, "result")}.`,
        ),
        el("ul", {}, causes),
        drawExample(heat.example),
        heat.differing > 0 &&
          !heat.example &&
          el("p", { class: "faint" }, "The report keeps no example of these."),
      ],
    };
  },
};

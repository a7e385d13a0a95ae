// The view of violations, by cause. Every probe is named, and its dialog lists each of its ids.

const faultId = (fault) => fault.title.toLowerCase().replaceAll("'", "").replace(/\W+/g, "-");
const resultCount = (violations) => violations.reduce((sum, violation) => sum + violation.count, 0);
// A sweep and a run can have a violation with one id.
const violationId = (violation) => violation.id + (violation.is_sweep ? "/sweep" : "");
const probeLabel = (violation) => violation.probe + (violation.is_sweep ? " (sweep)" : "");

function violationLink(fault, device, violation, text) {
  return link({ row: faultId(fault), on: device.id, part: violationId(violation) }, text);
}

function drawAffected(fault, { device, violations }) {
  const probes = grouped(violations, probeLabel).sort(([a], [b]) => a.localeCompare(b));
  const links = probes.map(([label, own]) => violationLink(fault, device, own[0], label));
  return [
    el("dt", {}, badge(device.source), " ", device.short, soldAs(device)),
    el("dd", {}, `${counted(resultCount(violations), "result")} in `, separated(links, ", ")),
  ];
}

// The devices that do not have the fault at the widths shown, by whether they could have shown it.
function drawUnaffected(fault, affected) {
  const own = (device) => fault.devices[device.at];
  const shown = affected.flatMap(({ violations }) => violations);
  const widths = [...new Set(shown.map((violation) => violation.width))].sort();
  const others = shownDevices().filter(
    (device) => !own(device).violations.some((violation) => widths.includes(violation.width)),
  );
  const status = (device) => {
    const { gaps } = own(device);
    const ran = widths.filter((width) => !gaps[width]);
    if (ran.length === widths.length) return "ran, and did not show it";
    const reasons = widths
      .filter((width) => gaps[width])
      .map((width) => `${gaps[width].label}: ${gaps[width].reason}`);
    const partly = ran.length > 0 ? [`did not show it in ${ran.join(" or ")}`] : [];
    return [...partly, ...new Set(reasons)].join("; ");
  };
  return grouped(others, status).map(([text, devices]) => [
    el("dt", { class: "faint" }, text),
    el(
      "dd",
      { class: "faint" },
      deviceList(devices, (device) => device.short),
    ),
  ]);
}

function drawFault({ fault, affected }, isOpen) {
  const probes = new Set(
    affected.flatMap(({ violations }) => violations.map((each) => each.probe)),
  );
  const what = probes.size <= 4 ? [...probes].join(", ") : counted(probes.size, "probe");
  const sources = bySource(affected.map(({ device }) => device));
  const where = sources.map(([source, devices]) => [
    counted(devices.length, "device"),
    " ",
    badge(source),
  ]);
  // The sentence is of a device's first violation, which a filter may have taken away.
  const plainest = affected
    .map(({ device, violations }) => ({ own: fault.devices[device.at], violations }))
    .find(({ own, violations }) => own.sentence && own.violations[0] === violations[0]);
  const summary = el(
    "summary",
    {},
    el("b", {}, fault.title),
    el("small", {}, `In ${what}, on `, separated(where, " and ")),
    plainest && el("small", {}, `For example: ${plainest.own.sentence.replaceAll("`", "")}.`),
  );
  const list = el(
    "dl",
    {},
    affected.map((each) => drawAffected(fault, each)),
    drawUnaffected(fault, affected),
  );
  const details = el("details", { class: "card item" }, summary, list);
  details.open = isOpen || faultId(fault) === state.row;
  return details;
}

const violationsView = {
  id: "violations",
  title: "Violations",
  nothing: "These files record no violation.",
  isCounted: true,

  items() {
    const devices = shownDevices();
    const faults = survey.faults.map((fault) => {
      const affected = devices.map((device) => {
        const isShown = (violation) =>
          hasWidth(violation.width) && matches(fault.title, violation.id, deviceText(device));
        return { device, violations: fault.devices[device.at].violations.filter(isShown) };
      });
      return { fault, affected: affected.filter(({ violations }) => violations.length > 0) };
    });
    return faults.filter(({ affected }) => affected.length > 0);
  },

  draw(faults) {
    // A long list starts closed, and so serves as its own contents.
    const isShort = faults.flatMap(({ affected }) => affected).length <= 20;
    const cards = faults.map((fault) => drawFault(fault, isShort));
    const openAll = el("button", { type: "button" }, "Open all");
    openAll.addEventListener("click", () => {
      for (const card of cards) card.open = true;
    });
    return [
      el("h2", {}, `${counted(faults.length, "kind")} of violation`),
      el(
        "p",
        { class: "faint" },
        "Results that break a rule of WGSL, Vulkan or LLVM, by the stage that is to blame. Select a probe for its example. ",
        !isShort && openAll,
      ),
      cards,
    ];
  },

  dialog(device) {
    const fault = survey.faults.find((fault) => faultId(fault) === state.row);
    const all = fault ? fault.devices[device.at].violations : [];
    const shown = all.find((violation) => violationId(violation) === state.part);
    if (!shown) return null;
    const item = (violation) => {
      const name =
        violation === shown
          ? el("b", {}, violation.id)
          : violationLink(fault, device, violation, violation.id);
      return el(
        "li",
        {},
        name,
        `: ${counted(violation.count, "result")}`,
        violation.is_sweep && " in a sweep",
      );
    };
    const alike = all.filter((violation) => violation.probe === shown.probe);
    return {
      title: fault.title,
      body: [
        el("p", {}, shown.note),
        drawExample(shown.example),
        el("h3", {}, `Every such violation in ${shown.probe}`),
        el("ul", {}, alike.map(item)),
      ],
    };
  },
};

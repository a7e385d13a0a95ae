// Naming and choosing devices. Wherever one is named, the source of its results is named too.

const SOURCES = {
  hardware: "Ran on a GPU.",
  software: "Real drivers that run on the CPU, not GPUs.",
  emulated: "Real compilers, with their machine code emulated. No chip took part.",
  "compile-only": "Nothing was executed, so there are only folded results.",
};
// More names than this in one list are hidden behind their count.
const MOST_NAMES = 8;

// The unpacked data: devices, rows, faults, exhibits and chips.
let survey;

// A badge says "emulated", so the name beside it need not.
const withoutSource = (name) => name.replace(/^emulated /, "");

// Gives each device its place, and the shortest name and id that no other has.
function nameDevices() {
  // A GPU's brackets often hold its chip. Those of the others hold only versions.
  const nameOf = (device) => (device.source === "hardware" ? device.name : device.bare_name);
  for (const [name, alike] of grouped(survey.devices, nameOf)) {
    for (const device of alike) {
      device.short = withoutSource(name);
      if (alike.length > 1) device.short += ` ${device.driver_version.split(" (")[0]}`;
    }
  }
  for (const [, alike] of grouped(survey.devices, (device) => device.source + device.short)) {
    if (alike.length > 1) for (const [at, device] of alike.entries()) device.short += ` #${at + 1}`;
  }
  for (const [slug, alike] of grouped(survey.devices, (device) => device.slug || "device")) {
    for (const [at, device] of alike.entries()) device.id = at === 0 ? slug : `${slug}_${at + 1}`;
  }
  for (const [at, device] of survey.devices.entries()) device.at = at;
}

// `devices` in the address is a list of ids and sources. Empty means all.
function pickedDevices() {
  if (state.devices === "") return survey.devices;
  const chosen = state.devices.split(",");
  return survey.devices.filter(({ id, source }) => chosen.includes(id) || chosen.includes(source));
}

function shownDevices() {
  const { product } = query();
  return pickedDevices().filter((device) => !product || product.devices.includes(device));
}

const bySource = (devices) => grouped(devices, (device) => device.source);
const deviceText = (device) => [
  device.name,
  device.versions,
  device.source,
  chipsOf(device).map(chipText),
];
// What follows a device's name: the chip as its owners know it.
const soldAs = (device) =>
  device.sold_as && [" ", el("span", { class: "sold" }, `(${device.sold_as})`)];
const badge = (source) => el("span", { class: `badge ${source}` }, source);

// Devices by source, each shown as `show` makes it.
function deviceList(devices, show) {
  return bySource(devices).map(([source, alike]) => {
    const names = separated(
      alike.map((device) => el("span", { class: "name" }, show(device), soldAs(device))),
      ", ",
    );
    if (alike.length <= MOST_NAMES) return el("div", { class: "names" }, badge(source), " ", names);
    const summary = el("summary", {}, badge(source), " ", counted(alike.length, "device"));
    return el("details", { class: "names" }, summary, names);
  });
}

function buildPicker() {
  const choice = (value, ...label) =>
    el("label", {}, el("input", { type: "checkbox", value }), " ", label);
  for (const [source, alike] of bySource(survey.devices)) {
    const legend = el("legend", {}, choice(source, "All ", badge(source)));
    const choices = alike.map((device) => choice(device.id, device.short, soldAs(device)));
    byId("choices").append(el("fieldset", {}, legend, choices));
  }
  byId("choices").addEventListener("change", () => {
    const ticked = [...byId("choices").querySelectorAll(":checked")];
    setFilter({ devices: ticked.map((box) => box.value).join(",") });
  });
  document.addEventListener("click", (event) => {
    if (!byId("picker").contains(event.target)) byId("picker").open = false;
  });
}

function updatePicker() {
  const chosen = state.devices.split(",");
  for (const box of byId("choices").querySelectorAll("input"))
    box.checked = chosen.includes(box.value);
  const all = counted(survey.devices.length, "device");
  const summary = state.devices === "" ? "All devices" : `${pickedDevices().length} of ${all}`;
  byId("picker").firstElementChild.textContent = summary;
}

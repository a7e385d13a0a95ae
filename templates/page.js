"use strict";
// Everything from a report reaches the page through textContent, so it stays text.
const byId = (id) => document.getElementById(id);
const EXPONENT_BITS = { f16: 5, f32: 8, f64: 11 };

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

function binary(hex) {
  return [...hex.slice(2)].map((digit) => parseInt(digit, 16).toString(2).padStart(4, "0")).join("");
}

function drawBits(type, hex, reference) {
  const bits = binary(hex);
  const other = reference ? binary(reference) : bits;
  const exponent = EXPONENT_BITS[type.split("x")[0]];
  const fields = exponent
    ? [["sign", 0, 1], ["exponent", 1, 1 + exponent], ["fraction", 1 + exponent, bits.length]]
    : [["bits", 0, bits.length]];
  const row = element("div", "", "bits");
  for (const [name, from, to] of fields) {
    const field = element("span", "");
    field.title = name;
    for (let at = from; at < to; at++) {
      field.append(bits[at] === other[at] ? bits[at] : element("mark", bits[at]));
    }
    row.append(field);
  }
  return row;
}

function showExample(example) {
  byId("example-title").textContent = example.title;
  byId("example-note").textContent = example.note;
  byId("example-command").textContent = example.command;
  byId("example-values").replaceChildren();
  let reference = [];
  for (const [label, type, hex, words] of example.values) {
    const lanes = [hex].flat();
    const drawn = element("div", "");
    drawn.append(...lanes.map((lane, at) => drawBits(type, lane, reference[at])), element("small", words));
    byId("example-values").append(element("b", label), drawn);
    if (label === "reference") reference = lanes;
  }
  byId("example").showModal();
}

function filter() {
  const [width, device] = [byId("width").value, byId("device").value];
  const words = byId("find").value.toLowerCase();
  for (const row of document.querySelectorAll("tr[data-differs]")) {
    row.hidden =
      (byId("differ").checked && row.dataset.differs === "false") ||
      (width !== "" && row.dataset.width !== "" && !row.dataset.width.startsWith(width)) ||
      !row.textContent.toLowerCase().includes(words);
  }
  for (const cell of document.querySelectorAll("[data-device]")) {
    cell.hidden = device !== "" && cell.dataset.device !== device;
  }
}

byId("filters").addEventListener("input", filter);
document.addEventListener("click", (event) => {
  const source = event.target.closest("[data-example]");
  if (source) showExample(JSON.parse(source.dataset.example));
});
filter();

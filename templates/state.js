// What the reader is looking at. All of it is in the address, so Back and links restore any view.

const NO_FILTERS = { q: "", width: "", devices: "", differ: "", folds: "" };
const NO_DIALOG = { row: "", on: "", part: "" };
const DEFAULTS = { view: "overview", ...NO_FILTERS, map: "", by: "", order: "", ...NO_DIALOG };
const WIDTHS = ["f32", "f16", "f64"];

let state = DEFAULTS;

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  state = {};
  for (const name of Object.keys(DEFAULTS)) state[name] = given.get(name) || DEFAULTS[name];
  if (!WIDTHS.includes(state.width)) state.width = "";
}

// The address of the present view with some changes. The dialog is closed unless they open it.
// It always names the view, since a bare "#" would scroll to the top.
function address(changes = {}) {
  const fields = Object.entries({ ...state, ...NO_DIALOG, ...changes });
  const query = new URLSearchParams(fields.filter(([, value]) => value !== ""));
  return `#${query.toString().replaceAll("%2F", "/").replaceAll("%2C", ",")}`;
}

function go(changes) {
  location.hash = address(changes);
}

// An open example stays open, since it is the same under any filter.
function setFilter(changes) {
  go({ row: state.row, on: state.on, part: state.part, ...changes });
}

// The changes also tell which link is the same one after the view is drawn again.
function link(changes, ...children) {
  return el("a", { href: address(changes), "data-changes": JSON.stringify(changes) }, children);
}

// The address holds more than a link's own changes, and the rest may have changed since it was drawn.
function refreshLinks() {
  for (const each of document.querySelectorAll("a[data-changes]"))
    each.href = address(JSON.parse(each.dataset.changes));
}

function hasWidth(width) {
  return state.width === "" || state.width === width;
}

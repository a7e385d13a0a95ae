// What the reader is looking at. All of it is in the address, so Back and links restore any view.

const NO_FILTERS = { q: "", width: "", devices: "", differ: "" };
const NO_DIALOG = { row: "", on: "", part: "" };
const DEFAULTS = { view: "overview", ...NO_FILTERS, map: "", by: "", ...NO_DIALOG };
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

function link(changes, ...children) {
  return el("a", { href: address(changes) }, children);
}

function hasWidth(width) {
  return state.width === "" || state.width === width;
}

// Unpacks the data, and keeps the page in step with its address.
//
// A view has `items()`, which applies the filters, and `draw(items)`. It may have `dialog(device)`,
// `controls()`, a label for each of the `SWITCHES` that it obeys, and `nothing`, which says why it
// is empty. A view with a `section` is in the HTML already.

const SWITCHES = ["differ", "folds"];

const devicesView = {
  id: "devices",
  title: "Devices",
  section: "devices",
  hasNoWidths: true,
  items: () => shownDevices().filter((device) => matches(deviceText(device))),
  draw(devices) {
    const cards = byId("devices").querySelectorAll("article");
    for (const [at, card] of cards.entries()) card.hidden = !devices.includes(survey.devices[at]);
    return [];
  },
};
const keyView = { id: "key", title: "Key", section: "key" };
const VIEWS = [
  overviewView,
  behaviourView,
  violationsView,
  heatView,
  ulpView,
  devicesView,
  keyView,
];

// The address of what is drawn behind the dialog.
let drawnAddress = null;
// Whether the newest history entry is a search that is still being typed.
let isTyping = false;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const isFiltered = () => Object.keys(NO_FILTERS).some((name) => state[name].trim() !== "");

function drawContents(current) {
  const entry = (view) => {
    const isCounted = view.items && (view.isCounted || isSearching());
    const tab = link(
      { view: view.id },
      view.title,
      isCounted && [" ", el("small", {}, `${view.items().length}`)],
    );
    if (view === current) tab.setAttribute("aria-current", "page");
    return tab;
  };
  byId("contents").replaceChildren(...VIEWS.map(entry));
}

function drawFilters(view) {
  byId("filters").hidden = !view.items;
  // Setting it while it is typed in would move the caret.
  if (byId("find").value !== state.q) byId("find").value = state.q;
  byId("width").value = state.width;
  byId("width").hidden = Boolean(view.hasNoWidths);
  for (const name of SWITCHES) {
    byId(name).checked = state[name] !== "";
    byId(`${name}-label`).hidden = !view[name];
    byId(`${name}-label`).lastElementChild.textContent = view[name] ?? "";
  }
  byId("reset").hidden = !isFiltered();
  updatePicker();
}

function emptyMessage(view) {
  let text = view.nothing;
  if (isSearching()) {
    text = `Nothing in this view matches “${state.q.trim()}”.`;
  } else if (isFiltered()) {
    text = "Nothing in this view matches the filters.";
  }
  const others = VIEWS.filter((other) => other.items?.().length > 0);
  const links = separated(
    others.map((other) => link({ view: other.id }, other.title)),
    ", ",
  );
  return el(
    "p",
    { id: "empty", class: "card", role: "status" },
    text,
    others.length > 0 && [" There are results in: ", links, "."],
    isFiltered() && [" ", link(NO_FILTERS, "Clear the filters"), "."],
  );
}

function drawView(view) {
  const items = view.items?.();
  const isEmpty = items?.length === 0;
  drawContents(view);
  drawFilters(view);
  const { product } = query();
  byId("product").hidden = !product || !view.items;
  byId("product").textContent = product ? productNote(product) : "";
  for (const section of ["devices", "key"])
    byId(section).hidden = view.section !== section || isEmpty;
  byId("view").replaceChildren();
  fill(byId("view"), {}, [view.controls?.(), isEmpty ? emptyMessage(view) : view.draw?.(items)]);
}

function update() {
  readAddress();
  const view = VIEWS.find((view) => view.id === state.view) ?? overviewView;
  // Opening a dialog leaves the view alone, so the reader keeps their place.
  const viewAddress = address({ map: heatDevice()?.id ?? "" });
  if (viewAddress !== drawnAddress) keepingFocus(() => drawView(view));
  drawnAddress = viewAddress;
  refreshLinks();
  const device = dialogDevice();
  showDialog(device, device && view.dialog?.(device));
  document.title = view === overviewView ? "foldcheck survey" : `${view.title}: foldcheck survey`;
}

// One search is one step for Back, however many keys it took.
function search() {
  const target = address({ q: byId("find").value });
  if (isTyping) {
    history.replaceState(null, "", target);
  } else {
    history.pushState(null, "", target);
  }
  isTyping = true;
  update();
}

function startOtherViewAtTop(event) {
  const view = new URLSearchParams(event.target.closest("a")?.hash.slice(1)).get("view");
  if (view && view !== state.view) setTimeout(() => scrollTo(0, 0));
}

async function start() {
  survey = await unpack(byId("data").textContent);
  nameDevices();
  buildPicker();
  watchDialog();
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("find").addEventListener("input", search);
  byId("find").addEventListener("change", () => (isTyping = false));
  byId("width").addEventListener("change", () => setFilter({ width: byId("width").value }));
  for (const name of SWITCHES) {
    const box = byId(name);
    box.addEventListener("change", () => setFilter({ [name]: box.checked ? "1" : "" }));
  }
  byId("reset").dataset.changes = JSON.stringify(NO_FILTERS);
  byId("view").addEventListener("click", startOtherViewAtTop);
  byId("view").addEventListener("focusin", revealFocused);
  addEventListener("hashchange", () => {
    isTyping = false;
    update();
  });
  byId("loading").hidden = true;
  update();
}

const started = start();

// Unpacks the data, and keeps the page in step with its address.
//
// A view has `items()`, which applies the filters, and `draw(items)`. It may have `dialog(device)`,
// `controls()`, `differ`, which labels what that filter means for it, and `nothing`, which says why
// it is empty. A view with a `section` is in the HTML already.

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
    const isCounted = view.items && (view.isCounted || queryWords().length > 0);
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
  byId("differ").checked = state.differ !== "";
  byId("differ-label").hidden = !view.differ;
  byId("differ-label").lastElementChild.textContent = view.differ ?? "";
  byId("reset").hidden = !isFiltered();
  byId("reset").href = address(NO_FILTERS);
  updatePicker();
}

function emptyMessage(view) {
  let text = view.nothing;
  if (queryWords().length > 0) {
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
  const focused = document.activeElement.id;
  const items = view.items?.();
  const isEmpty = items?.length === 0;
  drawContents(view);
  drawFilters(view);
  for (const section of ["devices", "key"])
    byId(section).hidden = view.section !== section || isEmpty;
  byId("view").replaceChildren();
  fill(byId("view"), {}, [view.controls?.(), isEmpty ? emptyMessage(view) : view.draw?.(items)]);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function update() {
  readAddress();
  const view = VIEWS.find((view) => view.id === state.view) ?? overviewView;
  // Opening a dialog leaves the view alone, so the reader keeps their place.
  const viewAddress = address({ map: heatDevice()?.id ?? "" });
  if (viewAddress !== drawnAddress) drawView(view);
  drawnAddress = viewAddress;
  const device = survey.devices.find((device) => device.id === state.on);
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
  byId("width").addEventListener("change", () => go({ width: byId("width").value }));
  byId("differ").addEventListener("change", () =>
    go({ differ: byId("differ").checked ? "1" : "" }),
  );
  byId("view").addEventListener("click", startOtherViewAtTop);
  addEventListener("hashchange", () => {
    isTyping = false;
    update();
  });
  byId("loading").hidden = true;
  update();
}

const started = start();

// The dialog that shows one entry on one device: its examples bit by bit, and how to replay them.

const EXPONENT_BITS = { f16: 5, f32: 8, f64: 11 };

function binary(hex) {
  const digits = [...hex.slice(2)];
  return digits.map((digit) => parseInt(digit, 16).toString(2).padStart(4, "0")).join("");
}

function drawBits(type, hex, basis) {
  const bits = binary(hex);
  const other = basis ? binary(basis) : bits;
  const exponent = EXPONENT_BITS[type.split("x")[0]];
  const fields = exponent
    ? [
        ["sign", 0, 1],
        ["exponent", 1, 1 + exponent],
        ["fraction", 1 + exponent, bits.length],
      ]
    : [["bits", 0, bits.length]];
  const drawn = [...bits].map((bit, at) => (bit === other[at] ? bit : el("mark", {}, bit)));
  const field = ([title, from, to]) => el("span", { title }, drawn.slice(from, to));
  return el("div", { class: "bits" }, fields.map(field));
}

function copyButton(label, text) {
  const button = el("button", { type: "button", class: "copy" }, label);
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      prompt("Copy this:", text);
    }
  });
  return button;
}

const dialogDevice = () => survey.devices.find((device) => device.id === state.on);

// A command names its device, but runs whichever version of the driver is installed.
function drawNeeds({ versions, tool }) {
  return el(
    "small",
    { class: "needs" },
    "This command needs ",
    el("b", {}, versions),
    tool && `, and was recorded with ${tool}`,
    ". Another version may give another result. To use one that is not the installed one, end the",
    " device's name with @ and the path of its llc, browser or Vulkan manifest.",
  );
}

// Without the reader's filters, which have no part in the example.
function exampleLink() {
  const { row, on, part } = state;
  return new URL(address({ ...NO_FILTERS, row, on, part }), location.href).href;
}

function drawExample(example) {
  if (!example) return [];
  const [caseAt, argumentsAt] = example;
  const { id, lines, notes, command } = survey.exhibits.cases[caseAt];
  const whole = `${command} ${survey.exhibits.arguments[argumentsAt]}`.trim();
  // A line must not break at the hyphens of a flag.
  const parts = whole.split(" ").map((word) => el("span", {}, word));
  const basis = lines.find((line) => line.role === "basis");
  const drawLine = ({ label, role, type, lanes, words }) => {
    const compared = role === "result" && basis ? basis.lanes : [];
    const bits = lanes.map((lane, at) => drawBits(type, lane, compared[at]));
    return [el("dt", {}, label), el("dd", {}, bits, el("small", {}, words))];
  };
  const key = basis ? ` A boxed bit differs from the line “${basis.label}”.` : "";
  return [
    el("p", {}, "Example: ", el("code", {}, id)),
    el("dl", { class: "values" }, lines.map(drawLine)),
    el("small", {}, "Floats are drawn as sign, exponent and fraction.", key),
    notes.map((note) => el("p", {}, note)),
    el(
      "div",
      { class: "command" },
      el("pre", {}, separated(parts, " ")),
      copyButton("Copy", whole),
    ),
    drawNeeds(dialogDevice()),
  ];
}

// `content` has a title and a body. Without it the dialog closes.
function showDialog(device, content) {
  const dialog = byId("example");
  if (!content) return dialog.close();
  const close = el("button", { type: "button", id: "close", autofocus: "" }, "Close");
  close.addEventListener("click", () => go({}));
  dialog.replaceChildren();
  fill(dialog, {}, [
    el("div", { class: "actions" }, copyButton("Copy link", exampleLink()), close),
    el("h2", { id: "example-title" }, content.title),
    el(
      "p",
      { id: "example-device" },
      badge(device.source),
      " ",
      el("b", {}, withoutSource(device.name)),
      soldAs(device),
      ", ",
      device.versions,
    ),
    el("small", {}, device.caveats),
    content.body,
  ]);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  close.focus();
}

function watchDialog() {
  // Escape closes the dialog by itself, and the address must follow.
  const dialog = byId("example");
  dialog.addEventListener("close", () => {
    if (!dialog.open && state.on !== "") go({});
  });
}

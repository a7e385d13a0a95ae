// The plot of a sweep's largest ULP error by exponent, drawn to fit the window.

const PLOT = { height: 240, widest: 900, left: 64, right: 18, top: 12, bottom: 44 };

// The parser gives SVG elements their namespace, which spares the page any address.
function svg(tag, attributes, ...children) {
  const holder = document.createElement("div");
  holder.innerHTML = "<svg></svg>";
  return fill(document.createElementNS(holder.firstChild.namespaceURI, tag), attributes, children);
}

// Zero, then powers of 2 or of 10 up to the first that holds `largest`.
function errorTicks(largest) {
  const factor = largest <= 32 ? 2 : 10 ** Math.ceil(Math.log10(largest) / 5);
  const ticks = [0, 1];
  while (ticks.at(-1) < largest) ticks.push(ticks.at(-1) * factor);
  return ticks;
}

function exponentTicks(first, last, most) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2((last - first + 1) / most)));
  const ticks = [];
  for (let tick = Math.ceil(first / step) * step; tick <= last; tick += step) ticks.push(tick);
  return ticks;
}

function drawPlot({ points, title }) {
  const width = Math.min(PLOT.widest, byId("view").clientWidth - 28);
  const right = width - PLOT.right;
  const floor = PLOT.height - PLOT.bottom;
  const first = points[0][0];
  const last = points.at(-1)[0];
  const ticks = errorTicks(Math.max(...points.map(([, ulp]) => ulp)));
  const slot = (right - PLOT.left) / (last - first + 1);
  const x = (exponent) => PLOT.left + (exponent - first + 0.5) * slot;
  // Zero has no logarithm, so it lies one tick below 1.
  const steps = (ulp) => (ulp <= 1 ? ulp : 1 + Math.log(ulp) / Math.log(ticks[2]));
  const y = (ulp) => floor - ((floor - PLOT.top) * steps(ulp)) / (ticks.length - 1);

  const grid = ticks.map((tick) => [
    svg("line", {
      class: tick === 0 ? "axis" : "grid",
      x1: PLOT.left,
      x2: right,
      y1: y(tick),
      y2: y(tick),
    }),
    svg(
      "text",
      { class: "y-tick", x: PLOT.left - 6, y: y(tick) + 4 },
      tick < 1e4 ? `${tick}` : `1e${Math.round(Math.log10(tick))}`,
    ),
  ]);
  const marks = exponentTicks(first, last, width / 60).map((tick) => [
    svg("line", { class: "axis", x1: x(tick), x2: x(tick), y1: floor, y2: floor + 4 }),
    svg("text", { class: "x-tick", x: x(tick), y: floor + 17 }, `${tick}`),
  ]);
  const barWidth = Math.max(1, 0.8 * slot);
  const bars = points.map(([exponent, ulp]) =>
    svg(
      "rect",
      { x: x(exponent) - barWidth / 2, y: y(ulp), width: barWidth, height: floor - y(ulp) },
      svg("title", {}, `Exponent ${exponent}: ${ulp.toLocaleString("en-US")} ULP`),
    ),
  );
  return svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${PLOT.height}`,
      width,
      role: "img",
      "aria-label": `ULP error of ${title}`,
    },
    grid,
    marks,
    bars,
    svg("line", { class: "axis", x1: PLOT.left, x2: PLOT.left, y1: PLOT.top, y2: floor }),
    svg(
      "text",
      { x: (PLOT.left + right) / 2, y: PLOT.height - 6 },
      "Binary exponent of the operand",
    ),
    svg(
      "text",
      { transform: `translate(12 ${(PLOT.top + floor) / 2}) rotate(-90)` },
      "Largest error in ULP (log scale)",
    ),
  );
}

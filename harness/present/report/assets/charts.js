// Draws the charts of charts.py at the width that they have, so that text keeps its size.

const FONT = 12;
const LINE = 15;
const ROW = 22;
const GAP = 6;
const REACH = 30; // how near the pointer must be to a mark, in pixels

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT}px ${getComputedStyle(document.body).fontFamily}`;
const widthOf = (text) => ruler.measureText(text).width;
const widest = (texts) => Math.max(0, ...texts.map(widthOf));

/** Cut in the middle, since names often differ only at one end. */
function shortened(text, room) {
  const characters = [...text];
  let result = text;
  for (let kept = characters.length - 2; kept > 1 && widthOf(result) > room; kept--) {
    const [head, tail] = [Math.ceil(kept / 2), Math.floor(kept / 2)];
    result = [...characters.slice(0, head), "…", ...characters.slice(-tail)].join("");
  }
  return result;
}

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const written = (value, digits = 12) =>
  value.toLocaleString("en", { maximumSignificantDigits: digits });

// Axes

const powerOf = (value) => Math.floor(Math.log10(value) + 1e-9);

/** As many digits as tell the ticks apart, and an exponent where digits.py would use one. */
function tickWriter(step, largest) {
  const power = powerOf(largest);
  const exponent = -3 <= power && power < 7 ? 0 : power;
  const digits = Math.min(20, Math.max(0, exponent - powerOf(step)));
  const style = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  const plain = (value) => (value / 10 ** exponent).toLocaleString("en", style);
  return exponent ? (value) => (value ? `${plain(value)}e${exponent}` : "0") : plain;
}

function roundTicks({ limits: [low, high], is_whole }, most) {
  const least = Math.max((high - low) / most, is_whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= least);
  const write = tickWriter(step, Math.max(Math.abs(low), Math.abs(high)));
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) {
    ticks.push({ value: n * step, text: write(n * step || 0) });
  }
  return ticks;
}

function logTicks({ limits: [low, high] }) {
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    for (const times of high / low > 300 ? [1] : [1, 3]) {
      ticks.push({ value: times * 10 ** power, text: written(times * 10 ** power) });
    }
  }
  return ticks.filter(({ value }) => low <= value && value <= high);
}

function ticksOf(axis, most) {
  if (axis.names.length) return axis.names.map((text, value) => ({ value, text }));
  return axis.is_log ? logTicks(axis) : roundTicks(axis, most);
}

/** Every so many ticks, so that labels which each need `room` do not touch. */
function thinned(ticks, scale, room) {
  const gaps = ticks.slice(1).map(({ value }, n) => Math.abs(scale(value) - scale(ticks[n].value)));
  const every = Math.max(1, Math.ceil(room / Math.min(...gaps)));
  const zero = Math.max(0, ticks.map(({ value }) => value).indexOf(0));
  return ticks.filter((_, n) => (n - zero) % every === 0);
}

function scaleOf(axis, from, to) {
  const warp = axis.is_log ? Math.log : (value) => value;
  const [low, high] = axis.limits.map(warp);
  return (value) => from + ((warp(value) - low) / (high - low)) * (to - from);
}

function plotHeight({ x, y }, width) {
  const rows = y.names.length;
  if (!rows) return Math.min(260, 0.75 * width);
  if (!x.names.length) return Math.max(rows * ROW, 3 * ROW);
  return rows * Math.max(LINE, Math.min(64, width / rows, 560 / rows));
}

/** Where everything goes: the plot's edges, its scales, and the ticks that fit. */
function frameOf(chart, width) {
  const fit = (room) => (tick) => ({ ...tick, text: shortened(tick.text, room) });
  const down = ticksOf(chart.y, 6).map(fit(0.48 * width));
  const left = (chart.y.label ? LINE + GAP : 0) + widest(down.map(({ text }) => text)) + GAP + 2;
  const right = width - 2 * GAP;
  const bottom = GAP + plotHeight(chart, right - left);
  const x = scaleOf(chart.x, left, right);
  const y = chart.y.names.length ? scaleOf(chart.y, GAP, bottom) : scaleOf(chart.y, bottom, GAP);

  const across = ticksOf(chart.x, (right - left) / 44).map(fit(130));
  const longest = widest(across.map(({ text }) => text));
  const isUpright = chart.x.names.length > 0 && longest + GAP > (right - left) / across.length;
  const below = GAP + (isUpright ? longest : LINE);
  return {
    ...{ width, left, right, top: GAP, bottom, x, y, isUpright, below },
    height: bottom + below + LINE + GAP,
    across: thinned(across, x, isUpright ? LINE : longest + GAP),
    down: thinned(down, y, LINE - 1),
  };
}

/** The centre of a label, moved as far as it must be to stay in the picture. */
function inside(middle, text, width) {
  const half = widthOf(text) / 2 + 1;
  return Math.max(half, Math.min(middle, width - half));
}

function drawAxes(svg, chart, frame) {
  const { width, left, right, top, bottom, isUpright } = frame;
  const isGrid = chart.x.names.length && chart.y.names.length;
  for (const { value, text } of frame.down) {
    const y = frame.y(value);
    if (!isGrid) add(svg, "path", { class: "rule", d: `M${left} ${y}H${right}` });
    add(svg, "text", { class: "end", x: left - GAP, y }, text);
  }
  for (const { value, text } of frame.across) {
    const x = frame.x(value);
    if (!isGrid) add(svg, "path", { class: "rule", d: `M${x} ${top}V${bottom}` });
    const place = isUpright
      ? { class: "end", transform: `translate(${x} ${bottom + GAP}) rotate(-90)` }
      : { x: inside(x, text, width), y: bottom + GAP + LINE / 2 };
    add(svg, "text", place, text);
  }
  add(svg, "rect", { class: "edge", x: left, y: top, width: right - left, height: bottom - top });
  const label = shortened(chart.x.label, width - 2);
  const middle = inside((left + right) / 2, label, width);
  add(svg, "text", { class: "label", x: middle, y: frame.height - LINE / 2 - 2 }, label);
  const turned = `translate(${LINE / 2 + 1} ${(top + bottom) / 2}) rotate(-90)`;
  add(svg, "text", { class: "label", transform: turned }, shortened(chart.y.label, bottom + GAP));
}

// Marks

const at = (values, n) => (Array.isArray(values) ? values[n] : values);

/** A series' marks in pixels, with null where a line breaks. */
function marksOf(series, frame) {
  return series.x.map((x, n) =>
    x === null || series.y[n] === null ? null : { n, x: frame.x(x), y: frame.y(series.y[n]) },
  );
}

function drawLine(area, series, marks) {
  const steps = marks.map((mark, n) =>
    mark ? `${marks[n - 1] ? "L" : "M"}${mark.x} ${mark.y}` : "",
  );
  add(area, "path", { class: series.kind, stroke: series.color, d: steps.join("") });
}

function drawDots(area, { color, size }, marks) {
  const group = add(area, "g", { class: marks.length > 50 ? "crowd" : "", fill: color });
  for (const { x, y } of marks.filter(Boolean)) add(group, "circle", { cx: x, cy: y, r: size });
}

function drawCrosses(area, { color, size }, marks) {
  const side = 2 * size;
  const cross = ({ x, y }) =>
    `M${x - size} ${y - size}l${side} ${side}m0 ${-side}l${-side} ${side}`;
  add(area, "path", {
    class: "crosses",
    stroke: color,
    d: marks.filter(Boolean).map(cross).join(""),
  });
}

function drawBoxes(area, series, marks, frame) {
  const isEven = !Array.isArray(series.opacity); // then one layer, which shows no seams
  const group = add(area, "g", { fill: series.color, opacity: isEven ? series.opacity : 1 });
  for (const { n, x, y } of marks.filter(Boolean)) {
    const width = Math.abs(frame.x(at(series.width, n)) - frame.x(0)) + 0.6;
    const height = Math.abs(frame.y(at(series.height, n)) - frame.y(0)) + 0.6;
    const opacity = isEven ? 1 : series.opacity[n];
    add(group, "rect", { x: x - width / 2, y: y - height / 2, width, height, opacity });
    const text = series.texts[n];
    if (text && widthOf(text) <= width - 2 && FONT <= height) {
      add(area, "text", { class: opacity > 0.6 ? "light" : "dark", x, y }, text);
    }
  }
}

const PAINTERS = {
  line: drawLine,
  guide: drawLine,
  dots: drawDots,
  crosses: drawCrosses,
  boxes: drawBoxes,
};

// Reading values off a chart

function tipOf(chart, series, n) {
  if (series.tips.length) return series.tips[n];
  const value = (axis, number) =>
    `${axis.label} ${axis.names[number] ?? written(number, 4)}`.trim();
  const values = `${value(chart.x, series.x[n])}, ${value(chart.y, series.y[n])}`;
  return series.name ? `${series.name}: ${values}` : values;
}

function showTip(plot, chart, frame, event) {
  const tip = plot.querySelector(".tip");
  const box = plot.getBoundingClientRect();
  let [nearest, least] = [null, REACH];
  for (const series of chart.series.filter((each) => each.name || each.tips.length)) {
    if (series.kind === "guide") continue;
    for (const mark of marksOf(series, frame).filter(Boolean)) {
      const distance = Math.hypot(
        box.left + mark.x - event.clientX,
        box.top + mark.y - event.clientY,
      );
      if (distance < least) [nearest, least] = [{ series, ...mark }, distance];
    }
  }
  tip.hidden = !nearest;
  if (!nearest) return;
  tip.textContent = tipOf(chart, nearest.series, nearest.n);
  const left = Math.min(nearest.x - tip.offsetWidth / 2, frame.width - tip.offsetWidth);
  tip.style.translate = `${Math.max(0, left)}px ${nearest.y - tip.offsetHeight - GAP}px`;
}

function describe(figure, chart) {
  const axes = [chart.y.label, chart.x.label].filter(Boolean).join(" against ");
  return `${figure.querySelector("figcaption").textContent}: ${axes}`;
}

const frames = new WeakMap();

/** Draws a figure, unless it is hidden or has been drawn at this width already. */
function drawChart(figure) {
  const plot = figure.querySelector(".plot");
  const width = plot.clientWidth;
  if (!width || frames.get(plot)?.width === width) return;
  const numbers = plot.querySelector("script");
  const chart = JSON.parse(numbers.textContent);
  const frame = frameOf(chart, width);
  const { left, top, right, bottom, height } = frame;
  frames.set(plot, frame);

  const tip = Object.assign(document.createElement("div"), { className: "tip", hidden: true });
  plot.replaceChildren(numbers, tip);
  const viewBox = `0 0 ${width} ${height}`;
  const svg = add(plot, "svg", { viewBox, role: "img", "aria-label": describe(figure, chart) });
  drawAxes(svg, chart, frame);
  const edges = { x: left, y: top, width: right - left, height: bottom - top };
  const area = add(svg, "svg", { ...edges, viewBox: Object.values(edges).join(" ") }); // clips
  for (const series of chart.series)
    PAINTERS[series.kind](area, series, marksOf(series, frame), frame);
  svg.addEventListener("pointermove", (event) => showTip(plot, chart, frame, event));
  svg.addEventListener("pointerleave", () => (tip.hidden = true));
}

// A dial moves a marker among its charts' stops and shows each one's readings, computed in Python.

const ARROWS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

class Dial {
  constructor(element) {
    Object.assign(this, JSON.parse(element.querySelector(".controls script").textContent));
    this.plots = [...element.querySelectorAll(".plot")];
    this.slider = element.querySelector("[type=range]");
    this.box = element.querySelector("[type=number]");
    this.outputs = [...element.querySelectorAll("dd")];
    this.slider.addEventListener("input", () => this.moveNear(this.slider.valueAsNumber));
    this.box.addEventListener("change", () => this.moveNear(this.box.valueAsNumber));
    this.slider.addEventListener("keydown", (event) => this.step(event));
    this.box.addEventListener("keydown", (event) => /Up|Down/.test(event.key) && this.step(event));
    element.querySelector("button").addEventListener("click", () => this.moveNear(this.start));
    for (const type of ["pointerdown", "pointermove"]) {
      for (const plot of this.plots) {
        plot.addEventListener(type, (event) => event.buttons && this.drag(plot, event));
      }
    }
    this.moveNear(this.start);
  }

  step(event) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    this.moveNear(this.stops[this.stop + ARROWS[event.key]]);
  }

  drag(plot, event) {
    const { x } = frames.get(plot);
    const pixel = event.clientX - plot.getBoundingClientRect().left;
    this.moveNear((pixel - x(0)) / (x(1) - x(0)));
  }

  /** Goes to the nearest stop; given no number, stays where it is. */
  moveNear(value) {
    if (Number.isFinite(value)) {
      const distances = this.stops.map((stop) => Math.abs(stop - value));
      this.stop = distances.indexOf(Math.min(...distances));
    }
    this.show();
  }

  show() {
    const value = this.stops[this.stop];
    this.slider.value = value;
    this.slider.ariaValueText = this.box.value = Number(value.toPrecision(4));
    this.outputs.forEach((output, n) => (output.textContent = this.readings[n][this.stop]));
    for (const plot of this.plots.filter((each) => frames.has(each))) {
      const frame = frames.get(plot);
      plot.querySelector(".marker")?.remove();
      const d = `M${frame.x(value)} ${frame.top}V${frame.bottom}`;
      add(plot.querySelector("svg"), "path", { class: "marker", d });
    }
  }
}

const dials = new WeakMap();

function showDial(element) {
  if (!dials.has(element)) dials.set(element, new Dial(element));
  dials.get(element).show();
}

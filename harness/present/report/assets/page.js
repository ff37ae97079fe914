// Which run and which model are shown, copying, and printing.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const menu = document.querySelector("nav select");
const NOTICE_MS = 1500;

function layOut() {
  const view = document.querySelector(".view:not([hidden])");
  all(".table", view).forEach(fitTable);
  all(".chart", view).forEach(drawChart);
  all(".dial", view).forEach(showDial);
}

// A run's panels are packed by page.py, and unpacked when the first of them is wanted.

const unpacking = new WeakMap();

async function unpack(view) {
  const packed = atob(view.querySelector("[type='application/gzip']").textContent);
  const bytes = new Blob([Uint8Array.from(packed, (character) => character.charCodeAt(0))]);
  const html = await new Response(
    bytes.stream().pipeThrough(new DecompressionStream("gzip")),
  ).text();
  view.querySelector(".panels").insertAdjacentHTML("beforeend", html);
}

async function showFamily(view, place) {
  const isPacked = !view.querySelector(`.panel[data-place="${place}"]`);
  if (isPacked && !unpacking.has(view)) unpacking.set(view, unpack(view));
  await unpacking.get(view); // by every caller, so that the last click wins
  for (const panel of all(".panel", view)) panel.hidden = panel.dataset.place !== place;
  for (const button of all(".picker button", view)) {
    button.ariaPressed = button.dataset.place === place;
  }
  layOut();
}

// The address says what is shown, so links and the Back button work.

function showView(view) {
  for (const each of all(".view")) each.hidden = each !== view;
  document.querySelector("nav .parts").hidden = !view.matches(".run");
  for (const link of all("nav [data-part]")) link.hash = view.id + link.dataset.part;
  if (menu) menu.value = view.id;
  layOut();
}

async function route() {
  const target = document.getElementById(location.hash.slice(1));
  const view = target?.closest(".view") ?? document.querySelector(".view");
  showView(view);
  const isFamily = target?.matches(".picker button");
  const family = isFamily ? target : view.querySelector("[aria-pressed=true]");
  if (family) await showFamily(view, family.dataset.place);
  if (!target || target === view) scrollTo(0, 0);
  else target.closest("section").scrollIntoView();
}

function go(hash) {
  if (location.hash === hash) route();
  else location.hash = hash;
}

async function copy(button) {
  const source = button.parentElement.querySelector(".copied");
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(`${source.textContent.trim()}\n`);
    button.textContent = "Copied";
  } catch {
    // Pages served over plain HTTP may not use the clipboard.
    source.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: copy it now";
  }
  setTimeout(() => (button.textContent = button.dataset.label), NOTICE_MS);
}

const CLICKS = {
  "thead th": sortBy,
  ".copy": copy,
  ".picker button": (button) => {
    history.replaceState(null, "", `#${button.id}`);
    showFamily(button.closest(".view"), button.dataset.place);
  },
  "a[href^='#'], .ranking tr:has(a)": (element, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go((element.querySelector("a") ?? element).hash);
  },
};

document.addEventListener("click", (event) => {
  for (const [selector, act] of Object.entries(CLICKS)) {
    const element = event.target.closest(selector);
    if (element) act(element, event);
  }
});

// Scripts cannot measure a sheet of paper, so the page takes its width just before it is printed.

let openedToPrint = [];

function setPrinting(isPrinting) {
  if (isPrinting === document.body.classList.contains("paper")) return;
  document.body.classList.toggle("paper", isPrinting);
  if (isPrinting) openedToPrint = all("details:not([open])");
  for (const details of openedToPrint) details.open = isPrinting;
  layOut();
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", (media) => setPrinting(media.matches));
addEventListener("resize", layOut);
addEventListener("hashchange", route);
document.addEventListener("toggle", layOut, true);
menu?.addEventListener("change", () => go(`#${menu.value}`));
route();

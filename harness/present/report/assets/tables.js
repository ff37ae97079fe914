// Tables sort by any column, and change their form until they fit: they never scroll or clip.

const FORMS = ["roomy", "tight", "tight brief", "tight brief upright", "stacked"];

function fitTable(holder) {
  const table = holder.firstElementChild;
  if (!holder.clientWidth) return;
  for (const form of FORMS) {
    table.dataset.form = form;
    if (table.offsetWidth <= holder.clientWidth) break;
  }
  if (table.dataset.form !== "stacked") return;
  const headers = table.tHead.rows[0].cells;
  for (const cell of table.querySelectorAll("td")) {
    cell.dataset.label = headers[cell.cellIndex].textContent;
  }
}

const numberIn = (text) => parseFloat(text.replace(/^up to |,/g, ""));

/** Each group of rows is sorted apart, and blank cells go last either way. */
function sortBy(header) {
  const table = header.closest("table");
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";
  const compare = (...rows) => {
    const [a, b] = rows.map((row) => row.cells[header.cellIndex].textContent);
    if (!a || !b) return !a - !b;
    return direction * (numberIn(a) - numberIn(b) || a.localeCompare(b, "en", { numeric: true }));
  };
  for (const body of table.tBodies) body.append(...[...body.rows].sort(compare));
}

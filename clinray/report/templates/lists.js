// Which summaries and findings a reviewer sees, and in what order.
"use strict";

const byId = (id) => document.getElementById(id);
const LISTED = 1000; // A longer list makes a browser slow.

// An entry is {rank, admission, id, group, flagged, omissions, toJudge, findings, file}; findings are [reason, severity].
class SummaryList {
  constructor(entries, onchange) {
    this.entries = entries;
    this.byKey = new Map(entries.map((entry) => [JSON.stringify([entry.admission, entry.id]), entry]));
    this.grouped = new Set(entries.map((entry) => entry.group)).size > 1;
    const reasons = new Set(entries.flatMap((entry) => entry.findings.map(([reason]) => reason)));
    byId("reason").append(...[...reasons].sort().map((reason) => new Option(reason)));
    for (const id of ["reason", "severity", "order"]) byId(id).onchange = () => onchange(this.arrange());
    this.arrange();
  }

  of(row) {
    return this.byKey.get(JSON.stringify([String(row.admission_id), String(row.summary_note_id)]));
  }

  get filtered() {
    return Boolean(byId("reason").value || byId("severity").value);
  }

  passes(reason, severity) {
    return ["", reason].includes(byId("reason").value) && ["", severity].includes(byId("severity").value);
  }

  arrange() {
    const [by, collator] = [byId("order").value, new Intl.Collator("en", { numeric: true })];
    const order = (a, b) => (by === "rank" ? 0 : typeof a[by] === "number" ? b[by] - a[by] : collator.compare(a[by], b[by]));
    this.shown = this.entries.filter((entry) => !this.filtered || entry.findings.some((each) => this.passes(...each))).sort(order);
    for (const row of document.querySelectorAll(".long tr:has(.severity)")) {
      row.hidden = !this.passes(row.querySelector(".opener").textContent, row.querySelector(".severity").textContent);
    }
    return this.shown;
  }

  // Fill the menu with the summaries around this one.
  offer(current) {
    const first = Math.max(this.shown.indexOf(current) - LISTED / 2, 0);
    const listed = new Set([...this.shown.slice(first, first + LISTED), current]);
    const label = ({ rank, admission, id, group, flagged, omissions }) =>
      `${rank}. Admission ${admission}, ${id}${this.grouped ? ` (${group})` : ""}: ${flagged} flagged${omissions ? `, ${omissions} left out` : ""}`;
    byId("summary-choice").replaceChildren(...[...listed].map((entry) => new Option(label(entry), entry.rank, false, entry === current)));
  }

  // By an admission's id or a summary's. A spreadsheet may have stripped its leading zeros.
  find(wanted) {
    const plain = (id) => id.trim().toLowerCase().replace(/^0+/, "");
    const exact = this.entries.find((entry) => entry.admission === wanted.trim());
    return exact ?? this.entries.find((entry) => [entry.admission, entry.id].map(plain).includes(plain(wanted)));
  }
}

// A click on a heading sorts a long table by that column, and another turns it round.
for (const heading of document.querySelectorAll(".long th")) {
  const value = (row) => {
    const text = row.cells[heading.cellIndex]?.textContent ?? "";
    return { high: 1, medium: 2, low: 3 }[text] ?? (/^[\d,.]+$/.test(text) ? Number(text.replaceAll(",", "")) : text);
  };
  const sort = () => {
    const [body, sign] = [heading.closest("table").tBodies[0], heading.ariaSort === "ascending" ? -1 : 1];
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...body.rows].map((row) => [value(row), row]);
    body.append(...rows.sort(([a], [b]) => sign * (typeof a + typeof b === "numbernumber" ? a - b : `${a}`.localeCompare(b))).map(([, row]) => row));
  };
  heading.replaceChildren(element("button", { onclick: sort }, ...heading.childNodes));
}

// The ranked stays on one side and, for the chosen one, its course, evidence and notes on the other.
"use strict";

const byId = (id) => document.getElementById(id);
const { stays: rows, whole, errors, threshold, isNumber, factor } = JSON.parse(byId("data").textContent);
const stays = new Map(rows.map(([id, patient, said, known, seen, file], rank) => [id, { id, patient, said, known, seen, file, rank }]));
const MOST_LISTED = 1000;
const shown = (value, digits = 1) => (isNumber ? String(Number(value.toPrecision(3))) : `${(100 * value).toFixed(digits)}%`);
const direction = (span) => (span.weight > 0 ? "raises" : "lowers");
const signed = (span) => `${span.weight > 0 ? "+" : "−"}${Math.abs(factor * span.weight).toFixed(2)}`;
let stay;

// Whichever way a note is opened, its evidence is marked.
class EvidencePane extends NotePane {
  show(id, spans = []) {
    const marks = (stay?.evidence ?? []).filter((span) => span.note_id === id);
    super.show(id, [...spans, ...marks.map((span) => ({ ...span, name: direction(span), title: signed(span) }))]);
    this.spans = spans;
  }
}
const pane = new EvidencePane(byId("notes"));

function markCurrent(list, button) {
  for (const each of list.querySelectorAll("button")) each.ariaCurrent = String(each === button);
}

function listStays() {
  const wanted = byId("find").value.trim().toLowerCase();
  const ordered = byId("order").value === "errors" && !wanted ? errors.map((id) => stays.get(id)) : [...stays.values()];
  const isNamed = (each, test) => [each.id, each.patient ?? ""].some((id) => test(id.toLowerCase()));
  const exact = wanted ? ordered.filter((each) => isNamed(each, (id) => id === wanted)) : [];
  const found = [...new Set([...exact, ...ordered.filter((each) => isNamed(each, (id) => id.includes(wanted)))])];
  const buttons = found.slice(0, MOST_LISTED).map((each, index) => {
    const name = element("span", {}, each.id, each.seen ? element("small", {}, " learnt from") : "");
    const cells = [element("span", { className: "muted" }, `${(wanted ? each.rank : index) + 1}.`), name, element("b", {}, each.said)];
    return element("button", { value: each.id, onclick: () => (location.hash = new URLSearchParams({ stay: each.id })) }, ...cells);
  });
  byId("stays").replaceChildren(...buttons);
  markCurrent(byId("stays"), buttons.find((button) => button.value === stay?.id));
  const more = found.length > MOST_LISTED ? `The first ${MOST_LISTED} of ${found.length}. Find any other by its id.` : "";
  byId("more").textContent = found.length ? more : "No stay or patient has that id.";
}

// Each stay has an address of its own, such as report.html#stay=17.
async function openStay() {
  const asked = new URLSearchParams(location.hash.slice(1)).get("stay");
  if (asked === null && stay) return;
  const chosen = (stay = stays.get(asked ?? byId("stays").firstChild?.value));
  markCurrent(byId("stays"), [...byId("stays").children].find((button) => button.value === stay?.id));
  byId("stay").textContent = stay ? `Stay ${stay.id}: ${stay.said}` : `No stay has the id ${asked}`;
  byId("course").hidden = byId("reading").hidden = true;
  byId("seen").hidden = !stay?.seen;
  byId("about").textContent = "";
  if (!stay) return;
  Object.assign(chosen, Object.hasOwn(whole, stay.id) ? whole[stay.id] : await fromShelf("stays", stay.file, stay.id));
  if (chosen !== stay) return;
  const facts = [stay.patient && `Patient ${stay.patient}`, stay.known === null ? "outcome not known" : `outcome: ${stay.known}`];
  facts.push(stay.notes ? `${stay.notes.length} note${stay.notes.length > 1 ? "s" : ""}` : "its notes are in the folder stays/, which is not beside this page");
  byId("about").textContent = facts.filter(Boolean).join(" · ");
  byId("course").hidden = !stay.steps?.length;
  byId("reading").hidden = !stay.notes;
  if (!stay.notes) return;
  pane.load(stay.notes);
  if (stay.steps?.length) drawCourse();
  const heading = (span, at) => (span.label === stay.evidence[at - 1]?.label ? [] : [element("li", {}, element("h4", {}, span.label))]);
  byId("evidence").replaceChildren(...stay.evidence.flatMap((span, at) => [...heading(span, at), evidenceItem(span)]));
  byId("evidence").querySelector("button")?.click();
  if (!stay.evidence.length) byId("evidence").append(element("li", { className: "muted" }, "The model gives none."));
}

function evidenceItem(span) {
  const words = [element("b", {}, signed(span)), " ", element("span", { className: direction(span) }, span.text)];
  if (span.variable) {
    const when = span.hours === undefined ? "" : `, hour ${span.hours.toFixed(1)}`;
    return element("li", { className: "value" }, ...words, element("small", {}, span.category + when));
  }
  const where = (id) => [pane.notes.get(id).category, pane.notes.get(id).time].filter(Boolean).join(", ");
  const opener = (className, id, start, end, ...content) => {
    const onclick = (event) => {
      markCurrent(byId("evidence"), event.currentTarget);
      pane.show(id, [{ start, end, name: "current" }]);
    };
    return element("button", { className, onclick }, ...content);
  };
  const detail = element("small", {}, where(span.note_id), span.mentions > 1 ? ` · last of ${span.mentions} mentions` : "");
  const item = element("li", {}, opener("", span.note_id, span.start, span.end, ...words, detail));
  if (span.first_note_id !== span.note_id) {
    const label = `Copied: first written in ${where(span.first_note_id)}`;
    item.append(opener("origin", span.first_note_id, span.first_start, span.first_end, label));
  }
  return item;
}

function drawCourse() {
  const shape = (tag, attributes, ...children) => {
    const made = document.createElementNS(byId("steps").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  };
  const values = stay.steps.map(([, value]) => value);
  const bottom = isNumber ? Math.min(...values) : 0;
  const top = isNumber ? Math.max(...values) : Math.min(1, Math.ceil(10 * Math.max(threshold ?? 0, 0.01, ...values)) / 10);
  // The axis is time, unless the notes have none or all have the same.
  const hours = stay.notes.map((note) => note.hours);
  const isTimed = !hours.includes(null) && hours.at(-1) > hours[0];
  const [first, last] = isTimed ? [hours[0], hours.at(-1)] : [1, hours.length];
  const across = (place) => 50 + (780 * (place - first)) / (last - first);
  const x = (count) => across(isTimed ? hours[count - 1] : count);
  const y = (value) => 135 - (120 * (value - bottom)) / (top - bottom || 1);
  const level = (value, style) => shape("line", { x1: 50, x2: 830, y1: y(value), y2: y(value), ...style });
  const ticks = [bottom, (bottom + top) / 2, top].flatMap((value) => [
    level(value, { stroke: "#dde3e9" }),
    shape("text", { x: 42, y: y(value) + 4, "text-anchor": "end" }, shown(value, 0)),
  ]);
  const gap = [0.25, 0.5, 1, 2, 3, 6, 12, 24].find((each) => (isTimed || each >= 1) && (last - first) / each <= 8) ?? 24 * Math.ceil((last - first) / 192);
  for (let place = Math.ceil(first / gap) * gap; place <= last; place += gap) {
    ticks.push(shape("text", { x: across(place), y: 155, "text-anchor": "middle" }, `${isTimed ? "hour" : "note"} ${place}`));
  }
  const points = stay.steps.map(([count, value]) => {
    const note = stay.notes[count - 1];
    const title = shape("title", {}, `${shown(value)} after ${NotePane.label(note)}`);
    return Object.assign(shape("circle", { cx: x(count), cy: y(value), r: 3.5 }, title), { onclick: () => pane.show(note.id) });
  });
  // A prediction holds until the next note.
  const course = stay.steps.map(([count, value], at) => (at ? `H${x(count)}V${y(value)}` : `M${x(count)},${y(value)}`)).join("");
  const line = shape("path", { d: course, fill: "none", stroke: "#0072b2", "stroke-width": 1.5 });
  const dashes = threshold === null ? [] : [level(threshold, { stroke: "#d55e00", "stroke-dasharray": "5 4" })];
  byId("steps").replaceChildren(...ticks, ...dashes, line, ...points);
}

byId("find").oninput = byId("order").onchange = listStays;
byId("find").onkeydown = (event) => event.key === "Enter" && byId("stays").firstChild?.click();
addEventListener("hashchange", openStay);
listStays();
openStay();

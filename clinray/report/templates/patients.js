// The ranked stays on one side and, for the chosen one, its course, evidence and notes on the other.
"use strict";

const byId = (id) => document.getElementById(id);
const { stays, threshold } = JSON.parse(byId("data").textContent);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const direction = (span) => (span.weight > 0 ? "raises" : "lowers");
const signed = (span) => `${span.weight > 0 ? "+" : "−"}${Math.abs(span.weight).toFixed(2)}`;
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

function openStay(index) {
  stay = stays[index];
  markCurrent(byId("stays"), byId("stays").children[index]);
  byId("stay").textContent = `Stay ${stay.stay_id}: ${threshold === null ? `${stay.predicted}, ` : ""}${percent(stay.risk)}`;
  const facts = [stay.patient_id && `Patient ${stay.patient_id}`, stay.label !== null && `known outcome ${stay.label}`];
  facts.push(stay.seen && "the model learnt from this patient, so the risk may be too sure");
  facts.push(stay.notes ? `${stay.notes.length} notes` : "only the first stays' notes are on this page; see evidence.parquet");
  byId("about").textContent = facts.filter(Boolean).join(" · ");
  byId("course").hidden = !(stay.steps?.length > 1);
  byId("reading").hidden = !stay.notes;
  if (!stay.notes) return;
  pane.load(stay.notes);
  drawCourse();
  byId("evidence").replaceChildren(...stay.evidence.map(evidenceItem));
  if (stay.evidence.length) byId("evidence").querySelector("button").click();
  else byId("evidence").append(element("li", { className: "muted" }, "The model gives none."));
}

function evidenceItem(span) {
  const where = (id) => [pane.notes.get(id).category, pane.notes.get(id).time].filter(Boolean).join(", ");
  const opener = (className, id, start, end, ...content) => {
    const onclick = (event) => {
      markCurrent(byId("evidence"), event.currentTarget);
      pane.show(id, [{ start, end, name: "current" }]);
    };
    return element("button", { className, onclick }, ...content);
  };
  const detail = element("small", {}, where(span.note_id), span.mentions > 1 ? ` · last of ${span.mentions} mentions` : "");
  const words = [element("b", {}, signed(span)), " ", element("span", { className: direction(span) }, span.text)];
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
  const top = Math.min(1, Math.ceil(10 * Math.max(threshold ?? 0, 0.01, ...stay.steps.map(([, risk]) => risk))) / 10);
  const x = (count) => 50 + (795 * (count - 1)) / Math.max(stay.notes.length - 1, 1);
  const y = (risk) => 135 - (120 * risk) / top;
  const level = (risk, style) => shape("line", { x1: 50, x2: 845, y1: y(risk), y2: y(risk), ...style });
  const ticks = [0, top / 2, top].flatMap((risk) => [
    level(risk, { stroke: "#dde3e9" }),
    shape("text", { x: 42, y: y(risk) + 4, "text-anchor": "end" }, `${Math.round(100 * risk)}%`),
  ]);
  const ends = [[1, "start"], [stay.notes.length, "end"]].map(([count, anchor]) =>
    shape("text", { x: x(count), y: 155, "text-anchor": anchor }, [`note ${count}`, stay.notes[count - 1].time].filter(Boolean).join(", ")),
  );
  const points = stay.steps.map(([count, risk]) => {
    const note = stay.notes[count - 1];
    const title = shape("title", {}, `${percent(risk)} after ${NotePane.label(note)}`);
    return Object.assign(shape("circle", { cx: x(count), cy: y(risk), r: 3.5 }, title), { onclick: () => pane.show(note.id) });
  });
  const course = stay.steps.map(([count, risk]) => `${x(count)},${y(risk)}`).join(" ");
  const line = shape("polyline", { points: course, fill: "none", stroke: "#0072b2", "stroke-width": 1.5 });
  const dashes = threshold === null ? [] : [level(threshold, { stroke: "#d55e00", "stroke-dasharray": "5 4" })];
  byId("steps").replaceChildren(...ticks, ...ends, ...dashes, line, ...points);
}

byId("stays").append(
  ...stays.map((each, index) => {
    const name = (threshold === null ? `${each.stay_id}: ${each.predicted}` : each.stay_id) + (each.seen ? " (seen in training)" : "");
    const cells = [element("span", { className: "muted" }, `${index + 1}.`), element("span", {}, name), element("b", {}, percent(each.risk))];
    return element("button", { onclick: () => openStay(index) }, ...cells);
  }),
);
openStay(0);

// Notes with marked spans, for any report. Offsets count code points, as Python does; text only ever becomes text nodes.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Fill `box` with `text`. Each span is {start, end, name, item?, title?}; a piece takes the classes of all that cover it,
// and in `data-item` the items of those that have one.
function paint(box, text, spans) {
  const characters = Array.from(text);
  const cuts = [...new Set([0, characters.length, ...spans.flatMap((span) => [span.start, span.end])])].sort((a, b) => a - b);
  const waiting = [...spans].sort((a, b) => b.start - a.start);
  const pieces = document.createDocumentFragment();
  let open = [];
  for (let at = 0; at < cuts.length - 1; at++) {
    while (waiting.length && waiting.at(-1).start <= cuts[at]) open.push(waiting.pop());
    open = open.filter((span) => span.end > cuts[at]);
    const content = characters.slice(cuts[at], cuts[at + 1]).join("");
    const piece = open.length ? element("span", { className: open.map((span) => span.name).join(" ") }, content) : content;
    const items = open.filter((span) => span.item !== undefined).map((span) => span.item);
    if (items.length) piece.dataset.item = items.sort((a, b) => a - b).join(" ");
    if (open.some((span) => span.title)) piece.title = open.find((span) => span.title).title;
    pieces.append(piece);
  }
  box.replaceChildren(pieces);
}

// Scroll `box`, and not the page, until its current span can be seen.
function reveal(box) {
  const target = box.querySelector(".differs") ?? box.querySelector(".current");
  const top = target ? target.offsetTop - box.scrollTop : -1;
  if (top < 0 || top > box.clientHeight - 60) box.scrollTop = target ? target.offsetTop - box.clientHeight / 3 : 0;
}

// One note of an admission at a time, with its old text dimmed. A click on copied text goes to where it was first written.
class NotePane {
  constructor(pane, onshow = () => {}) {
    this.onshow = onshow;
    this.choice = element("select", { ariaLabel: "Note", onchange: () => this.show(this.choice.value) });
    this.dim = element("input", { type: "checkbox", checked: true, onchange: () => this.show(this.note?.id, this.spans) });
    this.box = element("div", { className: "text", tabIndex: 0, ariaLabel: "Note text", onclick: (event) => this.follow(event) });
    pane.append(element("div", { className: "bar" }, this.choice, element("label", {}, this.dim, " Dim old text")), this.box);
  }

  // `notes` are {id, category, time, text, copies}.
  load(notes, omitted = 0) {
    this.notes = new Map(notes.map((note) => [note.id, note]));
    this.choice.replaceChildren(...notes.map((note) => new Option(NotePane.label(note), note.id)));
    if (omitted) this.choice.append(element("option", { disabled: true }, `${omitted} more that no summary cites`));
    this.show(notes[0]?.id);
  }

  static label(note) {
    return [note.category, note.time, note.id].filter(Boolean).join(" · ");
  }

  show(id, spans = []) {
    [this.note, this.spans, this.choice.value] = [this.notes.get(id), spans, id];
    const old = (this.dim.checked ? this.note?.copies ?? [] : []).map(([start, end, kind, source], item) => {
      const origin = this.notes.get(source);
      if (kind === "template") return { start, end, name: "template", title: "Template text" };
      return { start, end, name: "old", title: `First written in ${origin ? NotePane.label(origin) : source}`, item: origin && item };
    });
    paint(this.box, this.note?.text ?? "", [...old, ...spans]);
    reveal(this.box);
    this.onshow();
  }

  say(message) {
    this.show(undefined);
    this.box.replaceChildren(element("p", { className: "muted" }, message));
  }

  follow(event) {
    if (event.target.dataset.item === undefined || !getSelection().isCollapsed) return;
    const [, , , source, start, end] = this.note.copies[parseInt(event.target.dataset.item)];
    this.show(source, [{ start, end, name: "current" }]);
  }
}

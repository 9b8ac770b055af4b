// The summary on one side and, for the chosen link or flag, its source on the other.
"use strict";

const byId = (id) => document.getElementById(id);
const messages = JSON.parse(byId("reader").dataset.messages);
const choice = byId("summary-choice");
const source = new NotePane(byId("source"));
// A reviewer judges links in the report of `provenance`, and flags in that of `audit`. Either way, --gold takes the file.
const auditing = byId("reader").dataset.job === "audit";
const [judged, file, outcomes] = auditing
  ? ["errors", "errors.jsonl", ["dismissed", "confirmed"]]
  : ["judged links", "matches.jsonl", ["rejected", "accepted"]];
const verdicts = new Map(); // from a line of that file to whether the reviewer agrees
const marks = []; // errors that the reviewer found, each with its summary's rank
let page, summary, text, items, current, unsaved;

// Links, flags and stretches without a source, in reading order; a flag comes before the links of its sentence, and
// omissions come last.
function listItems() {
  const located = ([start, end, note, sourceStart, sourceEnd]) => ({ start, end, note, sourceStart, sourceEnd });
  const flags = summary.flags.map((row) => {
    const name = row[5] === "unsupported" ? "flagged unfound" : "flagged";
    const line = auditing && errorLine(row[0], row[1], row[5]);
    return { ...located(row), name, line, reason: row[5], severity: row[6], score: row[7], words: row.slice(8) };
  });
  const omissions = summary.omissions.map((row) => ({ ...located([0, 0, ...row]), kind: row[3], severity: row[4] }));
  const links = summary.links.map((row) => ({ ...located(row), name: row[5], score: row[6], line: matchLine(row) }));
  const unsourced = summary.unsourced.map(([start, end]) => ({ start, end, name: "unsourced", note: null }));
  const own = marks.filter((each) => each.rank === summary.rank);
  return [...flags, ...own, ...links, ...unsourced].sort((a, b) => a.start - b.start).concat(omissions);
}

function matchLine([summary_start, summary_end, source_note_id, source_start, source_end]) {
  const ids = { admission_id: page.admission, summary_note_id: summary.id };
  return JSON.stringify({ ...ids, summary_start, summary_end, source_note_id, source_start, source_end });
}

function errorLine(summary_start, summary_end, reason) {
  return JSON.stringify({ admission_id: page.admission, summary_note_id: summary.id, summary_start, summary_end, reason });
}

const outcome = (item, before) => (verdicts.has(item.line) ? before + outcomes[Number(verdicts.get(item.line))] : "");

function openSummary(rank, wanted = (item) => item.reason) {
  choice.value = rank;
  page = JSON.parse(byId(`page-${choice.selectedOptions[0].dataset.page}`).textContent);
  summary = page.summaries.find((each) => each.rank === Number(rank));
  const note = page.notes.find((each) => each.id === summary.id);
  [text, items] = [note.text, listItems()];
  byId("summary-title").textContent = NotePane.label(note);
  source.load(page.notes, page.omitted);
  choose(Math.max(items.findIndex(wanted), 0));
}

function choose(index) {
  current = index;
  const item = items[index];
  const spans = items.map((each, at) => {
    const name = each.name + outcome(each, " ") + (at === index ? " current" : "");
    return { start: each.start, end: each.end, item: at, name };
  });
  const narrower = item?.words && item.words[1] - item.words[0] < 0.8 * (item.end - item.start);
  if (narrower) spans.push({ start: item.words[0], end: item.words[1], name: "differs" });
  paint(byId("summary-text"), text, spans);
  reveal(byId("summary-text"));
  if (item?.note != null) {
    const marked = [{ start: item.sourceStart, end: item.sourceEnd, name: "current" }];
    source.show(item.note, narrower ? [...marked, { start: item.words[2], end: item.words[3], name: "differs" }] : marked);
  } else source.say(`${item && !item.rank ? "Not found in this chart. " : ""}Choose a note above to look for yourself.`);
  listOmissions();
  byId("detail").replaceChildren(...describe(item));
  byId("accept").disabled = byId("reject").disabled = !item?.line;
}

const badge = (item) => element("span", { className: `severity ${item.severity}` }, item.severity);

function listOmissions() {
  const buttons = items.flatMap((item, at) => {
    if (!item.kind) return [];
    const said = Array.from(source.notes.get(item.note).text).slice(item.sourceStart, item.sourceEnd).join("");
    const properties = { className: at === current ? "current" : "", onclick: () => choose(at) };
    return [element("button", properties, badge(item), ` ${item.kind}: ${said}`)];
  });
  byId("left-out").hidden = !buttons.length;
  byId("left-out").replaceChildren(element("b", {}, "Left out"), ...buttons);
}

function describe(item) {
  if (!item) return ["There is nothing to show in this summary."];
  const place = element("span", { className: "muted" }, ` · ${current + 1} of ${items.length}`);
  const note = source.note ? NotePane.label(source.note) : "";
  const verdict = outcome(item, " · ");
  if (item.rank) return [element("b", {}, "Marked as an error"), verdict, place];
  if (item.kind) return [badge(item), " ", element("b", {}, `Left out (${item.kind})`), `: ${note}`, place];
  if (item.reason) {
    const evidence = note && `${item.reason === "unsupported" ? "; the nearest is in" : ":"} ${note}`;
    return [badge(item), " ", element("b", {}, messages[item.reason]), `${evidence} · score ${item.score}${verdict}`, place];
  }
  if (!item.line) return ["No source was found for this text.", place];
  return [`${item.name[0].toUpperCase()}${item.name.slice(1)} from ${note} · score ${item.score}${verdict}`, place];
}

function step(by, wanted = () => true) {
  for (let moved = 1; moved <= items.length; moved++) {
    const index = (current + by * moved + items.length) % items.length;
    if (wanted(items[index])) return choose(index);
  }
}

function turn(by) {
  const option = choice.options[choice.selectedIndex + by];
  if (option) openSummary(option.value);
}

function record(line, accepted) {
  verdicts.set(line, accepted);
  const count = savedLines().length;
  Object.assign(byId("download"), { disabled: !count, textContent: `Download ${judged} (${count})` });
  unsaved = count > 0;
}

function judge(accepted) {
  if (!items[current]?.line) return;
  record(items[current].line, accepted);
  step(1, (item) => item.line);
}

// The selected words of the summary become a known error. Offsets count code points, as Python's do.
function markSelection() {
  const selection = getSelection();
  if (!auditing || selection.isCollapsed) return;
  const [selected, before] = [selection.getRangeAt(0), new Range()];
  if (!byId("summary-text").contains(selected.commonAncestorContainer)) return;
  before.setStart(byId("summary-text"), 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  const start = Array.from(before.toString()).length;
  const end = start + Array.from(selected.toString()).length;
  const line = errorLine(start, end, "marked");
  if (start === end) return;
  if (!verdicts.has(line)) marks.push({ rank: summary.rank, start, end, line, name: "marked", note: null });
  record(line, true);
  selection.removeAllRanges();
  openSummary(summary.rank, (item) => item.line === line);
}

// A rejected link is saved too, since what is not in the file counts as not judged.
function savedLines() {
  if (auditing) return [...verdicts].filter(([, accepted]) => accepted).map(([line]) => `${line}\n`);
  return [...verdicts].map(([line, accepted]) => `${JSON.stringify({ ...JSON.parse(line), accepted })}\n`);
}

function download() {
  const href = URL.createObjectURL(new Blob(savedLines(), { type: "application/jsonl" }));
  element("a", { href, download: file }).click();
  unsaved = false;
}

const keys = {
  j: () => step(1),
  k: () => step(-1),
  f: () => step(1, (item) => item.reason),
  o: () => step(1, (item) => item.kind),
  n: () => turn(1),
  p: () => turn(-1),
  a: () => judge(true),
  r: () => judge(false),
  e: markSelection,
};
const keysInSummary = { ArrowRight: keys.j, ArrowLeft: keys.k, ArrowDown: keys.j, ArrowUp: keys.k };

addEventListener("keydown", (event) => {
  const act = keys[event.key] ?? (event.target === byId("summary-text") && keysInSummary[event.key]);
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
addEventListener("click", ({ target }) => {
  const { rank, start, source: note } = target.dataset;
  const reason = Object.hasOwn(messages, target.textContent) && target.textContent;
  const isOmission = (item) => item.kind && item.note === note && item.sourceStart === Number(start);
  const isFlag = (item) => item.reason && item.start >= Number(start) && (!reason || item.reason === reason);
  if (rank) openSummary(rank, note ? isOmission : isFlag);
});
byId("summary-text").onclick = ({ target }) => {
  if (target.dataset.item === undefined || !getSelection().isCollapsed) return;
  const here = target.dataset.item.split(" ").map(Number); // Another click goes to the next of several.
  choose(here[(here.indexOf(current) + 1) % here.length]);
};
choice.onchange = () => openSummary(choice.value);
byId("accept").onclick = keys.a;
byId("reject").onclick = keys.r;
byId("mark").onclick = markSelection;
byId("download").onclick = download;
openSummary(choice.value);

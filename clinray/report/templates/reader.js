// The summary on one side and, for the chosen link, flag or omission, its source on the other.
"use strict";

const messages = JSON.parse(byId("reader").dataset.messages);
const auditing = byId("reader").dataset.job === "audit";
const list = new SummaryList(JSON.parse(byId("index").textContent), (shown) => shown.length ? openSummary(shown.includes(entry) ? entry : shown[0]) : tell("No summary has such a finding."));
const verdicts = new Verdicts(byId("reader").dataset.secret, () => showProgress());
const source = new NotePane(byId("source"), () => showDetail());
let entry, page, summary, text, opening;
let [items, current] = [[], 0]; // `current` is past the items once the last is judged

const tell = (message) => (byId("message").textContent = message);
const badge = (severity) => element("span", { className: `severity ${severity}` }, severity);
const excerpt = (whole, start, end) => Array.from(whole).slice(start, end).join("");
const aboutSummary = (item) => ({ item, admission_id: entry.admission, summary_note_id: entry.id });
const isAccepted = (item) => item?.row && verdicts.of(item.row)?.accepted;

// Links, flags and stretches without a source, in reading order; a flag comes before the links of its sentence, and
// omissions come last. An item that can be judged has the `row` that names it in a file of verdicts.
function listItems() {
  const located = ([start, end, note, sourceStart, sourceEnd]) => ({ start, end, note, sourceStart, sourceEnd });
  const inSummary = ([summary_start, summary_end]) => ({ summary_start, summary_end });
  const inChart = ([source_note_id, source_start, source_end]) => ({ source_note_id, source_start, source_end });
  const flags = summary.flags.map((row) => {
    const [reason, severity, score, ...words] = row.slice(5);
    const name = reason === "unsupported" ? "flagged unfound" : "flagged";
    return { ...located(row), name, reason, severity, score, words, row: { ...aboutSummary("flag"), ...inSummary(row), reason } };
  });
  const omissions = summary.omissions.map((row) => {
    return { ...located([0, 0, ...row]), kind: row[3], severity: row[4], row: { ...aboutSummary("omission"), ...inChart(row), reason: row[3] } };
  });
  const links = summary.links.map((row) => {
    return { ...located(row), name: row[5], score: row[6], row: { ...aboutSummary("link"), ...inSummary(row), ...inChart(row.slice(2)) } };
  });
  const missed = verdicts.all("missed error", "missed omission").filter((row) => list.of(row) === entry).map((row) => {
    const spans = [row.summary_start ?? 0, row.summary_end ?? 0, row.source_note_id, row.source_start, row.source_end];
    return { ...located(spans), name: "marked", kind: row.item === "missed omission" && "marked by you", severity: row.severity, row };
  });
  const unsourced = summary.unsourced.map(([start, end]) => ({ start, end, name: "unsourced" }));
  const all = [...flags, ...omissions, ...missed, ...links, ...unsourced];
  return [...all.filter((item) => !item.kind).sort((a, b) => a.start - b.start), ...all.filter((item) => item.kind)];
}

const isShown = (item) => !list.filtered || list.passes(item.reason ?? item.kind, item.severity);
const isFinding = (item) => (auditing ? ["flag", "omission"] : ["flag", "link"]).includes(item.row?.item);

function outcome(item) {
  const accepted = isAccepted(item);
  return accepted === undefined ? "" : (item.row.item === "link" ? ["rejected", "accepted"] : ["dismissed", "confirmed"])[Number(accepted)];
}

async function openSummary(wantedEntry, wanted = (item) => (item.reason || item.kind) && isShown(item)) {
  const inline = byId(`page-${(opening = wantedEntry).page}`);
  const found = inline ? JSON.parse(inline.textContent) : await fromShelf("charts", wantedEntry.file, wantedEntry.admission);
  if (opening !== wantedEntry) return; // The reviewer has asked for another since.
  list.offer(found ? wantedEntry : entry ?? wantedEntry);
  tell(found ? "" : `Admission ${wantedEntry.admission} is in the folder charts, which must lie beside this file.`);
  if (!found) return;
  [entry, page, summary] = [wantedEntry, found, found.summaries.find((each) => each.id === wantedEntry.id)];
  const note = page.notes.find((each) => each.id === entry.id);
  [text, items, current] = [note.text, listItems(), -1];
  byId("summary-title").textContent = `Admission ${entry.admission} · ${NotePane.label(note)}`;
  history.replaceState(null, "", `#${new URLSearchParams({ admission: entry.admission, summary: entry.id })}`);
  source.load(page.notes.filter((each) => !page.summaries.some(({ id }) => id === each.id)));
  listMedications();
  choose(Math.max(items.findIndex(wanted), 0));
}

function choose(index) {
  const item = items[(current = index)];
  const spans = items.map((each, at) => ({ ...each, item: at, name: `${each.name} ${outcome(each)}${at === index ? " current" : ""}` }));
  const narrower = item?.words && item.words[1] - item.words[0] < 0.8 * (item.end - item.start);
  paint(byId("summary-text"), text, narrower ? [...spans, { start: item.words[0], end: item.words[1], name: "differs" }] : spans);
  if (item && !item.kind) reveal(byId("summary-text"));
  if (item?.note != null) {
    const marked = [{ start: item.sourceStart, end: item.sourceEnd, name: "current" }];
    source.show(item.note, narrower ? [...marked, { start: item.words[2], end: item.words[3], name: "differs" }] : marked);
  } else source.say(`${item && item.name !== "marked" ? "Not found in this chart. " : ""}Choose a note above to look for yourself.`);
  const given = item?.row && verdicts.of(item.row);
  [byId("graded").value, byId("comment").value] = item?.typed ?? [given?.severity ?? item?.severity ?? "medium", given?.comment ?? ""];
  listOmissions();
  showDetail();
  showProgress();
}

function listOmissions() {
  const buttons = items.flatMap((item, at) => {
    if (!item.kind || !isShown(item)) return [];
    const said = excerpt(source.notes.get(item.note)?.text ?? "", item.sourceStart, item.sourceEnd);
    const properties = { className: `${outcome(item)}${at === current ? " current" : ""}`, onclick: () => choose(at) };
    return [element("button", properties, badge(item.severity), ` ${item.kind}: ${said}`)];
  });
  byId("left-out").hidden = !buttons.length;
  byId("left-out").replaceChildren(element("b", {}, "Left out"), ...buttons);
  const chosen = byId("left-out").querySelector(".current");
  if (chosen) byId("left-out").scrollTop = chosen.offsetTop - byId("left-out").clientHeight / 2;
}

function listMedications() {
  const rows = summary.medications.map(([drug, state, start, end, note, sourceStart, sourceEnd]) => {
    const flag = items.find((item) => (item.reason ? item.start === start : item.kind && item.note === note && item.sourceStart === sourceStart));
    const show = () => {
      choose(items.indexOf(flag));
      if (!flag && note !== null) source.show(note, [{ start: sourceStart, end: sourceEnd, name: "current" }]);
      byId("detail").scrollIntoView();
    };
    const charted = note === null ? "" : excerpt(source.notes.get(note).text, sourceStart, sourceEnd);
    const drafted = start === null ? element("span", { className: "muted" }, "Not named") : excerpt(text, start, end);
    const cells = [element("button", { onclick: show }, drug), state, charted, drafted, flag ? flag.reason ?? "left out" : ""];
    return element("tr", { className: flag ? "flagged-row" : "" }, ...cells.map((cell) => element("td", {}, cell)));
  });
  byId("medications").hidden = !rows.length;
  byId("medications").querySelector("tbody").replaceChildren(...rows);
}

// It says what the panes show, also when the reviewer has turned to another note.
function showDetail() {
  const item = items[current];
  const cited = item?.note != null && source.notes.get(item.note);
  const elsewhere = source.note && source.note !== cited ? ` · The chart pane now shows ${NotePane.label(source.note)}` : "";
  const place = item ? ` · ${current + 1} of ${items.length}${outcome(item) && ` · ${outcome(item)}`}` : "";
  byId("detail").replaceChildren(...describe(item, cited ? NotePane.label(cited) : ""), element("span", { className: "muted" }, place + elsewhere));
  const [isLink, isOwn] = [item?.row?.item === "link", item?.name === "marked"];
  byId("accept").textContent = isLink ? "Accept link" : item?.kind ? "Confirm omission" : "Confirm error";
  byId("reject").textContent = isLink ? "Reject link" : isOwn ? "Remove" : "Dismiss";
  byId("accept").disabled = byId("reject").disabled = !item?.row;
  byId("graded").disabled = byId("comment").disabled = !item?.row || isLink;
}

function describe(item, note) {
  const bold = (words) => element("b", {}, words);
  if (!item) return [!items.length ? "Nothing was found in this summary." : current < 0 ? "Nothing is chosen." : "That was the last. Press n for the next summary."];
  if (item.kind) return [badge(item.severity), " ", bold(`Left out (${item.kind})`), `: ${note}`];
  if (item.name === "marked") return [bold("Marked as an error")];
  if (item.reason) {
    const evidence = note && `${item.reason === "unsupported" ? "; the nearest is in" : ":"} ${note}`;
    return [badge(item.severity), " ", bold(messages[item.reason]), `${evidence} · score ${item.score}`];
  }
  return [item.row ? `${item.name[0].toUpperCase()}${item.name.slice(1)} from ${note} · score ${item.score}` : "No source was found for this text."];
}

function showProgress() {
  if (!entry) return;
  const [findings, count] = [items.filter(isFinding), (...kinds) => verdicts.all(...kinds).length];
  const total = list.entries.reduce((sum, each) => sum + each.toJudge, 0);
  const [here, judged] = [findings.filter(outcome).length, count("flag", auditing ? "omission" : "link")];
  const done = auditing ? `, and ${count("summary")} of ${list.entries.length} summaries done` : "";
  byId("progress").textContent = `Judged ${here} of ${findings.length} here; ${judged} of ${total} in all${done}`;
  Object.assign(byId("meter"), { max: total || 1, value: judged });
  byId("done").checked = Boolean(verdicts.of(aboutSummary("summary")));
  for (const [id, name, rows] of [["download", "judged links", count("link")], ["export", "verdicts", count() - count("link")]]) {
    Object.assign(byId(id), { disabled: !rows, textContent: `Download ${name} (${rows})` });
  }
  [byId("undo").disabled, byId("clear").disabled, byId("unkept").hidden] = [!verdicts.history.length, !count(), verdicts.kept];
  if (document.activeElement !== byId("reviewer")) byId("reviewer").value = verdicts.reviewer;
}

// Returns whether there was such an item. It never wraps round.
function step(by, wanted = () => true) {
  for (let index = current + by; index >= 0 && index < items.length; index += by) {
    if (wanted(items[index]) && isShown(items[index])) return choose(index), true;
  }
  return false;
}

function turn(by) {
  const next = list.shown[list.shown.indexOf(entry) + by];
  next ? openSummary(next) : tell(`This is the ${by > 0 ? "last" : "first"} summary.`);
}

function isOnScreen(item) {
  const pane = item.kind ? source.box : byId("summary-text");
  const [edges, bar] = [pane.getBoundingClientRect(), document.querySelector("nav").getBoundingClientRect().bottom];
  const boxes = [...pane.querySelectorAll(".current")].map((piece) => piece.getBoundingClientRect());
  return boxes.some((box) => box.bottom > Math.max(edges.top, bar) && box.top < Math.min(edges.bottom, innerHeight));
}

function graded(row, accepted) {
  if (row.item === "link") return { ...row, accepted };
  return { ...row, accepted, severity: accepted ? byId("graded").value : null, comment: byId("comment").value.trim() || null };
}

function judge(accepted) {
  const item = items[current];
  if (!item?.row) return;
  if (!isOnScreen(item)) {
    byId("detail").scrollIntoView();
    return choose(current), tell("That was out of sight, so it was not judged. Here it is.");
  }
  tell("");
  if (item.name === "marked" && !accepted) {
    verdicts.record([{ ...item.row, accepted: undefined }]);
    return (items = listItems()), choose(-1);
  }
  const isLink = item.row.item === "link";
  const isLast = auditing && isFinding(item) && items.every((each) => each === item || !isFinding(each) || outcome(each));
  verdicts.record([graded(item.row, accepted), ...(isLast ? [{ ...aboutSummary("summary"), accepted: true }] : [])]);
  if (!step(1, (each) => isFinding(each) && (each.row.item === "link") === isLink)) choose(items.length);
}

// Words selected in the summary become an error, and words in the chart an omission. Offsets count code points.
function markSelection() {
  const selected = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
  const box = [byId("summary-text"), ...(source.note ? [source.box] : [])].find((each) => each.contains(selected?.commonAncestorContainer ?? null));
  if (!box || !selected.toString().trim()) return tell("First select the wrong words in the summary, or the words of the chart that it leaves out.");
  const before = new Range();
  before.setStart(box, 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  const start = Array.from(before.toString()).length;
  const end = start + Array.from(selected.toString()).length;
  const row = box === source.box
    ? { ...aboutSummary("missed omission"), source_note_id: source.note.id, source_start: start, source_end: end }
    : { ...aboutSummary("missed error"), summary_start: start, summary_end: end };
  const isForThis = items[current]?.typed && !outcome(items[current]);
  verdicts.record([isForThis ? graded(row, true) : { ...row, accepted: true, severity: "medium", comment: null }]);
  getSelection().removeAllRanges();
  goTo(row);
  tell("Marked. You can now give it a severity and a comment.");
}

function goTo(row) {
  const isIt = (item) => item.row && identify(item.row) === identify(row);
  return openSummary(list.of(row), isIt);
}

function undo() {
  const row = verdicts.undo();
  if (row) goTo(row);
}

const keys = {
  j: () => step(1),
  k: () => step(-1),
  f: () => step(1, (item) => item.reason),
  o: () => step(1, (item) => item.kind),
  n: () => turn(1),
  p: () => turn(-1),
};
const judgingKeys = { a: () => judge(true), r: () => judge(false), e: markSelection, u: undo };
const keysInSummary = { ArrowRight: keys.j, ArrowLeft: keys.k, ArrowDown: keys.j, ArrowUp: keys.k };

// Someone who types a word with no box in focus hits some of these keys. The first other letter gives that away, so what
// the word has judged is taken back, and the rest of it is ignored.
const PAUSE = 700; // milliseconds, which end a word
let word = { last: -PAUSE };

function isStray(event, act) {
  if (event.timeStamp - word.last > PAUSE) word = { steps: verdicts.history.length, entry, current };
  [word.last, word.steps] = [event.timeStamp, Math.min(word.steps, verdicts.history.length)];
  if (!act && !word.isStray) {
    while (verdicts.history.length > word.steps) verdicts.undo();
    const { current: before } = Object.assign(word, { isStray: true });
    openSummary(word.entry, (_, at) => at === before).then(() => tell("That looked like typing, so nothing was judged. Click in a box to write."));
  }
  return word.isStray;
}

addEventListener("pointerdown", () => (word = { last: -PAUSE }));
addEventListener("keydown", (event) => {
  if (event.repeat && event.target.matches("button")) return event.preventDefault();
  if (event.key === "Escape") return event.target.blur?.();
  if (event.target.matches("select, input:not([type=checkbox])") || event.ctrlKey || event.metaKey || event.altKey) return;
  const act = keys[event.key] ?? judgingKeys[event.key] ?? (event.target === byId("summary-text") && keysInSummary[event.key]);
  if ((/^\p{L}$/u.test(event.key) && isStray(event, act)) || !act || (event.repeat && event.key in judgingKeys)) return;
  event.preventDefault();
  act();
});
addEventListener("beforeunload", (event) => !verdicts.kept && !verdicts.downloaded && event.preventDefault());
addEventListener("click", (event) => {
  const { rank, start, source: note } = event.target.dataset;
  if (!rank) return;
  const reason = Object.hasOwn(messages, event.target.textContent) && event.target.textContent;
  const isOmission = (item) => item.kind && item.note === note && item.sourceStart === Number(start);
  const isFlag = (item) => item.reason && item.start >= Number(start) && (!reason || item.reason === reason);
  event.preventDefault();
  openSummary(list.entries[rank - 1], note ? isOmission : isFlag);
  byId("reader").scrollIntoView();
});
byId("summary-text").onclick = ({ target }) => {
  if (target.dataset.item === undefined || !getSelection().isCollapsed) return;
  const here = target.dataset.item.split(" ").map(Number); // Another click goes to the next of several.
  choose(here[(here.indexOf(current) + 1) % here.length]);
};
byId("summary-choice").onchange = ({ target }) => openSummary(list.entries[target.value - 1]);
byId("find").onchange = ({ target }) => {
  const found = target.value.trim() && list.find(target.value);
  if (found) openSummary(found), target.blur();
  else tell(found === "" ? "" : `No summary has the admission or id ${target.value}.`);
};
for (const [id, key] of Object.entries({ accept: "a", reject: "r", mark: "e", undo: "u" })) {
  byId(id).onclick = (event) => {
    if (event.detail) event.target.blur(); // Or the space bar would press it again.
    if (event.detail < 2) judgingKeys[key](); // The second of a double click is not meant.
  };
}
byId("graded").oninput = byId("comment").oninput = () => (items[current].typed = [byId("graded").value, byId("comment").value]);
byId("graded").onchange = byId("comment").onchange = () => {
  const accepted = isAccepted(items[current]);
  if (accepted !== undefined) verdicts.record([graded(items[current].row, accepted)]), tell("Your verdict on this finding was changed.");
};
byId("done").onchange = ({ target }) => verdicts.record([{ ...aboutSummary("summary"), accepted: target.checked || undefined }]);
byId("reviewer").oninput = ({ target }) => verdicts.sign(target.value);
byId("download").onclick = () => verdicts.download("matches.jsonl", verdicts.all("link").map(({ item, ...row }) => row));
byId("export").onclick = () => verdicts.download("verdicts.jsonl", verdicts.all().filter((row) => row.item !== "link"));
byId("load").onclick = () => byId("file").click();
byId("file").onchange = async ({ target }) => {
  const message = verdicts.load(await target.files[0].text(), (row) => list.of(row));
  target.value = "";
  await openSummary(entry);
  tell(message);
};
byId("clear").onclick = async () => {
  if (!confirm("Remove all your verdicts from this browser? Download them first if you want to keep them.")) return;
  verdicts.record(verdicts.all().map((row) => ({ ...row, accepted: undefined })));
  openSummary(entry);
};

function openAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const found = asked.has("admission") && (list.of({ admission_id: asked.get("admission"), summary_note_id: asked.get("summary") }) ?? list.find(asked.get("admission")));
  return found ? openSummary(found) : entry ? null : openSummary(list.entries[0]);
}

addEventListener("storage", (event) => verdicts.follow(event)); // from another tab
addEventListener("hashchange", openAddress);
Promise.all([openAddress(), verdicts.restore()]).then(() => {
  const isOpen = (item) => isFinding(item) && !outcome(item);
  if (entry && verdicts.rows.size && !verdicts.history.length) openSummary(entry, isOpen);
  showProgress();
});

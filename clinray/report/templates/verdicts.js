// A reviewer's verdicts: what can be undone, what the browser keeps, and the files that --gold takes.
"use strict";

const IDENTITY = ["item", "admission_id", "summary_note_id", "summary_start", "summary_end", "source_note_id", "source_start", "source_end", "reason"];
const ITEMS = ["flag", "omission", "link", "missed error", "missed omission", "summary"];
const identify = (row) => JSON.stringify(IDENTITY.map((name) => row[name] ?? null));

// A comment may quote a note, and every local file can read this storage. So all is encrypted under a key that only
// this report has. Each entry stands alone, so two tabs cannot wipe each other's work.
class Vault {
  constructor(secret, onfailure) {
    [this.secret, this.onfailure, this.queue] = [secret, onfailure, Promise.resolve()];
    this.#next(async () => {
      this.key = await crypto.subtle.importKey("raw", await this.#digest("key"), "AES-GCM", false, ["encrypt", "decrypt"]);
      this.prefix = `clinray ${await this.#name("")} `;
    });
  }

  #next(work) {
    return (this.queue = this.queue.then(work).catch(this.onfailure));
  }

  #digest(text) {
    return crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${this.secret} ${text}`));
  }

  async #name(id) {
    return new Uint8Array(await this.#digest(`name ${id}`)).slice(0, 12).join(".");
  }

  put(id, value) {
    return this.#next(async () => {
      const [name, iv] = [this.prefix + (await this.#name(id)), crypto.getRandomValues(new Uint8Array(12))];
      if (value === undefined) return localStorage.removeItem(name);
      const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, this.key, new TextEncoder().encode(JSON.stringify([id, value])));
      localStorage.setItem(name, btoa(Array.from([...iv, ...new Uint8Array(sealed)], (byte) => String.fromCharCode(byte)).join("")));
    });
  }

  // The entries that these stored texts hold, or else all.
  entries(texts) {
    const open = async (stored) => {
      const bytes = Uint8Array.from(atob(stored), (character) => character.charCodeAt(0));
      const plain = await crypto.subtle.decrypt({ name: "AES-GCM", iv: bytes.slice(0, 12) }, this.key, bytes.slice(12));
      return JSON.parse(new TextDecoder().decode(plain));
    };
    const all = () => Object.entries(localStorage).flatMap(([name, stored]) => (name.startsWith(this.prefix) ? [stored] : []));
    return this.#next(() => Promise.all((texts ?? all()).map(open)));
  }
}

// Each verdict is a row of the file: the columns of IDENTITY, `accepted`, and for an error `severity` and `comment`.
class Verdicts {
  constructor(secret, onchange) {
    Object.assign(this, { rows: new Map(), history: [], reviewer: "", kept: true, downloaded: true, onchange });
    this.vault = new Vault(secret, () => this.onchange((this.kept = false)));
  }

  async restore() {
    for (const [id, value] of (await this.vault.entries()) ?? []) {
      if (id === "reviewer") this.reviewer ||= value;
      else if (!this.rows.has(id)) this.rows.set(id, value);
    }
  }

  async follow({ key, newValue, oldValue }) {
    if (!key?.startsWith(this.vault.prefix)) return;
    for (const [id, value] of (await this.vault.entries([newValue ?? oldValue])) ?? []) {
      if (id === "reviewer") this.reviewer = value;
      else newValue ? this.rows.set(id, value) : this.rows.delete(id);
    }
    this.onchange();
  }

  of(row) {
    return this.rows.get(identify(row));
  }

  all(...items) {
    return [...this.rows.values()].filter((row) => !items.length || items.includes(row.item));
  }

  sign(name) {
    this.vault.put("reviewer", (this.reviewer = name.trim()));
  }

  // One step that can be undone. A row without `accepted` takes its verdict away.
  record(rows) {
    this.history.push(rows.map((row) => this.of(row) ?? { ...row, accepted: undefined }));
    this.#apply(rows);
  }

  // Returns the first row that changed.
  undo() {
    const rows = this.history.pop() ?? [];
    this.#apply(rows);
    return rows[0];
  }

  #apply(rows) {
    for (const row of rows) {
      const id = identify(row);
      row.accepted === undefined ? this.rows.delete(id) : this.rows.set(id, row);
      this.vault.put(id, this.rows.get(id));
    }
    this.downloaded = false;
    this.onchange();
  }

  download(file, rows) {
    const lines = rows.map((row) => `${JSON.stringify({ ...row, reviewer: this.reviewer || null })}\n`);
    element("a", { href: URL.createObjectURL(new Blob(lines, { type: "application/jsonl" })), download: file }).click();
    this.downloaded = true;
  }

  // Returns what to tell the reviewer. `belongs` says whether a row is of a summary in this report.
  load(text, belongs) {
    let rows;
    try {
      rows = text.trim().split("\n").map((line) => Verdicts.#read(JSON.parse(line)));
    } catch {
      return "That is not a file of verdicts. Nothing was loaded.";
    }
    const [own, names] = [rows.filter(belongs), new Set(rows.map((row) => row.reviewer).filter(Boolean))];
    if (!own.length) return "Those verdicts are of other summaries. Nothing was loaded.";
    if (this.rows.size && this.reviewer) names.add(this.reviewer);
    if (names.size > 1) return "That would mix two reviewers' verdicts. Download yours and clear them first.";
    if (names.size) this.sign(...names);
    this.record(own.map(({ reviewer, ...row }) => row));
    return `Loaded ${own.length} verdicts${own.length < rows.length ? `, and left ${rows.length - own.length} of other summaries` : ""}.`;
  }

  // A list of known errors or links has no `item` or `accepted`.
  static #read(row) {
    const item = row.item ?? (!row.reason && row.source_note_id ? "link" : (row.reason ?? "marked") === "marked" ? "missed error" : "flag");
    if (!ITEMS.includes(item) || row.summary_note_id === undefined) throw new TypeError();
    return { ...row, item, reason: item === "missed error" ? undefined : row.reason, accepted: row.accepted !== false };
  }
}

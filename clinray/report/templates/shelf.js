// What `shelf.py` wrote beside this page.
"use strict";

const shelved = new Map();
const shelve = (id, entry) => shelved.set(id, entry);

// The entry, or undefined if its file is not beside the page.
async function fromShelf(folder, file, id) {
  if (!shelved.has(id) && file !== null) {
    await new Promise((done) => document.head.append(element("script", { src: `${folder}/${file}.js`, onload: done, onerror: done })));
  }
  return shelved.get(id);
}

// Find the entries of the two indexes that are nearest to what the reader typed or pasted.
// Sphinx's search wants every word, which a message with other names and sizes in it never has.
"use strict";

// A page that was opened from a folder may not read the others, to quote them in search results.
DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = location.protocol !== "file:";

function wordsOf(text) {
  const words = text.toLowerCase().match(/[a-z]{2,}/g) ?? [];
  return new Set(words.map((word) => word.replace(/(?<=...)(ing|ed|es|e|s)$/, "")));
}

function nearest(query) {
  const known = ENTRIES.map((entry) => wordsOf(entry.text));
  // A word counts for more the fewer entries have it.
  const having = (word) => known.filter((words) => words.has(word)).length;
  const weight = (word) => Math.log(1 + known.length / (having(word) || 1));
  const total = (words) => [...words].reduce((sum, word) => sum + weight(word), 0);
  const asked = wordsOf(query);
  const askedTotal = total(asked);
  const scored = ENTRIES.map((entry, at) => {
    const common = total([...known[at]].filter((word) => asked.has(word)));
    // The query may be a piece of the entry, or a whole traceback with the entry in it.
    const shares = [common / askedTotal, common / total(known[at])];
    return { entry, near: Math.max(...shares) >= 0.45, score: shares[0] + shares[1] };
  });
  const ranked = scored.filter(({ near }) => near).sort((a, b) => b.score - a.score);
  return ranked.slice(0, 5).map(({ entry }) => entry.html);
}

function entryList(items) {
  const list = document.createElement("ul");
  return Object.assign(list, { className: "entries nearest", innerHTML: items.join("") });
}

function addBox(place) {
  const label = "Paste an error message, or say what you see";
  const box = document.createElement("textarea");
  const results = document.createElement("div");
  Object.assign(box, { rows: 2, placeholder: label, ariaLabel: label, spellcheck: false });
  results.ariaLive = "polite";
  box.oninput = () => {
    const items = nearest(box.value);
    const search = document.createElement("a");
    search.href = `search.html?q=${encodeURIComponent(box.value.slice(0, 300))}`;
    search.textContent = items.length ? "Search all pages" : "Not in the indexes: search all pages";
    results.replaceChildren(...(box.value.trim() ? [entryList(items), search] : []));
  };
  place.append(box, results);
}

function addToSearch(results) {
  const items = nearest(new URLSearchParams(location.search).get("q") ?? "");
  const heading = document.createElement("h2");
  heading.textContent = "Symptoms and errors like this";
  if (items.length) results.before(heading, entryList(items));
}

// A search result is a whole lesson. Go on to the passage that has the most of the words.
function scrollToMatch() {
  const marked = (passage) => [...passage.querySelectorAll(".highlighted")];
  const count = (passage) => new Set(marked(passage).map((m) => m.textContent.toLowerCase())).size;
  const passages = [...document.querySelectorAll("article :is(p, pre, tr, h1, h2, h3)")];
  const shown = passages.filter((passage) => !passage.closest("details") && count(passage));
  shown.sort((a, b) => count(b) - count(a))[0]?.scrollIntoView({ block: "center" });
}

addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".lookup").forEach(addBox);
  document.querySelectorAll("#search-results").forEach(addToSearch);
});
addEventListener("load", () => location.hash || setTimeout(scrollToMatch, 100));

// The search box. INDEX comes from search.py, and `stopwords` and `Stemmer` from Sphinx.
"use strict";

// A hit needs this share of the score of a passage that is all about every word of the query.
const ENOUGH = { words: 0.19, message: 0.35 };
const OWN_NAMES = /(?<!\w)(["'])[^"'\s]*["']|\[[^[\]]*\]|\S*\/\S*|(?<=(state_dict|mismatch) for )\S+/g;

// A traceback's last message, without the frames before and after it.
function messageIn(text) {
  const opening = [...text.matchAll(/\w*(?:Error|Exception|Warning): |what\(\): /g)].at(-1);
  if (!opening) return text;
  return text
    .slice(opening.index + opening[0].length)
    .replace(/(?:Exception raised from|frame #\d|Aborted)[^]*/, "");
}

function termsOf(text) {
  text = text.toLowerCase();
  for (const [word, pattern] of Object.entries(INDEX.same)) {
    text = text.replace(new RegExp(`\\b(?:${pattern})(?![a-z\\d])`, "g"), ` ${word} `);
  }
  const [words, common] = [text.match(/[a-z][a-z\d]+/g) ?? [], new Set(stopwords)];
  return words.filter((word) => !common.has(word)).map((word) => new Stemmer().stemWord(word));
}

// The best passage of each section that has enough of the query.
function search(query) {
  const weights = new Map(INDEX.weights);
  const found = INDEX.results.map((result) => ({ ...result, score: 0 }));
  const message = messageIn(query);
  const needed = new Set(termsOf(message.replace(OWN_NAMES, " "))); // a name may help, but need not
  let most = 0;
  for (const term of new Set(termsOf(message))) {
    const having = weights.get(term) ?? [];
    for (const [at, weight] of having) found[at].score += needed.has(term) ? weight : 0.7 * weight;
    if (needed.has(term)) most += Math.log((found.length + 1) / (having.length + 0.5));
  }
  const enough = most * (message === query ? ENOUGH.words : ENOUGH.message);
  const least = Math.max(enough, 0.6 * Math.max(...found.map(({ score }) => score)));
  const sections = new Set();
  return found
    .filter(({ score }) => score > least)
    .sort((a, b) => b.score * b.weight - a.score * a.weight)
    .filter(({ section }) => !sections.has(section) && sections.add(section))
    .slice(0, 6);
}

function addBox(place) {
  const label = "Paste an error message, or say what you see";
  const [box, list] = ["textarea", "ul"].map((tag) => document.createElement(tag));
  Object.assign(box, { rows: 2, placeholder: label, ariaLabel: label, spellcheck: false });
  Object.assign(list, { className: "entries found", ariaLive: "polite" });
  const show = () => {
    const nothing = box.value.trim() ? "<li>The book has nothing close to that.</li>" : "";
    list.innerHTML = search(box.value).map(({ html }) => html).join("") || nothing;
  };
  box.value = history.state ?? new URLSearchParams(location.search).get("q") ?? "";
  box.oninput = () => {
    show();
    history.replaceState(box.value, ""); // for Back
  };
  place.append(box, list);
  show();
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".search-box").forEach(addBox));

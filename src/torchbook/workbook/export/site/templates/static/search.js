// The search box. INDEX comes from search.py, and `stopwords` and `Stemmer` from Sphinx.
"use strict";

// Typed words need this share of the score of a passage that is all about every one of them.
const ENOUGH = 0.25;
// The line that names an error, in Python or in C++; what ends its message; the program's own names.
const ERROR = /^\W*(?:rank\d+\W+)?(?:[\w.]*(?:Error|Exception)(?::|$)|.*(?:Warning|what\(\)): )/gm;
const CPP_FRAMES = /Exception raised from|frame #\d/;
const OWN_NAMES = /(?<!\w)(["'`])[^"'`\s]*\1|\[[^[\]]*\]|\S*\/\S*|\x1b\[[\d;]*m/g;
const SAME = Object.entries(INDEX.same).map(([word, pattern]) => [
  new RegExp(`\\b(?:${pattern})(?![a-z\\d])`, "g"),
  ` ${word} `,
]);
const [COMMON, stems] = [new Set(stopwords), new Map()];
let passages; // made at the first search

function termsOf(text) {
  text = SAME.reduce((text, same) => text.replace(...same), text.toLowerCase());
  return (text.match(/[a-z][a-z\d]+/g) ?? []).flatMap((word) => {
    if (!stems.has(word)) stems.set(word, COMMON.has(word) ? [] : new Stemmer().stemWord(word));
    return stems.get(word);
  });
}

// A traceback's last message. An error that has no message is known by its name.
function messageIn(text) {
  const opening = [...text.matchAll(ERROR)].at(-1);
  if (!opening) return null;
  const [message] = text.slice(opening.index + opening[0].length).split(CPP_FRAMES);
  return message.trim() || opening[0].match(/(\w+)\W*$/)[1];
}

// Two messages are one if most pairs of neighbouring words in the shorter are in the longer.
function areOne(...messages) {
  const [few, many] = messages
    .map((message) => termsOf(message.replace(OWN_NAMES, " ")))
    .map((terms) => new Set(terms.slice(1).map((term, at) => `${terms[at]} ${term}`)))
    .sort((a, b) => a.size - b.size);
  const shared = [...few].filter((pair) => many.has(pair)).length;
  return messages[0] === messages[1] || shared > Math.max(1, few.size / 2);
}

function counted(passage, at) {
  const around = passage.section === at ? "" : INDEX.passages[passage.section].text;
  const fields = [[passage.asked, 4], [passage.heading, 2], [`${passage.text} ${around}`, 1]];
  const terms = fields.flatMap(([text, times]) => Array(times).fill(termsOf(text)).flat());
  const counts = terms.reduce((all, term) => all.set(term, (all.get(term) ?? 0) + 1), new Map());
  return { ...passage, length: terms.length, terms: counts };
}

// Each passage with its BM25 score, as a share of the most that the terms could give.
function scored(terms) {
  passages ??= INDEX.passages.map(counted);
  const mean = passages.reduce((sum, { length }) => sum + length, 0) / passages.length;
  const having = (term) => passages.filter((passage) => passage.terms.has(term)).length;
  const rarity = terms.map((term) => Math.log((passages.length + 1) / (having(term) + 0.5)));
  const total = (share) => terms.reduce((sum, term, at) => sum + rarity[at] * share(term), 0);
  return passages.map((passage) => {
    const saturated = (count = 0) => count / (count + 1.2 + (0.8 * passage.length) / mean);
    const score = total((term) => saturated(passage.terms.get(term)));
    return { ...passage, score: score / total(() => 1) };
  });
}

// The best passage of each section, under the label that has most of the query. An error finds
// only the passages that know its message, since its single words are all over the book.
function search(query) {
  const error = messageIn(query);
  const terms = [...new Set(termsOf(error ?? query))];
  const known = ([message]) => areOne(messageIn(message), error ?? query);
  const all = terms.length ? scored(terms) : [];
  const knowing = all.filter(({ errors }) => errors.some(known));
  const found = error || knowing.length ? knowing : all.filter(({ score }) => score > ENOUGH);
  const [least, sections] = [0.6 * Math.max(...found.map(({ score }) => score)), new Set()];
  const matches = ([label]) => new Set(termsOf(label).filter((term) => terms.includes(term))).size;
  const best = (labels) => labels.sort((a, b) => matches(b) - matches(a))[0];
  const hits = found
    .filter(({ score }) => score > least)
    .sort((a, b) => b.score * b.weight - a.score * a.weight)
    .filter(({ section }) => !sections.has(section) && sections.add(section))
    .slice(0, 6)
    .map(({ errors, symptoms }) => (best(errors.filter(known)) ?? best([...symptoms]))[1]);
  const words = hits.length ? "These have some of your words:" : "The book has nothing close to that.";
  const unknown = error ? "The book does not list this error. Try saying what you see." : words;
  return { hits, caption: knowing.length ? "The book has this message:" : unknown };
}

function addBox(place) {
  const label = "Paste an error message, or say what you see";
  const [box, list] = ["textarea", "div"].map((tag) => document.createElement(tag));
  Object.assign(box, { rows: 2, placeholder: label, ariaLabel: label, spellcheck: false });
  Object.assign(list, { className: "found", ariaLive: "polite" });
  const show = () => {
    const { caption, hits } = search(box.value);
    list.innerHTML = box.value.trim() && `<p>${caption}</p><ul class="entries">${hits.join("")}</ul>`;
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

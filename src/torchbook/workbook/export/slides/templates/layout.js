// Fit each idea on as few slides as it needs, by trying it in the reader's own fonts.

// Type sizes in pixels, and the enlargement of pictures. Rather than go below the last, we split.
const SIZES = [
  { prose: 30, code: 26, zoom: 2 },
  { prose: 28, code: 24, zoom: 1.85 },
  { prose: 26, code: 22, zoom: 1.7 },
  { prose: 24, code: 20, zoom: 1.55 },
  { prose: 22, code: 18, zoom: 1.4 },
];
const [ROOMY, TIGHT] = SIZES.slice(-2);
const stage = document.querySelector("main");

const isCode = (block) => block.firstChild.matches(".code");
const isOutput = (block) => block.firstChild.matches(".output");

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// With `paired`, the code and what follows it stand side by side.
function compose(idea, blocks, paired) {
  const copies = blocks.map((block) => block.cloneNode(true));
  if (paired) {
    const at = blocks.findIndex(isCode);
    copies.splice(at, 2, element("div", "pair", copies[at], copies[at + 1]));
  }
  const content = element("div", "content", ...copies);
  const slide = element("section", "slide", idea.firstChild.cloneNode(true), content);
  slide.classList.toggle("words", !content.querySelector("pre, table, .picture, .options"));
  Object.assign(slide.dataset, idea.dataset);
  return slide;
}

function resize(slide, { prose, code, zoom }) {
  slide.style.cssText = `--prose: ${prose}px; --code: ${code}px; --zoom: ${zoom}`;
  return slide;
}

function hasRoom(slide) {
  stage.append(slide);
  slide.classList.add("current");
  const { scrollHeight, clientHeight, scrollWidth, clientWidth } = slide.lastChild;
  slide.classList.remove("current");
  slide.remove();
  return scrollHeight <= clientHeight && scrollWidth <= clientWidth;
}

// The slide that holds these blocks in the largest type, if any does.
function fit(idea, blocks, sizes = SIZES) {
  const at = blocks.findIndex(isCode);
  const layouts = [compose(idea, blocks, false)];
  if (at >= 0 && blocks[at + 1] && isOutput(blocks[at + 1])) {
    layouts.push(compose(idea, blocks, true));
  }
  for (const size of sizes) {
    const found = layouts.find((slide) => hasRoom(resize(slide, size)));
    if (found) return found;
  }
  return null;
}

const fits = (idea, blocks, size = TIGHT) => fit(idea, blocks, [size]) !== null;

// The element whose children are a block's lines, rows, items or stacked pictures.
function seam(block) {
  if (block.querySelector("[data-steps]")) return null; // a stepper works only when whole
  let inner = block;
  while (inner.children.length === 1 && !inner.matches("svg, p")) inner = inner.firstElementChild;
  if (inner.matches("table")) inner = inner.tBodies[0];
  return inner.children.length > 1 && !inner.matches("svg, p") ? inner : null;
}

function slice(block, from, to) {
  const copy = block.cloneNode(true);
  const inner = seam(copy);
  inner.replaceChildren(...[...inner.children].slice(from, to));
  if (inner.matches("ol")) inner.start += from;
  return copy;
}

// Cut a block that is too large for any slide near its middle, at a blank line if there is one.
function divide(idea, block) {
  if (fits(idea, [block]) || !seam(block)) return [block];
  const rows = [...seam(block).children];
  const cost = (at) => {
    const afterBlank = isCode(block) && !rows[at - 1].textContent.trim();
    const depth = isCode(block) ? rows[at].textContent.search(/\S|$/) : 0;
    return Math.abs(at - rows.length / 2 - 0.25) + depth - (afterBlank ? rows.length / 4 : 0);
  };
  const [at] = [...rows.keys()].slice(1).sort((a, b) => cost(a) - cost(b));
  return [slice(block, 0, at), slice(block, at)].flatMap((half) => divide(idea, half));
}

// Fill slides from the last block backwards, so that an output stays with the end of its code.
function pack(idea, blocks) {
  const pages = [];
  for (const block of blocks.flatMap((whole) => divide(idea, whole)).reverse()) {
    if (pages.length && fits(idea, [block, ...pages[0]])) pages[0].unshift(block);
    else pages.unshift([block]);
  }
  return pages;
}

// What cannot be cut, such as one tall drawing, is made smaller until it fits.
function squeeze(idea, blocks) {
  const smaller = [...Array(14).keys()].map((step) => {
    const entries = Object.entries(TIGHT);
    return Object.fromEntries(entries.map(([name, size]) => [name, size * (0.95 - step / 20)]));
  });
  return fit(idea, blocks, smaller) ?? resize(compose(idea, blocks, false), smaller.at(-1));
}

function slidesOf(idea) {
  const [lead, body, meaning] = ["lead", "body", "meaning"].map((role) =>
    [...idea.children].filter((block) => block.className === role),
  );
  const wordy = idea.dataset.kind === "code" && lead.some((b) => b.textContent.length > 180);
  const crowded = wordy && fits(idea, body) && !fits(idea, [...lead, ...body], ROOMY);
  const pages = (crowded ? [lead, body] : [[...lead, ...body]]).flatMap((some) => pack(idea, some));
  const last = pages.pop() ?? [];
  if (!meaning.length || fits(idea, [...last, ...meaning], ROOMY)) {
    pages.push([...last, ...meaning]);
  } else {
    // The words go on to the next slide, and take with them the output that they explain.
    const explained = [...last.filter(isOutput), ...meaning];
    if (!fits(idea, explained)) pages.push(...(last.length ? [last] : []), ...pack(idea, meaning));
    else pages.push(...(last.every(isOutput) ? [] : [last]), explained);
  }
  return pages.map((blocks) => fit(idea, blocks) ?? squeeze(idea, blocks));
}

// A drawing may be on two slides, and a reference to a hidden one's definitions finds nothing.
function ownIds(slide, number) {
  for (const drawing of slide.querySelectorAll("svg:has([id])")) {
    drawing.innerHTML = drawing.innerHTML.replace(/ id="|href="#|url\(#/g, `$&s${number}-`);
  }
}

const slides = [...document.querySelector("template").content.children].flatMap(slidesOf);
slides.forEach(ownIds);
stage.append(...slides);

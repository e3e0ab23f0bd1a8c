// Fit each idea on as few slides as it needs, by trying it in the reader's own fonts.

// Pixels for prose and code, and the enlargement of pictures. Rather than go below the last, we split.
const SIZES = [4, 3, 2, 1, 0].map((more) => [22 + 2 * more, 18 + 2 * more, 1.4 + 0.15 * more]);
const TIGHT = SIZES.at(-1);
// What cannot be cut, such as one tall drawing, is made smaller until it fits.
const SQUEEZED = [...Array(14).keys()].map((step) => TIGHT.map((size) => size * (0.95 - step / 20)));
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
  const slide = element("section", "slide current", idea.firstChild.cloneNode(true), content);
  slide.classList.toggle("words", !content.querySelector("pre, table, .picture, .options"));
  Object.assign(slide.dataset, idea.dataset);
  return slide;
}

function hasRoom(slide, [prose, code, zoom]) {
  slide.style.cssText = `--prose: ${prose}px; --code: ${code}px; --zoom: ${zoom}`;
  stage.replaceChildren(slide);
  const { scrollHeight, clientHeight, scrollWidth, clientWidth } = slide.lastChild;
  return scrollHeight <= clientHeight && scrollWidth <= clientWidth;
}

// The slide that holds these blocks in the largest type, if any does.
function fit(idea, blocks, sizes) {
  const at = blocks.findIndex(isCode);
  const layouts = [compose(idea, blocks, false)];
  if (at >= 0 && blocks[at + 1] && isOutput(blocks[at + 1])) {
    layouts.push(compose(idea, blocks, true));
  }
  for (const size of sizes) {
    const found = layouts.find((slide) => hasRoom(slide, size));
    if (found) return found;
  }
  return null;
}

const fits = (idea, blocks) => fit(idea, blocks, [TIGHT]) !== null;

// The element whose children are a block's lines, rows, items or stacked pictures.
function seam(block) {
  let inner = block;
  while (inner.children.length === 1 && !inner.matches("svg, p")) inner = inner.firstElementChild;
  if (inner.matches("table")) inner = inner.tBodies[0];
  return inner.children.length > 1 && !inner.matches("svg, p") ? inner : null;
}

function slice(block, from, to) {
  const copy = block.cloneNode(true);
  const inner = seam(copy);
  inner.replaceChildren(...[...inner.children].slice(from, to));
  inner.classList.add("cut");
  if (inner.matches("ol")) inner.start += from;
  return copy;
}

// Cut a block that is too large for any slide near its middle, at a blank line if there is one.
function divide(idea, block) {
  if (block.querySelector("[data-steps]")) {
    // A stepper works only when whole. If it would be too small to read, its words must do.
    const bulk = fit(idea, [block], [SQUEEZED[1]]) ? [] : block.querySelectorAll("svg, .tb-unmarked");
    bulk.forEach((part) => part.remove());
    return [block];
  }
  if (!seam(block) || fits(idea, [block])) return [block];
  const rows = [...seam(block).children];
  const cost = (at) => {
    const afterBlank = isCode(block) && !rows[at - 1].textContent.trim();
    const depth = isCode(block) ? rows[at].textContent.search(/\S|$/) : 0;
    return Math.abs(at - rows.length / 2 - 0.25) + depth - (afterBlank ? rows.length / 4 : 0);
  };
  const [at] = [...rows.keys()].slice(1).sort((a, b) => cost(a) - cost(b));
  return [slice(block, 0, at), slice(block, at)].flatMap((half) => divide(idea, half));
}

// Fill slides from the last block backwards, so that an output stays with what is said of it.
function slidesOf(idea) {
  const pages = [];
  for (const block of [...idea.children].slice(1).flatMap((b) => divide(idea, b)).reverse()) {
    if (pages.length && fits(idea, [block, ...pages[0]])) pages[0].unshift(block);
    else pages.unshift([block]);
  }
  // When nothing fits, the stage still holds the last try, which is the smallest.
  const sized = (blocks) => fit(idea, blocks, [...SIZES, ...SQUEEZED]) ?? stage.firstChild;
  return (pages.length ? pages : [[]]).map(sized);
}

// A drawing may be on two slides, and a reference to a hidden one's definitions finds nothing.
function ownIds(slide, number) {
  for (const drawing of slide.querySelectorAll("svg:has([id])")) {
    drawing.innerHTML = drawing.innerHTML.replace(/ id="|href="#|url\(#/g, `$&s${number}-`);
  }
}

const slides = [...document.querySelector("template").content.children].flatMap(slidesOf);
slides.forEach(ownIds);
stage.replaceChildren(...slides);

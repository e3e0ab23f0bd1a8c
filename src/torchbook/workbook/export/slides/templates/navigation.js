// Turning the slides. The address ends in the slide's number, so that a reload keeps the place.

const contents = document.querySelector("dialog");
const stepsOf = (slide) => [...slide.querySelectorAll("[data-steps] input")];
let current = 0;

// A slide as it is left and printed: all in view, at the step that it is about, or else the last.
function finish(slide) {
  slide.querySelectorAll(".held").forEach((block) => block.classList.remove("held"));
  stepsOf(slide).at(slide.dataset.step - 1)?.click();
  slide.classList.remove("current");
}

// With `holding`, each output and its meaning wait for a key, so that the room can say them first.
function show(index, holding = true) {
  finish(slides[current]);
  current = Math.max(0, Math.min(slides.length - 1, index));
  const slide = slides[current];
  const later = [...slide.querySelectorAll(".lead, .body, .meaning")].slice(1);
  for (const block of holding ? later : []) {
    block.classList.toggle("held", isOutput(block) || block.matches(".meaning"));
  }
  if (holding && !slide.dataset.step) stepsOf(slide)[0]?.click();
  slide.classList.add("current");
  document.getElementById("place").textContent = `${current + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${current + 1}`);
}

// Move a stepper that is in view, and say whether one could move.
function step(by) {
  const steps = stepsOf(slides[current]).filter((one) => !one.closest(".held"));
  const target = !slides[current].dataset.step && steps[steps.findIndex((s) => s.checked) + by];
  if (target) target.click();
  return Boolean(target);
}

// A link from a notebook names a heading, with hyphens for its spaces, or an exercise.
function followAddress() {
  const place = decodeURIComponent(location.hash.slice(1));
  const named = (slide) =>
    [slide.firstChild.textContent.replaceAll(" ", "-"), slide.dataset.anchor].includes(place);
  show(/^\d*$/.test(place) ? place - 1 : slides.findIndex(named));
}

function fillWindow() {
  document.body.style.setProperty("--scale", Math.min(innerWidth / 1280, innerHeight / 720));
}

function next() {
  const held = slides[current].querySelector(".held");
  if (step(1)) return;
  if (held) held.classList.remove("held");
  else if (current < slides.length - 1) show(current + 1);
}

const back = () => step(-1) || show(current - 1, false);
const KEYS = {
  ArrowRight: next,
  ArrowDown: next,
  PageDown: next,
  " ": (event) => (event.shiftKey ? back() : next()),
  ArrowLeft: back,
  ArrowUp: back,
  PageUp: back,
  Home: () => show(0),
  End: () => show(slides.length - 1),
  c: () => contents.showModal(),
  f: () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen(),
};

addEventListener("keydown", (event) => {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || contents.open || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event);
});
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => show(current, false));
addEventListener("resize", fillWindow);
document.getElementById("forward").onclick = next;
document.getElementById("back").onclick = back;
document.getElementById("open-contents").onclick = KEYS.c;
contents.onclick = () => contents.close();

const listed = new Set();
slides.forEach((slide, index) => {
  finish(slide);
  const heading = slide.firstChild.textContent;
  if (listed.has(heading)) return;
  listed.add(heading);
  const link = Object.assign(element("a", "", heading), { href: `#${index + 1}` });
  contents.querySelector("ul").append(element("li", "", link));
});
fillWindow();
followAddress();

// Turning the slides. The address ends in the slide's number, so that a reload keeps the place.

const contents = document.querySelector("dialog");
const EXPLAINED = ":has(.code):has(.meaning)";
let current = 0;

// With `holding`, what an output means waits for one more key, so that the room can say it first.
function show(index, holding = false) {
  slides[current].classList.remove("current", "holding");
  current = Math.max(0, Math.min(slides.length - 1, index));
  slides[current].classList.add("current");
  slides[current].classList.toggle("holding", holding && slides[current].matches(EXPLAINED));
  document.getElementById("place").textContent = `${current + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${current + 1}`);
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
  const stay = slides[current].classList.contains("holding") || current === slides.length - 1;
  show(stay ? current : current + 1, !stay);
}

const back = () => show(current - 1);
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
addEventListener("resize", fillWindow);
document.getElementById("forward").onclick = next;
document.getElementById("back").onclick = back;
document.getElementById("open-contents").onclick = KEYS.c;
contents.onclick = () => contents.close();

const listed = new Set();
slides.forEach((slide, index) => {
  const heading = slide.firstChild.textContent;
  if (listed.has(heading)) return;
  listed.add(heading);
  const link = Object.assign(element("a", "", heading), { href: `#${index + 1}` });
  contents.querySelector("ul").append(element("li", "", link));
});
fillWindow();
followAddress();

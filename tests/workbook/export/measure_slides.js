// Turn through a deck, and report on each slide as it appears in a 1280 by 720 window.
() =>
  [...document.querySelectorAll(".slide")].map((slide, index) => {
    show(index, false);
    const bottom = document.querySelector("footer").getBoundingClientRect().top;
    const outside = (box) =>
      box.width && (box.left < 0 || box.right > 1280 || box.top < 0 || box.bottom > bottom + 1);
    const spilled = [...slide.querySelectorAll("svg, img, table, pre")]
      .filter((element) => outside(element.getBoundingClientRect()))
      .map((element) => element.tagName);

    const smallest = { text: 99, drawing: 99 };
    const walker = document.createTreeWalker(slide, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      const parent = node.parentElement;
      if (!node.data.trim() || !parent.checkVisibility()) continue;
      const range = document.createRange();
      range.selectNode(node);
      if (outside(range.getBoundingClientRect())) spilled.push(node.data);
      const svg = parent.closest("svg");
      const scale = svg
        ? svg.getBoundingClientRect().width / svg.viewBox.baseVal.width
        : parent.currentCSSZoom;
      const kind = svg ? "drawing" : "text";
      const size = parseFloat(getComputedStyle(parent).fontSize) * scale;
      smallest[kind] = Math.min(smallest[kind], size);
    }
    const boxes = [...slide.querySelectorAll("h2, .lead, .body, .meaning")].map((block) =>
      block.getBoundingClientRect(),
    );
    const meet = (a, b) =>
      a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    if (boxes.some((a, at) => boxes.slice(at + 1).some((b) => meet(a, b)))) spilled.push("overlap");
    const [heading, words] = [slide.firstChild.textContent, slide.textContent];
    return { number: index + 1, ...slide.dataset, heading, words, spilled, smallest };
  });

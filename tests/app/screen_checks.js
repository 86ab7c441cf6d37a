// What a reader would object to on the screen as it stands, and all the words that it holds.
() => {
  const faults = [];
  const named = (node) => `${node.tagName}.${node.getAttribute("class") ?? node.outerHTML.slice(0, 120)} “${node.textContent.slice(0, 40)}”`;
  const isShown = (node) =>
    node.checkVisibility({ visibilityProperty: true }) && node.getBoundingClientRect().width > 2;
  const main = document.querySelector("[data-testid=stMain]") ?? document.body;
  for (const page of [document.documentElement, main]) {
    if (page.scrollWidth > innerWidth + 1) faults.push(`the page is ${page.scrollWidth} px wide`);
  }

  function scrollsSideways(node) {
    for (let box = node.parentElement; box && box !== main; box = box.parentElement) {
      const mayScroll = /auto|scroll/.test(getComputedStyle(box).overflowX);
      if (mayScroll && box.scrollWidth > box.clientWidth) return true;
    }
    return false;
  }

  for (const node of main.querySelectorAll("button, input:not([type=file], [type=range]), label, p, td, th, h2, h3, .mrc-best")) {
    if (!isShown(node) || node.closest("canvas")) continue;
    const { left, right } = node.getBoundingClientRect();
    if ((left < -1 || right > innerWidth + 1) && !scrollsSideways(node)) faults.push(`off the edge: ${named(node)}`);
    const hidesItsEnd = getComputedStyle(node).overflowX === "hidden" && node.scrollWidth > node.clientWidth + 1;
    if (hidesItsEnd && node.textContent) faults.push(`cut short: ${named(node)}`);
  }

  for (const plot of main.querySelectorAll(".js-plotly-plot")) {
    if (!isShown(plot)) continue;
    const frame = plot.querySelector(".main-svg").getBoundingClientRect();
    for (const text of plot.querySelectorAll(".main-svg text")) {
      const box = text.getBoundingClientRect();
      const beyond = Math.max(frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom);
      if (box.width && beyond > 4) faults.push(`outside its figure: ${named(text)}`);
    }
  }
  for (const node of main.querySelectorAll("[data-testid=stException], [data-testid=stAlertContentError]")) {
    faults.push(`an error: ${node.textContent.slice(0, 200)}`);
  }

  const words = [];
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  const notProse = "style, script, code, .katex, math, [data-testid=stIconMaterial], [role=img], " +
    "[class*=st-key-results] button"; // the built-in bank has questions in both languages
  while (walker.nextNode()) {
    const holder = walker.currentNode.parentElement;
    if (!holder.closest(notProse) && isShown(holder)) words.push((holder.closest("p:not(:has(code, [role=img]))") ?? walker.currentNode).textContent);
  }
  for (const box of main.querySelectorAll(":placeholder-shown")) if (isShown(box)) words.push(box.placeholder);
  return { faults, words };
}

// Draws the texts of figures/prose.py, and links them to the page's Plotly figures by pointing.
// User text is only ever written with textContent.

function element(tag, className, text) {
  const made = document.createElement(tag);
  made.className = className;
  if (text !== undefined) made.textContent = text;
  return made;
}

function percent(share) {
  if (share < 0.001) return "<0.1%";
  return share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

function drawAnswers(root, answers) {
  for (const { label, options } of answers) {
    const [[best, score], ...rest] = options;
    const line = element("div", answers.length > 1 ? "mrc-result mrc-several" : "mrc-result");
    const text = element("span", "mrc-best", best ?? "No answer");
    text.title = best ?? "";
    text.classList.toggle("mrc-long", best?.length > 40);
    const chance = element("span", "mrc-chance", percent(score));
    chance.title = "Start probability times end probability";
    line.append(element("span", "mrc-label", label), text, chance);
    root.append(line);
    if (answers.length > 1 || !rest.length) continue;
    const list = element("div", "mrc-runners");
    for (const [other, share] of rest) {
      const chip = element("span", "mrc-chip");
      chip.title = other ?? "";
      chip.append(element("span", "", other ?? "(no answer)"), element("small", "", percent(share)));
      list.append(chip);
    }
    const row = element("div", "mrc-row");
    row.append(element("span", "mrc-label", "Runners-up"), list);
    root.append(row);
  }
}

function drawVerdict(root, { label, match, score }, several) {
  const line = element("div", several ? "mrc-result mrc-several" : "mrc-result");
  line.append(
    element("span", "mrc-label", label),
    element("span", "mrc-best", match ? "Same meaning" : "Different meaning"),
    element("span", "mrc-chance", `${percent(score)} likely to mean the same`),
  );
  root.append(line);
}

function drawText(root, { part, label, segments }, words) {
  const text = element("div", `mrc-text mrc-${part}`);
  text.dir = "auto";
  let holder = text;
  let held = "";
  for (const [content, key, all] of segments) {
    // The gold answer may overlap any other mark, so it is drawn inside them.
    const classes = all.replace(/ ?gold ?/, "");
    if (classes !== held) {
      holder = classes ? text.appendChild(element(classes === "dropped" ? "span" : "mark", classes)) : text;
      held = classes;
    }
    const inner = classes === all ? holder : holder.appendChild(element("span", "gold"));
    if (!key) {
      inner.append(content);
      continue;
    }
    const word = element("span", "mrc-word", content);
    word.dataset.key = key;
    word.tabIndex = -1;
    word.setAttribute("role", "button");
    words.set(key, word);
    inner.append(word);
  }
  const first = text.querySelector(".mrc-word");
  if (first) first.tabIndex = 0; // one tab stop for each text; the arrow keys move within it
  const row = element("div", "mrc-row");
  row.append(element("span", `mrc-label mrc-label-${part}`, label), text);
  root.append(row);
  return text;
}

function reveal(box, word) {
  if (!word || box.scrollHeight <= box.clientHeight) return;
  const top = word.getBoundingClientRect().top - box.getBoundingClientRect().top;
  const line = parseFloat(getComputedStyle(box).lineHeight);
  if (top >= 0 && top <= box.clientHeight - 0.8 * line) return;
  box.scrollTop = line * (Math.floor((box.scrollTop + top) / line) - 2); // whole lines only
}

const linksOf = (plot) => plot.layout?.meta?.links;
const axisOf = (plot, name) => plot._fullLayout[`${name[0]}axis${name.slice(1)}`];
const scrollerOf = (plot) => plot.closest(".mrc-scroll, [class*='st-key-scroll']");

function overlayOf(plot, className) {
  return plot.querySelector(`:scope > .${className}`) ?? plot.appendChild(element("div", className));
}

// Frames the rows and columns of the pointed words in one figure.
function markLines(plot, keys) {
  const overlay = overlayOf(plot, "mrc-lines");
  overlay.replaceChildren();
  const size = plot._fullLayout._size;
  for (const [name, axisKeys] of Object.entries(linksOf(plot))) {
    const axis = axisOf(plot, name);
    for (const key of keys[name[0]]) {
      const index = axisKeys.indexOf(key);
      if (!axis || !key || index < 0) continue;
      const [from, to] = [index - 0.5, index + 0.5].map((edge) => axis._offset + axis.l2p(edge));
      const across = axisOf(plot, `x${name.slice(1)}`) ?? axisOf(plot, "x");
      const [left, top, width, height] =
        name[0] === "x"
          ? [from, size.t, to - from, size.h]
          : [across._offset, from, across._length, to - from];
      const line = overlay.appendChild(element("div", "mrc-line"));
      line.style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
    }
  }
}

function scrollToWord(plot, key, centre) {
  const scroller = scrollerOf(plot);
  const index = linksOf(plot).x?.indexOf(key) ?? -1;
  if (!scroller) return;
  if (index < 0) {
    if (centre) scroller.scrollLeft = 0; // a stretch without the answer opens at its beginning
    return;
  }
  const axis = axisOf(plot, "x");
  const x = axis._offset + axis.l2p(index) - scroller.scrollLeft;
  const hidden = x < axis._offset + 10 || x > scroller.clientWidth - (centre ? 200 : 30);
  if (hidden) scroller.scrollLeft += x - scroller.clientWidth / 2;
}

// Keeps a copy of a wide figure's left edge, with its labels and titles, in view as it scrolls.
function pinLabels(plot) {
  const scroller = scrollerOf(plot);
  const edge = overlayOf(plot, "mrc-edge");
  edge.replaceChildren();
  if (!scroller || plot._fullLayout.xaxis2 || plot._fullLayout.width <= scroller.clientWidth) return;
  const { width, height, paper_bgcolor: paper, _size: size } = plot._fullLayout;
  const copy = (parts, cut) => {
    const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    svg.setAttribute("width", cut);
    svg.setAttribute("height", height);
    for (const part of plot.querySelectorAll(parts)) svg.append(part.cloneNode(true));
    for (const node of svg.querySelectorAll("[class]")) node.removeAttribute("class");
    return edge.appendChild(svg);
  };
  const labels = ".yaxislayer-above, .infolayer > [class^='g-y'], .infolayer > .colorbar";
  copy(labels, size.l - 1).style.background = paper;
  copy(".infolayer > .annotation", Math.min(width, 900));
  scroller.onscroll = () => {
    edge.style.display = scroller.scrollLeft ? "block" : "none";
    edge.style.left = `${scroller.scrollLeft}px`;
    plot.classList.toggle("mrc-scrolled", scroller.scrollLeft > 0);
    const shift = scroller.scrollLeft + (scroller.clientWidth - width) / 2;
    plot.querySelector(".g-xtitle")?.style.setProperty("translate", `${shift}px`);
  };
  scroller.onscroll();
}

// `scope` holds the figures to link. `picked` is told the keys of the words that a click chose:
// one from a text, or a cell's column and row. Returns a function that undoes the linking.
function mountProse(root, data, scope, picked = () => {}) {
  const words = new Map();
  root.replaceChildren();
  root.className = "mrc-prose";
  if (data.answers) drawAnswers(root, data.answers);
  if (data.verdict) drawVerdict(root, data.verdict);
  for (const verdict of data.verdicts ?? []) drawVerdict(root, verdict, true);
  const boxes = data.texts.map((text) => drawText(root, text, words));
  const legend = root.appendChild(element("div", "mrc-legend"));
  legend.setAttribute("aria-live", "polite");
  const answerKey = data.focus ?? root.querySelector(".answer .mrc-word")?.dataset.key;
  const plots = () =>
    [...scope.querySelectorAll(".js-plotly-plot")].filter(
      (plot) => data.linked !== false && plot._fullLayout && linksOf(plot),
    );
  // A click that only chose something leaves no pin behind once choosing is over.
  if (root.dataset.picking !== String(data.picks ? data.hint : "")) root.dataset.pinned = "";
  root.dataset.picking = data.picks ? data.hint : "";
  let pinned = words.has(root.dataset.pinned) ? root.dataset.pinned : "";

  function tint(keys, values) {
    const reach = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
    keys.forEach((key, i) => {
      const word = words.get(key);
      if (!word) return;
      word.style.setProperty("--weight", Math.abs(values[i]) / reach);
      word.classList.toggle("mrc-negative", values[i] < 0);
      word.title = String(values[i]);
    });
    return reach;
  }

  function show(key, lines = { x: [key], y: [key] }) {
    for (const [own, word] of words) {
      word.style.removeProperty("--weight");
      word.removeAttribute("title");
      word.classList.toggle("mrc-pointed", lines.x.includes(own) || lines.y.includes(own));
      word.classList.toggle("mrc-pinned", own === pinned);
      word.setAttribute("aria-pressed", own === pinned);
    }
    const { title, rows = [], columns = [], values } = data.pointing ?? {};
    const [row, column] = key ? [rows.indexOf(key), columns.indexOf(key)] : [-1, -1];
    if (row >= 0 || column >= 0) {
      const reach = row >= 0 ? tint(columns, values[row]) : tint(rows, values.map((own) => own[column]));
      const pinning = pinned ? "Click it again, or press Esc, to unpin." : "Click to pin.";
      const hint = data.picks ? data.hint : pinning;
      const word = words.get(key).textContent;
      legend.textContent = `Tint: ${title}, for “${word}” (strongest: ${reach.toPrecision(2)}). ${hint}`;
    } else {
      for (const own of data.tints) tint(own.keys, own.values);
      const tinted = data.tints.length ? `Tint: ${data.tints[0].title}. ` : "";
      const hint = data.hint ?? "Point at a word or at the figure to link them.";
      legend.textContent = words.size ? tinted + hint : "";
    }
    for (const plot of plots()) markLines(plot, lines);
  }

  function pin(key, chosen = [key]) {
    pinned = root.dataset.pinned = key === pinned && !data.picks ? "" : key;
    show(pinned || key);
    if (data.picks && key) picked(chosen.filter(Boolean));
  }

  function pointFromText(event) {
    const key = event.target.dataset?.key;
    if (!key) return;
    show(key);
    for (const plot of plots()) scrollToWord(plot, key, false);
  }

  root.onpointerover = (event) => (event.target.dataset?.key ? pointFromText(event) : pinned && show(pinned));
  root.onpointerleave = () => show(pinned);
  root.onclick = (event) => event.target.dataset?.key && pin(event.target.dataset.key);
  root.onkeydown = (event) => {
    const key = event.target.dataset?.key;
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (key && step) {
      const all = [...event.target.closest(".mrc-text").querySelectorAll(".mrc-word")];
      all[all.indexOf(event.target) + step]?.focus();
    } else if (key && (event.key === "Enter" || event.key === " ")) pin(key);
    else if (event.key === "Escape" && pinned) pin("");
    else return;
    event.preventDefault();
  };

  // A cell stands for two words. The row's word tints the texts; both are framed.
  function wordsAt(plot, { data: trace, x, y }) {
    const links = linksOf(plot) ?? {};
    const across = links[trace.xaxis ?? "x"]?.[x] ?? "";
    const down = trace.type === "heatmap" ? (links[trace.yaxis ?? "y"]?.[y] ?? "") : "";
    return [words.has(down) ? down : words.has(across) ? across : "", { x: [across], y: [down] }];
  }

  const undo = new AbortController();
  const listening = new Map();
  function listen(plot) {
    const handlers = {
      plotly_hover: ({ points: [point] }) => {
        const [key, lines] = wordsAt(plot, point);
        show(key, lines);
        for (const box of boxes) if (box.contains(words.get(lines.x[0]) ?? null)) reveal(box, words.get(lines.x[0]));
      },
      plotly_unhover: () => show(pinned),
      plotly_click: ({ points: [point] }) => {
        const [key, { x, y }] = wordsAt(plot, point);
        pin(key, [...x, ...y]);
      },
    };
    for (const [name, handler] of Object.entries(handlers)) plot.on(name, handler);
    undo.signal.addEventListener("abort", () => {
      for (const [name, handler] of Object.entries(handlers)) plot.removeListener?.(name, handler);
    });
  }

  // Figures are drawn and redrawn by others, at times of their own.
  function adopt() {
    for (const plot of plots()) {
      const known = listening.get(plot);
      if (known?.layout === plot._fullLayout || !plot.querySelector(".xtick")) continue;
      if (known?.events !== plot._ev) listen(plot);
      listening.set(plot, { layout: plot._fullLayout, events: plot._ev });
      scrollToWord(plot, answerKey, true);
      pinLabels(plot);
      markLines(plot, { x: [pinned], y: [pinned] });
    }
  }
  const watcher = new MutationObserver(adopt);
  watcher.observe(scope, { childList: true, subtree: true });

  const until = { signal: undo.signal };
  root.addEventListener("focusin", pointFromText, until);
  root.addEventListener("focusout", () => show(pinned), until);

  show(pinned);
  adopt();
  // In a long passage only the stretch that is drawn has words; it need not hold the answer.
  const shown = (box) => box.querySelector(".answer .mrc-word") ?? box.querySelector(".answer, .gold") ?? box.querySelector(".mrc-word");
  requestAnimationFrame(() => boxes.forEach((box) => reveal(box, shown(box))));
  return () => {
    watcher.disconnect();
    undo.abort();
  };
}

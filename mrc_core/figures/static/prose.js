// Draws the texts of figures/prose.py, and links them to the page's figures by pointing.

function labelled(label, ...content) {
  const row = element("div", "mrc-row");
  row.append(element("span", "mrc-label", label), ...content);
  return row;
}

// As many as fit on one line are seen, each in full.
function chips(label, entries) {
  const list = element("div", "mrc-runners");
  list.append(element("small", "", label));
  for (const [text, share] of entries) {
    list.appendChild(element("span", "mrc-chip")).append(element("span", "", text), element("small", "", percent(share)));
  }
  return list;
}

// One reader's line. `written` holds the segments of an answer whose words can be pointed at.
function drawAnswer(root, answer, several, written, words) {
  const { label, options, meaning, noAnswer, abstains, unsure, mark } = answer;
  const [best, score] = options[0] ?? [];
  const line = root.appendChild(element("div", several ? "mrc-result mrc-several" : "mrc-result"));
  const name = line.appendChild(element("span", "mrc-label", label));
  name.title = label;
  const text = line.appendChild(element("span", `mrc-best ${mark ?? ""}`));
  text.dir = "auto";
  if (abstains) {
    text.append(abstains);
    text.classList.add("mrc-abstains");
    if (noAnswer !== null) line.append(element("span", "mrc-chance", percent(noAnswer)));
    if (!options.length) return;
    if (several) line.append(element("span", "mrc-doubt", say("best guess: {text}", { text: best })));
    else line.append(chips(say("Best guess"), options));
    return;
  }
  if (written) writeSegments(text, written, words);
  else text.append(best);
  text.classList.toggle("mrc-long", best.length > 40);
  text.classList.toggle("mrc-unsure", unsure);
  line.appendChild(element("span", "mrc-chance", percent(score))).title = meaning;
  if (unsure) line.append(element("span", "mrc-doubt", say("only a guess")));
  const others = options.slice(1).filter(([, share]) => share >= 0.001);
  if (noAnswer >= 0.001) others.push([say("(no answer)"), noAnswer]);
  if (!several && others.length) line.append(chips(say("Runners-up"), others));
}

function drawVerdict(root, { label, words, detail, keywords }, several) {
  const line = root.appendChild(element("div", several ? "mrc-result mrc-several" : "mrc-result"));
  line.append(
    element("span", "mrc-label", label),
    element("span", "mrc-best", words),
    element("span", "mrc-chance", detail),
  );
  if (keywords && !several) line.append(element("span", "mrc-remark", keywords));
}

function drawResults(root, data, words) {
  for (const answer of data.answers ?? []) {
    drawAnswer(root, answer, data.answers.length > 1, answer.tinted && data.written, words);
  }
  if (data.verdict) drawVerdict(root, data.verdict, false);
  for (const verdict of data.verdicts ?? []) drawVerdict(root, verdict, true);
  for (const { label, score } of data.scores ?? []) {
    const line = root.appendChild(element("div", "mrc-result mrc-several"));
    line.append(element("span", "mrc-label", label), element("span", "mrc-best", score));
  }
}

// A mark that is one element however many words it has. The others may overlap it, and go inside.
const isOuter = (name) => /^(answer|guess|dropped|keyword|k\d+)$/.test(name);

// Labels and folds get their words from the style sheet, so that the text copies as it was typed.
function writeSegments(text, segments, words, shares = []) {
  let holder = text;
  let held = "";
  let folding = false;
  for (const [content, key, classes] of segments) {
    const names = classes.split(" ").filter(Boolean);
    const outer = names.filter(isOuter).join(" ");
    const inner = names.filter((name) => !isOuter(name));
    const far = inner.includes("far");
    const opens = inner.find((name) => name.startsWith("opens-"))?.slice("opens-".length);
    const folds = far && !folding;
    folding = far;
    if (folds) {
      const fold = text.appendChild(element("button", "mrc-fold"));
      fold.title = say("Show the whole passage");
      fold.setAttribute("aria-label", fold.title);
      fold.onclick = () => text.classList.remove("mrc-folded");
    }
    if (opens) {
      const tag = text.appendChild(element("span", far ? "mrc-passage far" : "mrc-passage"));
      const share = shares[opens - 1];
      tag.dataset.label = share === undefined
        ? say("Passage {number}", { number: opens })
        : say("Passage {number}: {share}", { number: opens, share: percent(share) });
    }
    if (outer !== held || opens || folds) {
      holder = outer ? text.appendChild(element(outer === "dropped" ? "span" : "mark", outer)) : text;
      held = outer;
    }
    const parent = inner.length ? holder.appendChild(element("span", inner.join(" "))) : holder;
    if (!key) {
      parent.append(content);
      continue;
    }
    const word = parent.appendChild(element("span", "mrc-word", content));
    word.dataset.key = key;
    word.tabIndex = -1;
    word.setAttribute("role", "button");
    words.set(key, word);
  }
  const first = text.querySelector(".mrc-word");
  if (first) first.tabIndex = 0; // one tab stop for each text; the arrow keys move within it
}

function drawText(root, { part, label, segments }, words, shares) {
  const text = element("div", `mrc-text mrc-${part}`);
  text.dir = "auto";
  writeSegments(text, segments, words, shares);
  const row = root.appendChild(labelled(label, text));
  row.firstChild.classList.add(`mrc-label-${part}`);
  return text;
}

// Brings the answers and the gold into view: by scrolling the box, or else by folding the rest away.
function revealMarks(box, fallback) {
  const marks = [...box.querySelectorAll(".answer, .guess, .gold, .rival1, .rival2")];
  if (!marks.length) return reveal(box, box.querySelector(".source") ?? fallback);
  const rectangles = marks.map((mark) => mark.getBoundingClientRect());
  const top = Math.min(...rectangles.map((rectangle) => rectangle.top));
  const bottom = Math.max(...rectangles.map((rectangle) => rectangle.bottom));
  const frame = box.getBoundingClientRect();
  if (top >= frame.top && bottom <= frame.bottom + 2) return;
  const line = parseFloat(getComputedStyle(box).lineHeight);
  const spareLines = Math.round(box.clientHeight / line) - Math.ceil((bottom - top) / line);
  if (spareLines < 0 && box.querySelector(".mrc-fold")) return box.classList.add("mrc-folded");
  if (spareLines < 0) box.style.maxHeight = `${box.clientHeight - spareLines * line}px`;
  const firstLine = Math.floor((box.scrollTop + top - frame.top + 2) / line);
  box.scrollTop = line * (firstLine - clamp(spareLines, 0, 2));
}

function reveal(box, word) {
  if (!word?.offsetParent || box.scrollHeight <= box.clientHeight) return;
  const top = word.getBoundingClientRect().top - box.getBoundingClientRect().top;
  const line = parseFloat(getComputedStyle(box).lineHeight);
  if (top >= 0 && top <= box.clientHeight - 0.8 * line) return;
  const linesAbove = Math.min(Math.floor(box.clientHeight / line / 2), 2);
  box.scrollTop = line * (Math.floor((box.scrollTop + top) / line) - linesAbove); // whole lines only
}

const axisOf = (plot, name) => plot._fullLayout[`${name[0]}axis${name.slice(1)}`];
const scrollerOf = (plot) => plot.closest(".mrc-scroll, [class*='st-key-scroll']");

function overlayOf(plot, className) {
  return plot.querySelector(`:scope > .${className}`) ?? plot.appendChild(element("div", className));
}

// Frames the rows and columns of the pointed words in one figure.
function markLines(plot, keys) {
  const overlay = overlayOf(plot, "mrc-lines");
  overlay.replaceChildren();
  plot.mrcFrames = []; // the same as Plotly's shapes, for a saved picture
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
      const [near, far] = [index - 0.5, index + 0.5];
      plot.mrcFrames.push(
        name[0] === "x"
          ? { xref: name, x0: near, x1: far, yref: "paper", y0: 0, y1: 1 }
          : { yref: name, y0: near, y1: far, xref: `${across._id} domain`, x0: 0, x1: 1 },
      );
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
    const svg = svgElement(null, "svg", { width: cut, height });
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

// The value that only the highest quarter or so of the words exceed, and any that come close to the highest.
function standingOut(values) {
  const sorted = [...values].sort((first, second) => first - second);
  const lower = sorted.slice(0, Math.ceil(0.7 * sorted.length)).filter((value) => value < sorted.at(-1));
  return Math.min(lower.at(-1) ?? sorted[0], (sorted[0] + sorted.at(-1)) / 2);
}

// `scope` holds the figures to link. `picked` is told the key of a clicked word, in a list.
// Returns a function that undoes the linking.
function mountProse(root, data, scope, picked = null) {
  phrases = data.phrases ?? {};
  const touching = matchMedia("(hover: none)").matches;
  const words = new Map();
  root.replaceChildren();
  root.className = "mrc-prose";
  root.classList.toggle("mrc-compact", Boolean(data.compact));
  root.classList.toggle("mrc-without-question", Boolean(data.hidesQuestion));
  drawResults(root, data, words);
  const boxes = data.texts.map((text) => drawText(root, text, words, data.shares));
  const notes = data.notes ?? {};
  const note = element("div", "mrc-note");
  if (Object.keys(notes).length) root.append(note);
  const legend = root.appendChild(element("div", "mrc-legend"));
  legend.setAttribute("aria-live", "polite");
  const answerKey = data.focus ?? root.querySelector(":is(.answer, .guess, .source) .mrc-word")?.dataset.key;
  const plots = () =>
    [...scope.querySelectorAll(".js-plotly-plot")].filter(
      (plot) => data.linked !== false && plot._fullLayout && linksOf(plot),
    );
  // A pin belongs to its texts, and a click that only chose something leaves none behind.
  const setting = [data.step, data.picks ? data.hint : "", ...boxes.map((box) => box.textContent)].join("\n");
  if (root.pinnedIn !== setting) root.dataset.pinned = "";
  root.pinnedIn = setting;
  let pinned = words.has(root.dataset.pinned) ? root.dataset.pinned : "";

  // Values up to `floor` stay clear.
  function tint(keys, values, floor = null) {
    const strengths = values.map((value) => (floor === null ? Math.abs(value) : Math.max(value - floor, 0)));
    const reach = strengths.reduce((most, strength) => Math.max(most, strength), 0);
    keys.forEach((key, i) => {
      const word = words.get(key);
      if (!word) return;
      word.style.setProperty("--weight", strengths[i] / (reach || 1));
      word.classList.toggle("mrc-negative", floor === null && values[i] < 0);
      word.title = String(values[i]);
    });
    return reach;
  }

  let tinting = data;
  let framed; // the lines on show, which a figure gets too when it is drawn again
  function show(key, lines = { x: [key], y: [key] }) {
    framed = lines;
    for (const [wordKey, word] of words) {
      word.style.removeProperty("--weight");
      word.removeAttribute("title");
      word.classList.toggle("mrc-pointed", lines.x.includes(wordKey) || lines.y.includes(wordKey));
      word.classList.toggle("mrc-pinned", wordKey === pinned);
      word.setAttribute("aria-pressed", wordKey === pinned);
    }
    note.textContent = notes[key] ?? "";
    const { title, rows = [], columns = [], values } = tinting.pointing ?? {};
    const [row, column] = key ? [rows.indexOf(key), columns.indexOf(key)] : [-1, -1];
    if (row >= 0 || column >= 0) {
      const reach = row >= 0 ? tint(columns, values[row]) : tint(rows, values.map((line) => line[column]));
      const unpinning = touching ? say("Tap it again to unpin.") : say("Click it again, or press Esc, to unpin.");
      const pinning = pinned ? unpinning : say("Click to pin.");
      const hint = data.picks ? data.hint : data.compact ? "" : pinning;
      const word = words.get(key).textContent;
      const value = reach < 0.001 ? "<0.001" : reach.toPrecision(2);
      const tinted = say("Tint: {title}, for “{word}” (strongest: {value}).", { title, word, value });
      root.dataset.tint = tinted; // for a saved picture
      legend.textContent = paragraph(tinted, hint);
    } else {
      for (const { keys, values } of tinting.tints) tint(keys, values, standingOut(values));
      const tinted = tinting.tints.length ? say("Tint: {title}. Words like “the” stay clear.", tinting.tints[0]) : "";
      const linking = touching
        ? say("Tap a word or the figure to link them.")
        : say("Point at a word or the figure to link them.");
      const hint = data.hint ?? (data.compact ? "" : linking);
      root.dataset.tint = tinted;
      legend.textContent = words.size ? paragraph(tinted, hint) : "";
    }
    legend.title = legend.textContent;
    for (const plot of plots()) {
      markLines(plot, lines);
      plot.mrcFramed = words.get(key)?.textContent;
    }
  }

  // The whole model lights the path of the word that is pointed at here, and the reverse.
  function tell(key, isClick = false) {
    scope.dispatchEvent(new CustomEvent("mrc-point", { detail: { keys: key ? [key] : [], from: root, isClick } }));
  }

  function hear({ detail: { keys, from } }) {
    const key = keys.find((one) => words.has(one));
    if (from !== root) show(key ?? pinned, key ? { x: keys, y: keys } : undefined);
  }

  // Underlines the words that the whole model has rows for, if those are not all.
  function markStretch() {
    const { part, from, to } = scope.mrcStretch ?? {};
    const isDrawn = (key) => key.startsWith(`${part}:`) && from <= +key.split(":")[1] && +key.split(":")[1] < to;
    for (const [key, word] of words) word.classList.toggle("mrc-drawn", isDrawn(key));
    const drawn = root.querySelectorAll(".mrc-drawn");
    const box = drawn[0]?.closest(".mrc-text");
    if (box && !box.querySelector(":is(.answer, .guess) .mrc-drawn")) reveal(box, drawn[drawn.length >> 1]);
  }

  // Gives what `read` finds while the texts have the tint of the pass without the edits.
  root.mrcUnedited = (read) => {
    tinting = data.unedited ?? data;
    show(pinned);
    const found = read();
    tinting = data;
    show(pinned);
    return found;
  };

  function pin(key) {
    pinned = root.dataset.pinned = key === pinned && !data.picks ? "" : key;
    show(pinned || key);
    tell(pinned, true);
    if (data.picks && key) picked([key]);
  }

  function pointFromText(event) {
    const key = event.target.dataset?.key;
    if (!key) return;
    show(key);
    tell(key);
    for (const plot of plots()) scrollToWord(plot, key, false);
  }

  root.onpointerover = (event) => (event.target.dataset?.key ? pointFromText(event) : pinned && show(pinned));
  root.onpointerleave = () => {
    show(pinned);
    tell(pinned);
  };
  root.onclick = (event) => event.target.dataset?.key && pin(event.target.dataset.key);
  root.onkeydown = (event) => {
    const key = event.target.dataset?.key;
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (key && step) {
      const all = [...event.target.closest(".mrc-text, .mrc-best").querySelectorAll(".mrc-word")];
      all[all.indexOf(event.target) + step]?.focus();
    } else if (key && (event.key === "Enter" || event.key === " ")) pin(key);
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
      plotly_react: adoptBeforePainting, // it may change no element, which the watcher would miss
      plotly_unhover: () => show(pinned),
      plotly_click: ({ points: [point] }) => pin(wordsAt(plot, point)[0]),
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
      markLines(plot, framed);
    }
  }
  // Once in a frame: measuring a figure that is half drawn would lay the page out again.
  let frame;
  function adoptBeforePainting() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(adopt);
  }
  const watcher = new MutationObserver(adoptBeforePainting);
  watcher.observe(scope, { childList: true, subtree: true });

  const until = { signal: undo.signal };
  scope.addEventListener("mrc-point", hear, until);
  scope.addEventListener("mrc-stretch", markStretch, until);
  root.addEventListener("focusin", pointFromText, until);
  root.addEventListener("focusout", () => show(pinned), until);
  document.addEventListener("keydown", (event) => event.key === "Escape" && pinned && pin(""), until);

  show(pinned);
  markStretch();
  adoptBeforePainting();
  // In a long passage the box follows the figure, if the user has moved that from the answer.
  const followed = words.get(data.follow);
  requestAnimationFrame(() => {
    for (const box of boxes) {
      if (box.contains(followed ?? null)) reveal(box, followed);
      else revealMarks(box, box.querySelector(".mrc-word"));
    }
  });
  return () => {
    watcher.disconnect();
    cancelAnimationFrame(frame);
    undo.abort();
  };
}

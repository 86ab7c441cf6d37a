// The whole model in a page: pointing, pinning, the keyboard, and moving along a long text.
// Only `send` reaches the server: with {open: a view}, {edit: its spelling} or {focus: a character}.

const LEAST_HEIGHT = 260; // with less room than this, the picture is taken to lie further down

// The height from an element's top to the bottom of the window, on a page that is not scrolled.
function roomBelow(place, keptFree) {
  let top = place.getBoundingClientRect().top;
  for (let parent = place.parentElement; parent; parent = parent.parentElement) top += parent.scrollTop;
  const room = innerHeight - top - keptFree;
  return room >= LEAST_HEIGHT ? room : clamp(innerHeight - 140, LEAST_HEIGHT, 540);
}

// `scope` holds the running texts to link with. Returns a function that undoes the linking.
function mountWhole(root, data, scope = root, send = null) {
  phrases = data.phrases;
  nameWords(data);
  const undo = new AbortController();
  const until = { signal: undo.signal };
  let zoom = 1;
  const movable = Object.values(data.axes).findLast((axis) => axis.movable);
  // The stretch and the pin outlast a new description of the same words, and the stretch an edit.
  const subject = JSON.stringify([data.centre, data.cell, data.title, movable?.labels]);
  const earlier = root.state;
  if (earlier?.subject !== subject) {
    const staysMoved = earlier?.isMoved && earlier.length === data.length && earlier.title !== data.title;
    const { title, length, centre } = data;
    root.state = { subject, title, length, centre, pinned: data.cell ?? undefined };
    if (staysMoved) Object.assign(root.state, { centre: earlier.centre, isMoved: true });
  }
  const state = root.state;
  let layout, drawing, pointed, pinned, cursor, drawnFor;

  root.className = data.outline ? "mrc-whole mrc-outline" : "mrc-whole";
  root.style.fontSize = `${14 * (data.zoom ?? 1)}px`;
  const bar = element("div", "mrc-whole-bar");
  const player = addPlayer(bar, data, () => pin(null));
  const mover = bar.appendChild(element("label", "mrc-mover"));
  const extent = mover.appendChild(element("span", ""));
  const slider = mover.appendChild(Object.assign(element("input", ""), { type: "range" }));
  bar.insertAdjacentHTML("beforeend", data.exporter ?? ""); // made and escaped by handout.py
  const canvas = element("div", "mrc-whole-canvas");
  const [tip, menu] = [element("div", "mrc-card"), element("div", "mrc-card mrc-card-pinned")];
  tip.setAttribute("aria-live", "polite");
  root.replaceChildren(...(data.outline ? [] : [bar]), canvas, tip, menu);
  if (data.opened) root.prepend(button("mrc-back", `‹ ${say("Whole model")}`, () => openView("whole-model")));

  // Puts a card under its spot, or over it where the window ends.
  function showCard(card, spot, buttons = []) {
    card.replaceChildren();
    card.hidden = !spot || (data.outline && card === menu);
    if (card.hidden) return;
    for (const pieces of linesAbout(spot)) card.appendChild(element("p", "")).append(...pieces);
    if (buttons.length) card.appendChild(element("div", "mrc-actions")).append(...buttons);
    const { item, row, column } = spot;
    const x = column === undefined ? item.x + item.width / 2 : item.x + (column - item.from + 1) * item.cell;
    const headBottom = column === undefined ? item.band.titleTop + item.band.titleHeight : item.band.bodyTop;
    const top = row === undefined ? item.band.titleTop : item.band.bodyTop + (row - item.window.first) * item.window.row;
    const bottom = row === undefined ? headBottom : top + item.window.row;
    card.style.left = "0";
    const [cardWidth, cardHeight] = [card.offsetWidth, card.offsetHeight];
    const fitsBelow = canvas.getBoundingClientRect().top + bottom * zoom + cardHeight + 8 < innerHeight;
    card.style.left = `${clamp(x * zoom + 4, 0, Math.max(root.clientWidth - cardWidth, 0))}px`;
    card.style.top = `${canvas.offsetTop + (fitsBelow ? bottom * zoom + 5 : top * zoom - cardHeight - 5)}px`;
  }

  // On a phone the new figure lies below the first screen, so it is kept in view until the next touch.
  function openView(view) {
    scope.mrcJustOpened = innerWidth < PHONE && !data.sendsStages;
    send({ open: view });
  }

  function open(spot) {
    const view = data.sendsStages ? spot.item.stage?.name : viewAt(spot);
    if (send && view) openView(view);
    return send && view;
  }

  function point(spot) {
    pointed = spot;
    const shown = spot ?? pinned;
    drawing.light(keysAt(shown), shown);
    const isWord = spot && !spot.item.stage && !spot.item.rows.sentences; // its lit path says all
    showCard(tip, isSameSpot(spot, pinned) || isWord ? null : spot);
    scope.dispatchEvent(new CustomEvent("mrc-point", { detail: { keys: keysAt(shown), from: root } }));
  }

  function pin(spot) {
    pinned = spot;
    state.pinned = spot ? addressOf(spot) : undefined;
    const edits = spot && send ? editsAt(data, spot) : [];
    const requests = edits.map(([label, edit]) => [label, { edit }]);
    if (spot && send && viewAt(spot) && !data.sendsStages) requests.push([say("Open this figure"), { open: viewAt(spot) }]);
    const buttons = requests.map(([label, request]) =>
      button("", label, () => {
        pin(null);
        if (request.open) openView(request.open);
        else send(request);
      }),
    );
    showCard(menu, spot, buttons);
    point(null);
  }

  // A click on a stage opens its figure. A word, a cell that can be edited, or a tap, pins instead.
  function choose(spot, isMouse) {
    if (!spot || isSameSpot(spot, pinned)) return pin(null);
    const isWholeStage = spot.row === undefined && spot.column === undefined;
    const isPlainCell = isMouse && spot.row !== undefined && !spot.item.stage?.edit && !data.sendsStages;
    pin((isWholeStage || isPlainCell) && open(spot) ? null : spot);
  }

  function moveCursor(down, across) {
    const cells = layout.items
      .filter((item) => item.window)
      .flatMap((item) =>
        item.columns ? Array.from({ length: item.shown }, (_, i) => ({ item, column: item.from + i })) : [{ item }],
      );
    const at = cells.findIndex(({ item, column }) => item === cursor?.item && column === cursor.column);
    const { item, column } = cells[at < 0 ? 0 : clamp(at + across, 0, cells.length - 1)];
    const { first, count } = item.window;
    cursor = { item, column, row: clamp(at < 0 ? first : cursor.row + down, first, first + count - 1) };
    point(cursor);
  }

  function onKey(event) {
    const title = event.target.closest(".mrc-stage-title");
    const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (move && !title && layout.items.some((item) => item.window)) moveCursor(...move);
    else if (event.key === "Enter" || event.key === " ") {
      choose(title ? { item: layout.items.find((item) => item.stage?.name === title.parentNode.dataset.stage) } : cursor);
      menu.querySelector("button")?.focus();
    } else return;
    event.preventDefault();
    event.stopPropagation(); // in Present, these keys would also turn the page
  }

  // Says which stretch of a long text is drawn, here and in the running text.
  function showStretch() {
    const item = data.outline ? null : layout.items.find((one) => one.rows?.movable && one.window.count < one.rows.count);
    mover.hidden = !item;
    scope.mrcStretch = null;
    if (item) {
      const { rows, window } = item;
      const [first, last] = [window.first, window.first + window.count - 1];
      const numbers = { first: rows.numbers[first], last: rows.numbers[last], count: rows.count };
      extent.textContent = say(
        rows.sentences ? "Sentences {first}–{last} of {count}" : "Words {first}–{last} of {count}",
        numbers,
      );
      const sent = [rows.ranges[0][0], rows.ranges.at(-1)[1]];
      const [min, max] = data.canMove && rows.keys.length < rows.count ? [0, data.length] : sent;
      Object.assign(slider, { min, max, step: Math.ceil((max - min) / rows.count), value: state.centre });
      slider.onchange = () => (state.centre < sent[0] || state.centre > sent[1]) && send({ focus: state.centre });
      scope.mrcStretch = { part: rows.parts[first], from: rows.ranges[first][0], to: rows.ranges[last][1] };
    }
    scope.dispatchEvent(new CustomEvent("mrc-stretch"));
  }

  function moveTo(centre) {
    Object.assign(state, { centre, isMoved: true });
    draw();
  }

  function draw() {
    if (scope.mrcJustOpened) requestAnimationFrame(() => root.scrollIntoView());
    const font = getComputedStyle(root).fontFamily;
    const [width, height] = [canvas.clientWidth, data.height ?? roomBelow(canvas, data.keptFree ?? 8)];
    const colours = WHOLE_COLOURS[isDarkPage(root) ? "dark" : "light"];
    const wanted = [width, width < PHONE ? 0 : height >> 3, colours.ink, state.centre, document.fonts.status].join();
    if (!width || wanted === drawnFor) return;
    drawnFor = wanted;
    // It is enlarged as far as is wished, unless it would then wrap, lose a pane or run off the screen.
    for (zoom of new Set([data.zoom ?? 1, 1])) {
      layout = layOutWhole(data, { width: Math.floor(width / zoom), height: height / zoom, font, centre: state.centre });
      if (layout.bands.length === 1 && layout.mostPanes === Infinity && layout.height * zoom <= height + 2) break;
    }
    drawing = drawWhole(data, layout, colours, font);
    const { svg } = drawing;
    const look = {
      width: layout.width * zoom,
      height: layout.height * zoom,
      role: "group",
      "aria-label": data.title,
      tabindex: data.outline ? -1 : 0,
    };
    for (const [name, value] of Object.entries(look)) svg.setAttribute(name, value);
    svg.onpointermove = (event) => {
      const spot = spotUnder(layout, event);
      if (event.pointerType !== "touch" && !isSameSpot(spot, pointed)) point(spot);
    };
    svg.onpointerleave = svg.onblur = () => point(null);
    // By a second click something else may lie under the pointer, so it only opens a pinned cell's figure.
    svg.onclick = (event) => event.detail < 2 && choose(spotUnder(layout, event), event.pointerType === "mouse");
    svg.ondblclick = () => pinned && !data.sendsStages && open(pinned);
    svg.onkeydown = onKey;
    canvas.replaceChildren(svg);
    root.style.setProperty("--paper", colours.paper);
    root.style.setProperty("--link", colours.passage);
    player.follow(layout, drawing);
    pin(spotOf(layout, state.pinned));
    showStretch();
  }

  // For a saved picture: the same stretch and pin, laid out afresh at another width.
  root.mrcFigure = ({ width, stretch, font }) => {
    const colours = WHOLE_COLOURS[isDarkPage(root) ? "dark" : "light"];
    const { rows, window } = layout.items.find((item) => item.rows?.movable) ?? {};
    const onScreen = rows && [window.first, window.first + window.count - 1].map((row) => rows.ranges[row][0]);
    const room = { width: width ?? layout.width, height: layout.height, font, centre: state.centre };
    const afresh = layOutWhole(data, { ...room, stretch: stretch ?? onScreen });
    const saved = drawWhole(data, afresh, colours, font);
    const spot = spotOf(afresh, state.pinned);
    saved.light(spot ? keysAt(spot) : [root.textPin].filter(Boolean), spot);
    saved.emphasise(data.focusStages ?? []);
    return { ...colours, svg: saved.svg, width: afresh.width, height: afresh.height, type: SIZES.small };
  };

  // A word of the running text is pointed at. A click on it also brings its row into the picture.
  function hear({ detail: { keys, from, isClick } }) {
    if (from === root || !drawing) return;
    if (isClick) root.textPin = keys[0];
    const row = isClick && keys[0] && movable ? positionOf(movable, keys[0]) : -1;
    if (row >= 0 && !layout.items.some((item) => item.rows === movable && isDrawn(item.window, row)))
      moveTo(movable.ranges[row][0]);
    drawing.light(keys.length ? keys : keysAt(pinned), keys.length ? null : pinned);
  }

  function unpinFromOutside({ target }) {
    scope.mrcJustOpened = false;
    if (pinned && !data.cell && !root.contains(target) && !target.closest(".mrc-menu, dialog")) pin(null);
  }

  scope.addEventListener("mrc-point", hear, until);
  slider.oninput = () => moveTo(slider.valueAsNumber);
  document.addEventListener("keydown", (event) => event.key === "Escape" && pinned && pin(null), until);
  document.addEventListener("pointerdown", unpinFromOutside, until);
  // What stands above the picture may settle later than the picture is first drawn.
  const watcher = new ResizeObserver(() => requestAnimationFrame(() => undo.signal.aborted || draw()));
  for (let place = root; place; place = place.parentElement) watcher.observe(place);
  document.fonts.addEventListener("loadingdone", draw, until);
  draw();
  return () => {
    player.pause();
    watcher.disconnect();
    undo.abort();
    scope.mrcStretch = null;
    scope.dispatchEvent(new CustomEvent("mrc-stretch"));
  };
}

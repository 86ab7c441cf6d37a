// Where each part of the whole model goes. See figures/whole/ for the description that is laid out.
//
// The picture is one band of items from left to right, or on a narrow screen several bands, one
// under the other. An item is the labels of some rows, or a block: a stage, or one pane of it.

const SIZES = { label: 13, column: 12, title: 13, small: 11, result: 21 }; // of type, in pixels
const TITLE_HEIGHT = 36;
const ABOVE_HEIGHT = 24; // of the stage that stands over a matrix's columns
const LANE = 6; // between two wires that pass over other stages
const GAP = 18;
const PANE_GAP = 8;
const [NARROWEST_CELL, ROOMY_CELL, NUMBERED_CELL, WIDEST_CELL] = [14, 22, 28, 56];
const [LOWEST_ROW, HIGHEST_ROW, FEWEST_ROWS, WRAPPED_ROWS] = [16, 30, 8, 16];
const SENTENCE_LINE = 14;
const PHONE = 600; // pixels

const isWide = (text) => /^[\u2e80-\uffef]+$/.test(text); // such labels are never slanted
const rowsOf = (data, stage) => (data.outline || ["result", "vector"].includes(stage.shape) ? null : data.axes[stage.axes[0]]);
const columnsOf = (data, stage) => (stage.shape === "matrix" ? data.axes[stage.axes[1]] : null);
const panesOf = (data, stage) => data.axes[stage.axes?.[2]]?.labels.length ?? 1;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// Gives each axis the keys by which the texts and the figures know its words.
function nameWords(data) {
  for (const [name, axis] of Object.entries(data.axes)) {
    axis.keys = axis.ranges.map(([start, end], i) => {
      if (end === start) return `${name.replace(" across", "")}#${axis.numbers[i]}`;
      return `${axis.sentences ? "sentence" : axis.parts[i]}:${start}`;
    });
  }
}

// The position on an axis of a word, or of the sentence that holds it; -1 if it has none.
function positionOf(axis, key) {
  const [part, offset] = key.split(":");
  if (!axis.sentences || part !== "context") return axis.keys.indexOf(key);
  return axis.ranges.findIndex(([start, end]) => start <= offset && offset < end);
}

// `room` holds the picture's `width` and `height`, its `font`, the character `centre` that long
// texts are shown around, and perhaps a `stretch` of characters to keep to.
function layOutWhole(data, room) {
  const measure = (text, size, weight = 400) => textWidth(text, `${weight} ${size}px ${room.font}`);
  const labelWidths = new Map();
  function labelWidth(axis) {
    if (axis.sentences) return clamp(0.17 * room.width, 150, 240);
    if (!labelWidths.has(axis)) labelWidths.set(axis, Math.max(...axis.labels.map((text) => measure(text, SIZES.label, 700))));
    return Math.max(labelWidths.get(axis), measure(axis.title, SIZES.small)) + 4;
  }
  const resultWidth = ({ subtitle, cell, against }) =>
    4 + Math.max(measure(subtitle, SIZES.result, 700), measure(cell, SIZES.column), measure(against?.title ?? "", SIZES.small));
  const titleWidth = (stage) =>
    12 + Math.max(measure(stage.title, SIZES.title, 700), data.outline ? 0 : measure(subtitleOf(stage), SIZES.small));

  let mostPanes = Infinity;
  function blocksOf(stage, cell, most = Infinity) {
    const [rows, columns] = [rowsOf(data, stage), columnsOf(data, stage)];
    if (!columns) {
      const least = {
        bars: 62,
        vectors: 56,
        words: rows && labelWidth(rows) + 8,
        result: stage.shape === "result" && resultWidth(stage),
      }[stage.shape];
      return [{ stage, rows, width: Math.max(least ?? 0, titleWidth(stage)), pane: 0 }];
    }
    const [count, panes] = [columns.labels.length, panesOf(data, stage)];
    const hasNotes = Object.keys(stage.notes).length > 0; // such cells are few, and worth their numbers
    const wanted = stage.kind === "mask" ? Math.min(cell, ROOMY_CELL) : Math.max(cell, hasNotes ? NUMBERED_CELL + 4 : 0);
    const fitting = Math.min(wanted, Math.max(most / count, NARROWEST_CELL));
    const step = Math.min(count, Math.max(Math.floor(most / fitting + 0.01), 1));
    const blocks = [];
    // A stage's views name its panes, the strongest first.
    const isLeftOut = (pane) => stage.views.slice(mostPanes).some((view) => view.endsWith(`-${pane + 1}`));
    for (let pane = 0; pane < panes; pane++) {
      if (isLeftOut(pane)) continue;
      for (let from = 0; from < count; from += step) {
        const shown = Math.min(step, count - from);
        const width = Math.max(shown * fitting, panes > 1 && most === Infinity ? 0 : titleWidth(stage));
        blocks.push({ stage, rows, columns, pane, from, shown, width, cell: Math.min(width / shown, WIDEST_CELL) });
      }
    }
    return blocks;
  }

  // Fills bands from left to right. Labels come first, and again wherever the rows change.
  function bandsOf(stages, cell, width) {
    const bands = [[]];
    for (const stage of stages) {
      const rows = rowsOf(data, stage);
      const labels = () => ({ rows, width: labelWidth(rows), gap: GAP });
      for (const block of blocksOf(stage, cell, width - (rows ? labelWidth(rows) + GAP + 16 : 0))) {
        const itemsAfter = (band) => {
          const lacksLabels = rows && rows !== band.findLast((item) => item.rows)?.rows;
          const gap = lacksLabels ? 6 : band.at(-1)?.stage === stage ? PANE_GAP : GAP;
          return [...(lacksLabels ? [labels()] : []), { ...block, gap }];
        };
        if (bands.at(-1).length && widthOf([...bands.at(-1), ...itemsAfter(bands.at(-1))]) > width) bands.push([]);
        bands.at(-1).push(...itemsAfter(bands.at(-1)));
      }
    }
    return bands;
  }

  // The widest cells with which these stages fit side by side.
  function oneBand(stages, narrowest) {
    for (let cell = WIDEST_CELL; cell >= narrowest; cell--) {
      const bands = bandsOf(stages, cell, Infinity);
      if (widthOf(bands[0]) <= room.width) return bands;
    }
    return null;
  }

  // Spare stages go before the cells get narrow, and then the weakest panes. After that it wraps.
  function chooseBands() {
    const inFocus = data.stages.filter((stage) => data.focusStages?.includes(stage.name));
    const keeping = (spare) => data.stages.filter((stage) => stage.spare <= spare || inFocus.includes(stage));
    const attempts = [
      [9, NUMBERED_CELL],
      [4, NUMBERED_CELL],
      [3, NUMBERED_CELL],
      [4, ROOMY_CELL],
      [3, ROOMY_CELL],
      [2, ROOMY_CELL],
      [1, ROOMY_CELL],
      [0, NARROWEST_CELL],
    ];
    for (const [spare, narrowest] of attempts) {
      const bands = oneBand(keeping(spare), narrowest);
      if (bands) return bands;
    }
    for (mostPanes = 4; mostPanes >= 2 && room.width > PHONE; mostPanes--) {
      const bands = oneBand(keeping(0), NARROWEST_CELL + 3);
      if (bands) return bands;
    }
    mostPanes = Infinity;
    const stages = inFocus.length && !data.outline ? inFocus : keeping(data.outline ? 9 : 4);
    const wrapped = [44, 36, NUMBERED_CELL].map((cell) => bandsOf(stages, cell, room.width));
    return oneBand(stages, ROOMY_CELL) ?? wrapped.reduce((best, other) => (other.length < best.length ? other : best));
  }

  // Column labels lie flat if they all fit, and else at the lowest slant that keeps them apart.
  function slantLabels(block) {
    const labels = block.columns.labels.slice(block.from, block.from + block.shown);
    const widths = labels.map((text) => (isWide(text) ? SIZES.column : measure(text, SIZES.column)));
    const longest = Math.max(...widths);
    const liesFlat = widths.every((one, i) =>
      [widths[i - 1], widths[i + 1]].every((next) => (one + (next ?? block.cell - 12)) / 2 + 4 <= block.cell + 1),
    );
    const stacked = Math.max(1, ...labels.filter(isWide).map((text) => text.length));
    block.slant = liesFlat || labels.every(isWide) ? 0 : block.cell >= 26 ? 32 : block.cell >= 17 ? 50 : 90;
    block.labelHeight = Math.max(longest * Math.sin((block.slant * Math.PI) / 180) + 10, 13 * stacked + 3);
    return block.labelHeight + (block.stage.above ? ABOVE_HEIGHT + 3 : 0) + (panesOf(data, block.stage) > 1 ? 15 : 0) + 4;
  }

  // The rows of an axis that are drawn: as many as there is room for, around the centre.
  function windowOf(axis, height, wrapped) {
    const [lowest, highest] = axis.sentences ? [2 * SENTENCE_LINE + 4, 3 * SENTENCE_LINE + 4] : [LOWEST_ROW, HIGHEST_ROW];
    const all = axis.labels.length;
    const fitting = all * (lowest - 2) <= height ? all : Math.max(Math.floor(height / lowest), axis.sentences ? 3 : FEWEST_ROWS);
    let count = axis.movable
      ? Math.min(all, wrapped ? (axis.sentences ? 5 : all <= 1.5 * WRAPPED_ROWS ? all : WRAPPED_ROWS) : fitting)
      : all;
    const middle = Math.max(
      axis.ranges.findLastIndex(([start]) => start <= room.centre),
      0,
    );
    let first = clamp(middle - Math.floor(count / 2), 0, all - count);
    if (axis.movable && room.stretch) {
      const inside = ([start, end]) => end > room.stretch[0] && start <= room.stretch[1];
      if (axis.ranges.some(inside)) [first, count] = [axis.ranges.findIndex(inside), axis.ranges.filter(inside).length];
    }
    const row = wrapped
      ? axis.sentences
        ? highest
        : count > WRAPPED_ROWS
          ? 18
          : 22
      : clamp(Math.floor(height / count), lowest - 2, highest);
    return { first, count, row };
  }

  const chosen = chooseBands();
  const drawn = new Set(chosen.flat().map((item) => item.stage?.name));
  const byName = new Map(data.stages.map((stage) => [stage.name, stage]));
  const sourcesOf = (stage) =>
    stage.after.flatMap((name) => (drawn.has(name) ? [name] : byName.has(name) ? sourcesOf(byName.get(name)) : []));
  let top = 0;
  const bands = chosen.map((items) => {
    spread(items, room.width, chosen.length > 1);
    const titles = titlesOf(items);
    const { wires, lanes } = wiresOf(titles, sourcesOf);
    const comesFrom =
      chosen.length > 1 && !data.outline ? [...new Set(sourcesOf(titles[0].stage))].map((name) => byName.get(name).title) : [];
    const titleTop = top + Math.max(lanes ? 5 + LANE * lanes : 2, comesFrom.length ? 18 : 0);
    const titleHeight = data.outline ? 26 : TITLE_HEIGHT;
    const blocks = items.filter((item) => item.columns);
    const bodyTop = titleTop + titleHeight + (data.outline ? 0 : Math.max(22, ...blocks.map(slantLabels)) + 2);
    const withRows = items.filter((item) => item.rows);
    for (const item of withRows) item.window = windowOf(item.rows, room.height - bodyTop - 2, chosen.length > 1);
    const bodyHeight = Math.max(data.outline ? 0 : 60, ...withRows.map(({ window }) => window.count * window.row));
    const band = { items, titles, wires, comesFrom, top, titleTop, titleHeight, bodyTop, bodyHeight };
    for (const item of items) item.band = band;
    top = bodyTop + bodyHeight + (data.outline ? 4 : 16);
    return band;
  });
  return {
    bands,
    items: chosen.flat(),
    width: room.width,
    height: bands.at(-1).bodyTop + bands.at(-1).bodyHeight + 2,
    measure,
    mostPanes,
  };
}

const subtitleOf = (stage) => (stage.isOff ? say("switched off") : stage.shape === "result" ? "" : stage.subtitle);

// A band's width, with room for a slanted label that leans out at its end.
const widthOf = (items) => sum(items.map((item) => item.gap + item.width)) - items[0].gap + (items.at(-1).columns ? 16 : 2);

// Shares out the width that is left: to the stages, then to the gaps, and the rest to the margins.
function spread(items, width, wrapped) {
  const growing = items.filter(
    ({ stage }) => stage?.shape === "bars" || (wrapped && ["vectors", "matrix"].includes(stage?.shape)),
  );
  const more = clamp((width - widthOf(items)) / (growing.length + (wrapped ? 0 : 2)), 0, 90);
  for (const item of growing) {
    item.width += item.columns ? clamp(item.shown * WIDEST_CELL - item.width, 0, more) : more;
    if (item.columns) item.cell = Math.min(item.width / item.shown, WIDEST_CELL);
  }
  const apart = items.slice(1).filter((item) => item.gap === GAP);
  const forGaps = Math.min((width - widthOf(items)) / apart.length, wrapped ? 8 : 34);
  for (const item of apart) item.gap += Math.max(forGaps, 0);
  let x = (wrapped ? 0 : Math.max(width - widthOf(items), 0) / 2) - items[0].gap + 1;
  for (const item of items) {
    item.x = x + item.gap;
    x = item.x + item.width;
  }
}

// One title spans the neighbouring blocks of a stage.
function titlesOf(items) {
  const titles = [];
  for (const { stage, x, width } of items.filter((item) => item.stage)) {
    if (titles.at(-1)?.stage === stage) titles.at(-1).width = x + width - titles.at(-1).x;
    else titles.push({ stage, x, width });
  }
  return titles;
}

// A wire to the next title is straight. One that passes others gets a lane above them.
function wiresOf(titles, sourcesOf) {
  const wires = titles.flatMap((title, to) =>
    [...new Set(sourcesOf(title.stage))]
      .map((name) => ({ from: titles.findIndex((other) => other.stage.name === name), to, lane: 0 }))
      .filter(({ from }) => from >= 0),
  );
  const passing = wires.filter(({ from, to }) => to - from > 1).sort((one, other) => one.to - one.from - (other.to - other.from));
  for (const wire of passing) {
    const crossed = passing.filter((other) => other.lane && other.from < wire.to && wire.from < other.to);
    wire.lane = 1 + Math.max(0, ...crossed.map((other) => other.lane));
  }
  return { wires, lanes: Math.max(0, ...passing.map((wire) => wire.lane)) };
}

// Draws a laid-out whole model as SVG. Every look is an attribute, so a saved file needs no styles.

// A cell is its stage's hue, as opaque as its value is large.
const WHOLE_COLOURS = {
  light: {
    paper: "#ffffff",
    ink: "#1f2933",
    muted: "#5f6b78",
    faint: "#d9dee5",
    lit: "#fff0b8",
    litEdge: "#d9a400",
    questionCell: "#f5a11f",
    negative: "#b5452b",
    changed: "#c2185b",
    plain: "#4a5561",
    passage: "#0b6ba8",
    question: "#a85d00",
    score: "#5b45b0",
    start: "#00795a",
    end: "#a8407c",
    keyword: "#b84f00",
  },
  dark: {
    paper: "#0f141a",
    ink: "#e6eaf0",
    muted: "#9aa5b1",
    faint: "#343e4a",
    lit: "#3d3517",
    litEdge: "#e8c547",
    questionCell: "#f2b63d",
    negative: "#f59a7e",
    changed: "#ff7eb3",
    plain: "#b3bdc8",
    passage: "#6db9f0",
    question: "#f2b63d",
    score: "#b0a0f5",
    start: "#4ad0a4",
    end: "#f09acb",
    keyword: "#ff9b52",
  },
};
const HUE_OF_TEXT = {
  context: "passage",
  candidate: "passage",
  b: "passage",
  question: "question",
  a: "question",
  answer: "start",
};
const STRONG = 0.68; // on a cell more opaque than this, a number has the paper's colour

const valueAt = (values, ...cell) => cell.reduce((part, i) => (Array.isArray(part) ? part[i] : part), values);
const signed = (text) => text.replace(/^-(0\.?0*)$/, "$1").replace("-", "−");

// A number as a cell has room for. It agrees with the longer one in the cell's arithmetic.
function shortNumber(stage, value) {
  if (stage.kind === "scores") return signed(value.toFixed([0.15, 1.5, 100].filter((limit) => stage.reach < limit).length));
  if (stage.reach < 0.1) return percent(value);
  return value < 0.005 ? "<1%" : value >= 0.995 ? ">99%" : `${Math.round(100 * value)}%`;
}

// 1 or -1 if a value is clearly above or below the one that it is compared with, and else 0.
function changeAt(stage, ...cell) {
  const [now, then] = [stage.values, stage.against?.values].map((values) => valueAt(values, ...cell));
  return now === null || (then ?? null) === null || Math.abs(now - then) < 0.05 * stage.reach ? 0 : Math.sign(now - then);
}

// The text alternative of a stage: its sentence, and where its largest value is.
function describeStage(data, stage) {
  const text = `${stage.title}. ${stage.says}`;
  if (!["bars", "matrix"].includes(stage.shape) || stage.kind === "mask") return text;
  const largest = (values) => Math.max(...[values].flat(2).map((value) => value ?? -Infinity));
  const maxima = stage.values.map(largest);
  const row = maxima.indexOf(Math.max(...maxima));
  if (!Number.isFinite(maxima[row])) return text;
  const word = data.axes[stage.axes[0]].labels[row];
  return `${text} ${say("Largest: {value}, at “{word}”.", { value: shortNumber(stage, maxima[row]), word })}`;
}

// Gives the SVG, and `light(keys, spot)`, which lights the paths of some words and frames one cell.
function drawWhole(data, layout, colours, font) {
  const { width, height, measure } = layout;
  const svg = svgElement(null, "svg", {
    viewBox: `0 0 ${width} ${height}`,
    width,
    height,
    "font-family": font,
    fill: colours.ink,
  });
  const [guides, lights, words, wires] = [0, 1, 2, 3].map(() => svgElement(svg, "g"));
  const groups = new Map(); // by stage name
  const labels = []; // each label's key and element

  const box = (parent, x, y, boxWidth, boxHeight, look) =>
    svgElement(parent, "rect", { x, y, width: Math.max(boxWidth, 0), height: boxHeight, rx: 3, ...look });
  const write = (parent, text, x, y, size, look = {}) =>
    Object.assign(svgElement(parent, "text", { x, y: y + 0.35 * size, "font-size": size, ...look }), { textContent: text });
  const centred = { "text-anchor": "middle" };
  const hueOf = (stage, value) => (value < 0 ? colours.negative : (colours[`${stage.hue}Cell`] ?? colours[stage.hue]));
  const strengthOf = (stage, value) => clamp(Math.abs(value) / stage.reach, 0, 1);

  function groupOf(stage) {
    if (!groups.has(stage.name)) {
      groups.set(
        stage.name,
        svgElement(svg, "g", { "data-stage": stage.name, role: "group", "aria-label": describeStage(data, stage) }),
      );
    }
    return groups.get(stage.name);
  }

  function writeLabel(parent, axis, position, x, y, size, look) {
    const [start, end] = axis.ranges[position];
    const part = axis.parts[position];
    const label = write(parent, axis.labels[position], x, y, size, { fill: colours[HUE_OF_TEXT[part] ?? "muted"], ...look });
    label.dataset.key = axis.keys[position];
    if (!axis.sentences && data.silenced.some(([text, from, to]) => text === part && from < end && start < to)) {
      label.setAttribute("text-decoration", "line-through");
      label.setAttribute("fill", colours.changed);
    }
    labels.push(label);
    return label;
  }

  function eachRow({ window, band }, draw) {
    for (let i = 0; i < window.count; i++) draw(window.first + i, band.bodyTop + i * window.row, window.row);
  }

  // A sentence is wrapped into the lines that its row has room for.
  function wrap(label, item, rowHeight) {
    const lines = [""];
    for (const { segment } of new Intl.Segmenter(undefined, { granularity: "word" }).segment(label.textContent)) {
      if (segment.trim() && measure(`${lines.at(-1)}${segment}…`, SIZES.column, 700) > item.width) lines.push("");
      lines[lines.length - 1] += segment;
    }
    const shown = lines.slice(0, Math.floor((rowHeight - 2) / SENTENCE_LINE));
    if (shown.length < lines.length) shown.push(`${shown.pop().trim()}…`);
    label.textContent = "";
    shown.forEach((line, i) => {
      const dy = i ? SENTENCE_LINE : (-SENTENCE_LINE * (shown.length - 1)) / 2;
      svgElement(label, "tspan", { x: item.x + item.width, dy }).textContent = line.trim();
    });
  }

  function drawRowLabels(item) {
    const { rows, x, band } = item;
    const last = band.items.findLast((other) => other.rows === rows);
    item.path = [x, last.x + last.width + 1]; // from where to where a word's row is lit
    write(words, rows.title, x + item.width, band.bodyTop - 10, SIZES.small, { "text-anchor": "end", fill: colours.muted });
    eachRow(item, (row, y, rowHeight) => {
      const line = { stroke: colours.faint, "stroke-opacity": 0.7, d: `M${x + item.width + 4} ${y + rowHeight / 2}H${last.x}` };
      svgElement(guides, "path", line);
      const size = rows.sentences ? SIZES.column : SIZES.label;
      const label = writeLabel(words, rows, row, x + item.width, y + rowHeight / 2, size, { "text-anchor": "end" });
      if (rows.sentences) wrap(label, item, rowHeight);
    });
  }

  // The units of one vector, side by side or, if `upright`, one under the other.
  function drawStrip(group, stage, units, x, y, stripWidth, stripHeight, upright, changed) {
    box(group, x, y, stripWidth, stripHeight, { fill: colours.paper, rx: 0 });
    const [unitWidth, unitHeight] = upright ? [stripWidth, stripHeight / units.length] : [stripWidth / units.length, stripHeight];
    units.forEach((value, i) => {
      const opacity = value === null ? 0 : 0.08 + 0.77 * clamp(0.5 + value / stage.reach / 2, 0, 1) ** 1.6;
      const look = { fill: colours[stage.hue], "fill-opacity": opacity.toFixed(2), rx: 0, "shape-rendering": "crispEdges" };
      box(group, x + (upright ? 0 : i * unitWidth), y + (upright ? i * unitHeight : 0), unitWidth, unitHeight, look);
    });
    const share = units.filter((_, i) => changed(i)).length / units.length;
    if (share)
      box(group, x - 1, y - 1, stripWidth + 2, stripHeight + 2, {
        fill: "none",
        stroke: colours.changed,
        "stroke-width": 0.5 + 1.5 * share,
        rx: 2,
      });
  }

  function drawBars(group, block) {
    const { stage, x } = block;
    const lowest = Math.min(0, ...stage.values, ...(stage.against?.values ?? [])) / stage.reach;
    const scale = block.width / (1 - lowest) / stage.reach;
    const zero = x - lowest * stage.reach * scale;
    eachRow(block, (row, y, rowHeight) => {
      const value = stage.values[row];
      if (value === null) return;
      const thickness = Math.min(rowHeight - 3, 20);
      const top = y + (rowHeight - thickness) / 2;
      const bar = (length, look) =>
        box(group, zero + Math.min(length * scale, 0), top, Math.max(Math.abs(length * scale), 1), thickness, { rx: 2, ...look });
      const isDropped = stage.ringed.length && !stage.ringed.includes(String(row));
      box(group, x, top, block.width, thickness, { fill: colours.paper });
      box(group, x, top, block.width, thickness, { fill: colours[stage.hue], "fill-opacity": 0.06 });
      bar(value, { fill: hueOf(stage, value), "fill-opacity": isDropped ? 0.3 : 1 });
      if (changeAt(stage, row)) bar(stage.against.values[row], { fill: "none", stroke: colours.changed, "stroke-width": 1.5 });
      if (stage.ringed.length && !isDropped)
        box(group, x - 2, top - 2, block.width + 4, thickness + 4, {
          fill: "none",
          stroke: colours.ink,
          "stroke-width": 1.5,
          rx: 4,
        });
      if (stage.kind !== "scores" && value < 0.04 * stage.reach) return;
      const text = shortNumber(stage, value);
      const end = zero + Math.max(value * scale, 0);
      const fitsBeside = end + measure(text, SIZES.small) + 4 <= x + block.width;
      const look = fitsBeside ? {} : { "text-anchor": "end", fill: isDropped ? colours.ink : colours.paper };
      if (fitsBeside || value * scale > measure(text, SIZES.small) + 3)
        write(group, text, end + (fitsBeside ? 3 : -3), y + rowHeight / 2, SIZES.small, look);
    });
    if (stage.threshold !== null) {
      const d = `M${zero + stage.threshold * scale} ${block.band.bodyTop - 8}v${block.window.count * block.window.row + 8}`;
      svgElement(group, "path", { d, stroke: colours.keyword, "stroke-width": 1.5, "stroke-dasharray": "4 3" });
    }
  }

  function drawColumnHeads(group, block) {
    const { stage, columns, cell, slant, band } = block;
    const above = stage.above;
    const foot = band.bodyTop - 3 - (above ? ABOVE_HEIGHT + 3 : 0);
    for (let column = block.from; column < block.from + block.shown; column++) {
      const middle = block.x + (column - block.from + 0.5) * cell;
      const text = columns.labels[column];
      if (isWide(text) && text.length > 1) {
        writeLabel(group, columns, column, middle, foot - 4, SIZES.column, { "writing-mode": "tb", "text-anchor": "end" });
      } else {
        const look =
          slant && !isWide(text) ? { transform: `rotate(${-slant} ${middle} ${foot - 3})`, dx: slant < 90 ? -3 : 0 } : centred;
        writeLabel(group, columns, column, middle, foot - (look === centred ? 7 : 3), SIZES.column, look);
      }
      if (!above) continue;
      const thickness = Math.min(cell - 4, 16);
      const [left, top, value] = [middle - thickness / 2, foot + 3, above.values[column]];
      if (above.shape === "vectors") {
        drawStrip(groupOf(above), above, value, left, top, thickness, ABOVE_HEIGHT, true, (unit) =>
          changeAt(above, column, unit),
        );
      } else {
        const length = Math.max(strengthOf(above, value) * ABOVE_HEIGHT, 1);
        box(groupOf(above), left, top, thickness, ABOVE_HEIGHT, { fill: colours[above.hue], "fill-opacity": 0.08, rx: 2 });
        box(groupOf(above), left, top + ABOVE_HEIGHT - length, thickness, length, { fill: colours[above.hue], rx: 2 });
      }
    }
    const before = band.items[band.items.indexOf(block) - 1];
    if (above && before?.stage?.shape === "vectors") {
      const look = { "text-anchor": "end", fill: colours.question };
      write(words, `${columns.title} →`, block.x - 2, foot + 3 + ABOVE_HEIGHT / 2, SIZES.column, look);
    }
    if (panesOf(data, stage) > 1) {
      const name = `${data.axes[stage.axes[2]].title} ${block.pane + 1}/${panesOf(data, stage)}`;
      write(group, name, block.x + block.width / 2, band.titleTop + band.titleHeight + 10, SIZES.small, {
        ...centred,
        fill: colours.muted,
      });
    }
  }

  function drawMatrix(group, block) {
    const { stage, cell, pane } = block;
    drawColumnHeads(group, block);
    box(group, block.x, block.band.bodyTop, block.shown * cell, block.window.count * block.window.row, { fill: colours.paper });
    eachRow(block, (row, y, rowHeight) => {
      for (let column = block.from; column < block.from + block.shown; column++) {
        const value = valueAt(stage.values, row, column, pane);
        if (value === null) continue;
        const x = block.x + (column - block.from) * cell;
        const isClosed = stage.kind === "mask" && !value;
        const opacity = 0.06 + 0.94 * strengthOf(stage, value);
        box(
          group,
          x + 1,
          y + 1,
          cell - 2,
          rowHeight - 2,
          isClosed
            ? { fill: colours.muted, "fill-opacity": 0.17 }
            : { fill: hueOf(stage, value), "fill-opacity": opacity.toFixed(2) },
        );
        const text = shortNumber(stage, value);
        const isWorthIt = stage.kind === "scores" ? value !== 0 : stage.kind !== "mask" && value >= 0.2 * stage.reach;
        const isBright = colours === WHOLE_COLOURS.light && hueOf(stage, value) === colours.questionCell;
        const fill = opacity > STRONG && !isBright ? colours.paper : colours.ink;
        const hasNumber = isWorthIt && cell >= NUMBERED_CELL && measure(text, SIZES.small) <= cell + 1;
        const size = cell >= 38 && rowHeight >= 20 ? SIZES.label : SIZES.small;
        if (hasNumber) write(group, text, x + cell / 2, y + rowHeight / 2, size, { ...centred, fill });
        if (stage.ringed.includes([row, column, pane].slice(0, stage.axes.length).join())) {
          box(group, x, y, cell, rowHeight, { fill: "none", stroke: colours.keyword, "stroke-width": 2.5, rx: 6 });
        }
        const change = changeAt(stage, row, column, pane);
        if (change) {
          const d = `M${x + cell - 8} ${y + 4 + 3 * change}h8l-4 ${-6 * change}z`;
          svgElement(group, "path", {
            d,
            fill: colours.changed,
            stroke: colours.paper,
            "stroke-width": 0.7,
            class: "mrc-change",
          });
        }
      }
    });
  }

  function drawBlock(block) {
    const { stage, x, band } = block;
    const group = groupOf(stage);
    if (stage.shape === "matrix") drawMatrix(group, block);
    if (stage.shape === "bars") drawBars(group, block);
    if (stage.shape === "vector") {
      drawStrip(group, stage, stage.values, x + block.width / 2 - 11, band.bodyTop, 22, band.bodyHeight, true, (unit) =>
        changeAt(stage, unit),
      );
    }
    if (stage.shape === "vectors") {
      eachRow(block, (row, y, rowHeight) => {
        const thickness = Math.min(rowHeight - 5, 15);
        drawStrip(group, stage, stage.values[row], x, y + (rowHeight - thickness) / 2, block.width, thickness, false, (unit) =>
          changeAt(stage, row, unit),
        );
      });
    }
    if (stage.shape === "words") {
      eachRow(block, (row, y, rowHeight) => {
        const isMarked = stage.values[row] > 0;
        if (isMarked) box(group, x, y + 1, block.width, rowHeight - 2, { fill: colours[stage.hue] });
        if (changeAt(stage, row) < 0)
          box(group, x, y + 1, block.width, rowHeight - 2, { fill: "none", stroke: colours.changed, "stroke-width": 1.5 });
        const look = isMarked ? { fill: colours.paper, "font-weight": 700 } : { fill: colours.muted };
        write(group, block.rows.labels[row], x + 6, y + rowHeight / 2, SIZES.label, look);
      });
    }
    if (stage.shape === "result") {
      const middle = x + block.width / 2;
      write(group, stage.subtitle, middle, band.bodyTop + 12, SIZES.result, {
        ...centred,
        "font-weight": 700,
        fill: colours[stage.hue],
      });
      write(group, stage.cell, middle, band.bodyTop + 34, SIZES.column, centred);
      if (stage.against)
        write(group, stage.against.title, middle, band.bodyTop + 51, SIZES.small, { ...centred, fill: colours.changed });
    }
  }

  function drawTitle({ stage, x, width: titleWidth }, band) {
    const { titleTop: top, titleHeight } = band;
    box(groupOf(stage), x, top, titleWidth, band.bodyTop + band.bodyHeight - top, { fill: "#000", "fill-opacity": 0 });
    const title = svgElement(groupOf(stage), "g", {
      class: "mrc-stage-title",
      tabindex: 0,
      role: "button",
    });
    const isCurrent = stage.views.includes(data.opened) || data.focusStages?.includes(stage.name);
    const hue = colours[stage.hue];
    const look = {
      fill: hue,
      "fill-opacity": isCurrent ? 0.24 : 0.11,
      stroke: hue,
      "stroke-opacity": isCurrent ? 1 : 0,
      "stroke-width": 1.5,
      rx: 8,
    };
    box(title, x, top, titleWidth, titleHeight, look);
    const panes = { shown: layout.mostPanes, count: panesOf(data, stage) };
    const cut = panes.shown < panes.count && say("the strongest {shown} of {count} slices", panes);
    const subtitle = data.outline ? "" : cut || subtitleOf(stage);
    write(title, stage.title, x + titleWidth / 2, top + (subtitle ? 11.5 : titleHeight / 2), SIZES.title, {
      ...centred,
      "font-weight": 700,
    });
    if (subtitle)
      write(title, subtitle, x + titleWidth / 2, top + 26, SIZES.small, {
        ...centred,
        fill: stage.isOff ? colours.changed : colours.ink,
        opacity: 0.85,
      });
  }

  function drawWire({ from, to, lane }, { titles, titleTop, titleHeight }) {
    const [source, target] = [titles[from], titles[to]];
    const look = {
      fill: "none",
      stroke: colours[source.stage.hue],
      "stroke-opacity": 0.75,
      "stroke-width": 1.5,
      "stroke-linejoin": "round",
      "stroke-linecap": "round",
    };
    if (!lane) {
      const d = `M${source.x + source.width + 2} ${titleTop + titleHeight / 2}H${target.x - 3}m-4 -4l4 4l-4 4`;
      return svgElement(wires, "path", { d, ...look });
    }
    const leaves = source.x + source.width - Math.min(4 + 8 * lane, source.width / 2);
    const arrives = target.x + Math.min(4 + 10 * lane, target.width - 6);
    const y = titleTop - 3 - LANE * lane;
    const d = `M${leaves} ${titleTop}V${y + 5}q0 -5 5 -5H${arrives - 5}q5 0 5 5V${titleTop - 1}m-3.5 -4l3.5 4l3.5 -4`;
    return svgElement(wires, "path", { d, ...look });
  }

  for (const band of layout.bands) {
    for (const title of band.titles) drawTitle(title, band);
    for (const wire of band.wires) drawWire(wire, band);
    if (band.comesFrom.length) {
      write(wires, `↓ ${band.comesFrom.join(" + ")}`, 2, band.top + 7, SIZES.small, { fill: colours.muted });
    }
    for (const item of data.outline ? [] : band.items) (item.stage ? drawBlock : drawRowLabels)(item);
  }
  const frames = svgElement(svg, "g", { fill: "none", stroke: colours.ink, "stroke-width": 2, "pointer-events": "none" });

  function lightUp(...place) {
    box(lights, ...place, { fill: colours.lit, rx: 5, class: "mrc-lit" });
    box(frames, ...place, { stroke: colours.litEdge, "stroke-width": 1.2, rx: 5 });
  }

  function light(keys, spot) {
    lights.replaceChildren();
    frames.replaceChildren();
    for (const label of labels) label.setAttribute("font-weight", keys.includes(label.dataset.key) ? 700 : 400);
    for (const item of data.outline ? [] : layout.items) {
      const { band, window, stage } = item;
      const rowTop = (row) => band.bodyTop + (row - window.first) * window.row;
      const columnLeft = (column) => item.x + (column - item.from) * item.cell;
      const frame = (row, column) =>
        item.columns
          ? box(frames, columnLeft(column), rowTop(row), item.cell, window.row, { rx: 4 })
          : box(frames, item.x - 2, rowTop(row), item.width + 4, window.row, { rx: 4 });
      for (const key of keys) {
        const row = item.path ? positionOf(item.rows, key) : -1;
        if (row >= 0 && row >= window.first && row < window.first + window.count) {
          lightUp(item.path[0], rowTop(row), item.path[1] - item.path[0], window.row);
        }
        const column = item.columns ? positionOf(item.columns, key) : -1;
        if (column >= 0 && column >= item.from && column < item.from + item.shown) {
          const top = band.bodyTop - (stage.above ? ABOVE_HEIGHT + 5 : 2);
          lightUp(columnLeft(column), top, item.cell, rowTop(window.first + window.count) + 2 - top);
        }
      }
      for (const [cell, note] of Object.entries(stage?.notes ?? {})) {
        if (keys.length && keys.every((key) => note.keys.includes(key))) frame(...cell.split(",").map(Number));
      }
      if (spot?.item === item && stage && spot.row !== undefined) frame(spot.row, spot.column);
    }
  }

  // Fades all stages but these. If none is drawn, all are at full strength.
  function emphasise(names) {
    const fades = names.some((name) => groups.has(name));
    for (const [name, group] of groups) group.setAttribute("opacity", fades && !names.includes(name) ? 0.28 : 1);
  }
  return { svg, light, emphasise, groups };
}

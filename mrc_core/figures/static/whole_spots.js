// Finding a spot of the whole model, and what is said about it: its arithmetic and its edits.
//
// A spot has the `item` of the layout that it lies in, and a `row`, a `column`, both or neither.

const TERMS_LISTED = 5;

const isDrawn = ({ first, count }, row) => row >= first && row < first + count;
const keysAt = (spot) => [spot?.item.rows?.keys[spot.row], spot?.item.columns?.keys[spot.column]].filter(Boolean);

// A pin is kept as [stage, row's key, column's key, pane], which holds for any layout.
const addressOf = ({ item, row, column }) => [item.stage?.name, item.rows?.keys[row], item.columns?.keys[column], item.pane];
const isSameSpot = (one, other) => one && other && addressOf(one).join() === addressOf(other).join();

function spotOf(layout, [name, rowKey, columnKey, pane] = []) {
  for (const item of layout.items) {
    if ((rowKey && !item.window) || item.stage?.name !== name || (item.pane ?? 0) !== (pane ?? 0) || !(name || rowKey)) continue;
    const [row, column] = [
      [item.rows, rowKey],
      [item.columns, columnKey],
    ].map(([axis, key]) => (key ? (axis?.keys.indexOf(key) ?? -1) : undefined));
    if ((!rowKey || isDrawn(item.window, row)) && (!columnKey || isDrawn({ first: item.from, count: item.shown }, column)))
      return { item, row, column };
  }
  return null;
}

function spotUnder(layout, event) {
  const frame = event.currentTarget.getBoundingClientRect();
  const zoom = frame.width / layout.width;
  const [x, y] = [(event.clientX - frame.left) / zoom, (event.clientY - frame.top) / zoom];
  const band = layout.bands.findLast((one) => y >= one.top);
  const name = event.target.closest("[data-stage]")?.dataset.stage;
  const distance = (item) => Math.max(item.x - x, x - item.x - item.width, 0);
  const labelled = event.target.dataset.key && name ? band?.items.filter((item) => item.stage?.name === name) : band?.items;
  const item = labelled?.reduce((best, other) => (distance(other) < distance(best) ? other : best));
  if (!item || distance(item) > 40) return null;
  if (y < band.titleTop + band.titleHeight || !item.window) return item.stage && !distance(item) ? { item } : null;
  let column;
  if (item.columns) {
    const pointed = item.columns.keys.indexOf(event.target.dataset.key);
    column = pointed >= 0 ? pointed : item.from + clamp(Math.floor((x - item.x) / item.cell), 0, item.shown - 1);
  }
  if (y < band.bodyTop) return item.stage ? { item, column } : null;
  const row = item.window.first + Math.floor((y - band.bodyTop) / item.window.row);
  return isDrawn(item.window, row) ? { item, row, column } : null;
}

// A stage's first view, or that of the pane in which a cell lies.
function viewAt({ item: { stage, pane }, row }) {
  return (row !== undefined && stage?.views.find((view) => view.endsWith(`-${pane + 1}`))) || stage?.views[0];
}

const decimal = (value) => signed(value.toFixed(2));

function longNumber(stage, value) {
  if (stage.kind === "mask") return value ? say("Yes") : say("No");
  if (stage.kind === "scores") return stage.reach < 0.15 ? shortNumber(stage, value) : decimal(value);
  return value === 0 ? "0%" : percent(value);
}

function cellSentence(stage, words) {
  const name = [words.row, words.column].filter(Boolean).join(" × ");
  return stage.cell ? filled(stage.cell, words) : say("{name}: {text}", { name, text: words.value });
}

// Each gives the pieces of a line, and the value that the line comes to.
const WORKINGS = {
  softmax({ parts: [scores], totals }, { row, column }) {
    const line = column === undefined ? scores : scores[row];
    const own = line[column ?? row];
    const total = valueAt(totals, row);
    const power = (score) => ["e", element("sup", "", decimal(score))];
    const byScore = line.map((_, i) => i).sort((one, other) => line[other] - line[one]);
    const listed = byScore.slice(0, TERMS_LISTED).sort((one, other) => one - other);
    const terms = listed.flatMap((i, place) => [place ? " + " : "", ...power(line[i])]);
    const value = Math.exp(own - total);
    return [[...power(own), " ÷ (", ...terms, line.length > TERMS_LISTED ? " + …" : "", `) ≈ ${percent(value)}`], value];
  },
  max({ parts: [scores] }, { row }, value) {
    return [[`max(${scores[row].map(decimal).join(", ")}) = ${decimal(value)}`], value];
  },
  sum({ parts: [forRows, forColumns] }, { row, column }, value) {
    const [first, second] = [forRows[row], forColumns[column]];
    const product = Number(value.toFixed(2)) - Number(first.toFixed(2)) - Number(second.toFixed(2));
    const terms = { first: decimal(first), second: decimal(second), product: decimal(product) };
    const line = say("{first} (passage word) + {second} (question word) + {product} (their product)", terms);
    return [[`${line.replaceAll("+ −", "− ")} = ${decimal(value)}`], value];
  },
};

// The lines of a card. Each is a list of texts and elements.
function linesAbout(spot) {
  const { item, row, column } = spot;
  const { stage } = item;
  if (!stage || (row === undefined && column !== undefined)) {
    const word = stage ? item.columns.labels[column] : item.rows.labels[row];
    const above = stage?.above;
    if (above?.shape !== "bars") return [[element("b", "", word)]];
    return [[cellSentence(above, { row: word, value: longNumber(above, above.values[column]) })]];
  }
  const about = [[element("b", "", `${stage.title} `), stage.says]];
  if (row === undefined || stage.shape === "words") return about;
  const value = valueAt(stage.values, row, ...(item.columns ? [column, item.pane] : []));
  if (value === null) return [[say("This stage is recorded only where the answer was read.")]];
  if (stage.shape === "vectors") {
    return [[element("b", "", `${item.rows.labels[row]} `), `[${value.slice(0, 6).map(decimal).join(", ")}, …]`], [stage.says]];
  }
  const words = { row: item.rows.labels[row], column: item.columns?.labels[column], value: longNumber(stage, value) };
  const lines = [[cellSentence(stage, words)]];
  if (stage.working) {
    const [pieces, worked] = WORKINGS[stage.working.rule](stage.working, spot, value);
    lines.push(pieces);
    if (Math.abs(worked - value) > 0.001) lines.push([say("An edit then made it {value}.", words)]);
  }
  const note = stage.notes[`${row},${column}`];
  if (note) lines.push([note.text]);
  const earlier = valueAt(stage.against?.values, row, column, item.pane) ?? null;
  if (earlier !== null) lines.push([say("{name}: {text}", { name: stage.against.title, text: longNumber(stage, earlier) })]);
  return lines;
}

// How an edit names a word: "context=0-9". Null for a label that is no word of the user's.
function placeOf(axis, position) {
  const [start, end] = axis?.ranges[position] ?? [];
  return end > start && !axis.sentences ? `${axis.parts[position]}=${start}-${end}` : null;
}

// The edits that apply to a spot, as pairs of a label and the edit's spelling.
function editsAt(data, { item, row, column }) {
  const { stage } = item;
  const [axis, position] = row === undefined ? [item.columns, column] : [item.rows, row];
  const edits = [];
  if (stage?.edit && row !== undefined) {
    const places = { row: placeOf(item.rows, row), column: placeOf(item.columns, column), pane: item.pane + 1 };
    const edit = filled(stage.edit, { ...places, number: item.columns?.numbers[column] });
    if (!edit.includes("null")) edits.push([say("Silence this value"), `silence:${edit}`], [say("Boost it"), `boost:${edit}`]);
  } else if (placeOf(axis, position) && data.editable.includes(axis.parts[position])) {
    const edit = `word:${placeOf(axis, position)}`;
    edits.push([say("Silence “{word}”", { word: axis.labels[position] }), `silence:${edit}`], [say("Boost it"), `boost:${edit}`]);
  }
  const switches = [stage?.switch, row === undefined ? stage?.above?.switch : null].filter(Boolean);
  return [...edits, ...switches.map(({ label, edit }) => [label, edit])];
}

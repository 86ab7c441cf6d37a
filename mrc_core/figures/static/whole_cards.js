// What the whole model says about a spot: a cell's arithmetic, and the edits that apply to it.
//
// A spot has the `item` of the layout that it lies in, and a `row`, a `column`, both or neither.

const TERMS_LISTED = 5;

const decimal = (value) => signed(value.toFixed(2));

function longNumber(stage, value) {
  if (stage.kind === "mask") return value ? say("Yes") : say("No");
  if (stage.kind === "scores") return decimal(value);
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

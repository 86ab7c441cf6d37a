// One SVG picture of what is on screen: a title, the result, the tinted texts and a figure.
// `wishes` may hold `millimetres` (the width), `stretch` (the keys of a first and a last word),
// `withTexts`, `withFigure`, and `unedited` for the tint of the pass without the edits.

const PIXELS_IN_A_MILLIMETRE = 96 / 25.4;
const PICTURE_FONT = "Helvetica, Arial, 'Noto Sans CJK SC', 'PingFang SC', 'Microsoft YaHei', sans-serif";
const TYPE = 13; // pixels, as in the figures
const LINE = 21;
const EDGE = 4;
const NARROWEST_COLUMN = 17;
const NUMBERED_COLUMN = 44;
const PIN_COLOUR = "#e69f00";

const NOT_IN_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

const typeWidth = (text, bold) => textWidth(text, `${bold ? "bold " : ""}${TYPE}px ${PICTURE_FONT}`);

// The positions of an axis that lie in the stretch, or null if the axis is not along that text.
function positionsIn(keys, stretch) {
  if (!stretch || !keys) return null;
  const [[part, first], [, last]] = stretch.map((key) => key.split(":"));
  const isInside = (key) => key.startsWith(`${part}:`) && +key.split(":")[1] >= +first && +key.split(":")[1] <= +last;
  const from = keys.findIndex(isInside);
  return from < 0 ? null : [from, keys.findLastIndex(isInside)];
}

// Narrows the columns of words, and slants their labels where they no longer fit.
function fitColumns(layout, data, count, width) {
  const { margin, xaxis } = layout;
  const [from, to] = xaxis.range.map((edge) => edge + 0.5);
  const longest = Math.max(...xaxis.ticktext.slice(from, to).map((label) => typeWidth(label)));
  const now = (layout.width - margin.l - margin.r) / xaxis.ticktext.length;
  const column = Math.min(now, Math.max((width - margin.l - 8) / count, NARROWEST_COLUMN));
  if (!xaxis.tickangle && longest > column - 3) {
    xaxis.tickangle = -55;
    margin[xaxis.side === "top" ? "t" : "b"] += 0.8 * longest - 8;
    layout.height += 0.8 * longest - 8;
  }
  if (column < now && column < NUMBERED_COLUMN) {
    for (const mark of data) Object.assign(mark, { texttemplate: "", textposition: "none" });
  }
  const headings = (layout.annotations ?? []).map((note) => (note.xshift ?? 0) + typeWidth(note.text.replace(/<.*?>/g, ""), true));
  layout.width = margin.l + Math.max(count * column, ...headings) + 8;
  margin.r = layout.width - margin.l - count * column;
}

// The plot's own data and layout, with the pin's frames, cut to the stretch and fitted to `width`.
function fittedFigure(plot, stretch, width) {
  const layout = JSON.parse(JSON.stringify(plot.layout));
  const data = plot.data.map((mark) => ({ ...mark }));
  const frameLook = { type: "rect", line: { color: PIN_COLOUR, width: 2 }, fillcolor: "rgba(0,0,0,0)" };
  layout.shapes = [...(layout.shapes ?? []), ...(plot.mrcFrames ?? []).map((frame) => ({ ...frame, ...frameLook }))];
  const links = linksOf(plot);
  if (!width || layout.xaxis2) return { data, layout };
  if (!links?.x) {
    const { l: left, r: right } = plot._fullLayout._size;
    if (layout.xaxis?.visible !== false) layout.width = Math.min(layout.width, Math.max(width, left + right + 200));
    return { data, layout };
  }
  const [from, to] = positionsIn(links.x, stretch) ?? [0, links.x.length - 1];
  layout.xaxis.range = [from - 0.5, to + 0.5];
  const rows = links.y2 ? null : positionsIn(links.y, stretch);
  if (rows) {
    const row = (layout.height - layout.margin.t - layout.margin.b) / links.y.length;
    layout.height -= row * (links.y.length - (rows[1] - rows[0] + 1));
    layout.yaxis.range = [rows[1] + 0.5, rows[0] - 0.5];
  }
  fitColumns(layout, data, to - from + 1, width);
  return { data, layout };
}

const plainPieces = (text, look = {}) =>
  [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)].map(({ segment }) => ({ text: segment, ...look }));

// A text's words, each with the tint and the marks that the page has given it.
function piecesOf(box, stretch) {
  let pieces = [];
  const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const holder = walker.currentNode.parentElement;
    const isIn = (selector) => Boolean(holder.closest(selector));
    const look = {
      key: holder.dataset.key,
      tint: holder.matches(".mrc-word, .mrc-tinted") ? getComputedStyle(holder).backgroundColor : null,
      bold: isIn(".answer, .keyword"),
      under: isIn(".answer, .source") ? "#009e73" : isIn(".keyword, .rival1") ? "#d55e00" : isIn(".rival2") ? "#9467d8" : isIn(".guess") ? "#8a94a0" : null,
      over: isIn(".gold") ? PIN_COLOUR : null,
      pinned: isIn(".mrc-pinned"),
      faint: isIn(".dropped"),
    };
    const text = walker.currentNode.textContent;
    pieces.push(...(look.key ? [{ text, ...look }] : plainPieces(text, look)));
  }
  const kept = positionsIn(pieces.map((piece) => piece.key ?? ""), stretch);
  if (!kept) return pieces;
  const before = kept[0] > 0 ? plainPieces("… ") : [];
  const after = pieces.slice(kept[1] + 1).some((piece) => piece.text.trim()) ? plainPieces(" …") : [];
  return [...before, ...pieces.slice(kept[0], kept[1] + 1), ...after];
}

function paragraphsOf(prose, stretch) {
  const lead = (label) => plainPieces(`${label.textContent}  `, { bold: true });
  const results = [...prose.querySelectorAll(".mrc-result")].map(({ children: [label, ...rest] }) => [
    ...lead(label),
    ...plainPieces(rest.filter((part) => !part.matches(".mrc-runners")).map((part) => part.textContent).join("  ")),
  ]);
  const texts = [...prose.querySelectorAll(".mrc-text")].map((box) => [...lead(box.previousSibling), ...piecesOf(box, stretch)]);
  const tint = prose.dataset.tint ? [plainPieces(prose.dataset.tint)] : [];
  return [...results, ...texts, ...tint];
}

// Sets the pieces in lines from `top` on, and gives the height that is reached.
function setParagraph(svg, pieces, top, width, ink) {
  let [x, y] = [EDGE, top];
  for (const { text, tint, bold, under, over, pinned, faint } of pieces) {
    const isBlank = !text.trim();
    const size = typeWidth(isBlank ? " " : text, bold);
    if (!isBlank && x > EDGE && x + size > width - EDGE) [x, y] = [EDGE, y + LINE];
    const bar = (at, height, look) => svgElement(svg, "rect", { x, y: y + at, width: size, height, ...look });
    if (tint) {
      const [red, green, blue, opacity = 1] = tint.match(/[\d.]+/g).map(Number);
      if (opacity) bar(2, 17, { fill: `rgb(${red}, ${green}, ${blue})`, "fill-opacity": opacity });
    }
    if (under) bar(18, 2, { fill: under });
    if (over) bar(0.5, 2, { fill: over, class: "gold" });
    if (pinned) bar(2, 17, { fill: "none", stroke: ink, "stroke-dasharray": "3 2", class: "pin" });
    const look = { fill: ink, "font-weight": bold ? "bold" : "normal", opacity: faint ? 0.4 : 1 };
    if (!isBlank) svgElement(svg, "text", { x, y: y + 15, ...look }).textContent = text;
    x += size;
  }
  return y + LINE + 3;
}

// A Plotly figure as `svg`, with its size, its colours and the size of its type.
async function plotlyFigure(plot, stretch, asked) {
  const figure = fittedFigure(plot, stretch, asked);
  const size = { width: figure.layout.width, height: figure.layout.height };
  const drawn = await Plotly.toImage(figure, { format: "svg", imageDataOnly: true, ...size });
  const svg = new DOMParser().parseFromString(drawn.replace(NOT_IN_XML, ""), "image/svg+xml").documentElement;
  return { svg, ...size, paper: plot._fullLayout.paper_bgcolor, ink: plot._fullLayout.font.color, type: TYPE };
}

// `plot` is a Plotly figure's element or the whole model's. Gives the SVG's text, its size in
// pixels, and the size of its smallest type in points.
async function composePicture(plot, prose, title, wishes = {}) {
  const { millimetres, stretch, withTexts = false, withFigure = true, unedited = false } = wishes;
  const asked = millimetres ? millimetres * PIXELS_IN_A_MILLIMETRE : null;
  const drawn = [...(prose?.querySelectorAll(".mrc-drawn") ?? [])].map((word) => word.dataset.key);
  const readTexts = () => paragraphsOf(prose, stretch ?? (drawn.length ? [drawn[0], drawn.at(-1)] : null));
  const texts = withTexts && prose ? (unedited ? prose.mrcUnedited(readTexts) : readTexts()) : [];
  const figure = plot.mrcFigure
    ? plot.mrcFigure({ width: asked, stretch: stretch?.map((key) => Number(key.split(":")[1])), font: PICTURE_FONT })
    : await plotlyFigure(plot, stretch, asked);
  const width = Math.max(asked ?? 320, withFigure ? figure.width : 0);
  const svg = svgElement(null, "svg", { "font-family": PICTURE_FONT, "font-size": TYPE });
  svgElement(svg, "title").textContent = title;
  svgElement(svg, "rect", { width: "100%", height: "100%", fill: figure.paper });

  const paragraphs = [plainPieces(title, { bold: true }), ...texts];
  let height = paragraphs.reduce((top, pieces) => setParagraph(svg, pieces, top, width, figure.ink), EDGE);
  if (withFigure) {
    svgElement(svg, "g", { transform: `translate(0 ${height})` }).append(figure.svg);
    height += figure.height;
  }
  const scale = asked ? asked / width : 1;
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.setAttribute("width", asked ? `${millimetres}mm` : width);
  svg.setAttribute("height", asked ? `${(millimetres * height) / width}mm` : height);
  const text = new XMLSerializer().serializeToString(svg).replace(NOT_IN_XML, "");
  return { text, width: width * scale, height: height * scale, points: 0.75 * (withFigure ? figure.type : TYPE) * scale };
}

// As a data address, at 300 dots to the inch.
async function pictureAsPng({ text, width, height }) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(text)}`;
  await image.decode();
  const canvas = document.createElement("canvas");
  const scale = Math.min(300 / 96, 16000 / Math.max(width, height)); // a canvas's largest side
  [canvas.width, canvas.height] = [width, height].map((side) => Math.round(side * scale));
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png");
}

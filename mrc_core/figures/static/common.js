// What the other scripts share. User text is only ever written with textContent.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
let phrases = {}; // the translations of figures/phrases.py

const filled = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const say = (phrase, values = {}) => filled(phrases[phrase] ?? phrase, values);
const paragraph = (...sentences) => sentences.join(" ").replaceAll("。 ", "。").trim();
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const isDarkPage = (inside) => parseInt(getComputedStyle(inside).color.match(/\d+/)) > 128;

function element(tag, className, text) {
  const made = document.createElement(tag);
  made.className = className;
  if (text !== undefined) made.textContent = text;
  return made;
}

function button(className, text, onclick) {
  return Object.assign(element("button", className, text), { type: "button", onclick });
}

function svgElement(parent, tag, attributes = {}) {
  const made = document.createElementNS(SVG_NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  parent?.append(made);
  return made;
}

// `font` is as in CSS: "bold 13px Arial".
function textWidth(text, font) {
  const ruler = (textWidth.ruler ??= document.createElement("canvas").getContext("2d"));
  ruler.font = font;
  return ruler.measureText(text).width;
}

// Never a flat 0% or 100% for what is not. captions.py writes the same.
function percent(share) {
  if (share < 0.001) return "<0.1%";
  return share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

// Of a Plotly figure: for each axis of words, their keys. The app puts `meta` in a list.
const linksOf = (plot) => [plot.layout?.meta].flat()[0]?.links;

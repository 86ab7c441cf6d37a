// A figure's Export menu: SVG and PNG as on screen, its numbers, and a dialog for a paper's column.

const [COLUMN_MILLIMETRES, PAGE_MILLIMETRES] = [84, 280];
const WORDS_IN_A_COLUMN = 11; // so many fit at a legible size

// What a button of figures/export/handout.py stands for.
function savedParts(pressed) {
  const about = JSON.parse(pressed.dataset.export);
  const panel = pressed.closest(".mrc-panel, [class*='st-key-panel']");
  const plot = pressed.closest(".mrc-whole") ?? panel.querySelector(".js-plotly-plot");
  const prose = (pressed.closest(".mrc-view, .mrc-step") ?? document).querySelector(".mrc-prose");
  const isFramed = plot?.mrcFrames?.length && plot.mrcFramed;
  const title = isFramed ? filled(about.labels.framed, { title: about.title, word: plot.mrcFramed }) : about.title;
  const look = { background: isDarkPage(pressed.parentElement) ? "#0f141a" : "#fff", color: getComputedStyle(pressed.parentElement).color };
  return { ...about, title, panel, plot, prose, look };
}

async function savePicture({ plot, prose, title, name }, format, wishes = { withTexts: Boolean(plot.mrcFigure) }) {
  const picture = await composePicture(plot, prose, title, wishes);
  const link = document.createElement("a");
  link.download = `${name}.${format}`;
  link.href = format === "png" ? await pictureAsPng(picture) : URL.createObjectURL(new Blob([picture.text]));
  link.click();
}

// The first and the last of the words that the dialog opens on: around the answer, and few enough.
function openingStretch(words, isWhole) {
  const drawn = words.filter((word) => word.matches(".mrc-drawn"));
  if (isWhole) return drawn.length ? [drawn[0], drawn.at(-1)].map((word) => words.indexOf(word)) : [0, words.length - 1];
  const marked = [".mrc-pinned", ".answer, .guess, .source"].map((marks) => words.findIndex((word) => word.closest(marks)));
  const middle = marked.find((position) => position >= 0) ?? 0;
  const first = clamp(middle - (WORDS_IN_A_COLUMN >> 1), 0, Math.max(words.length - WORDS_IN_A_COLUMN, 0));
  return [first, Math.min(first + WORDS_IN_A_COLUMN, words.length) - 1];
}

function openSavingDialog(parts) {
  const { plot, prose, labels, title, look, unedited } = parts;
  const isWhole = Boolean(plot.mrcFigure);
  const dialog = document.createElement("dialog");
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const control = (label, tag, properties) => add(add(dialog, "label", { textContent: label }), tag, properties);
  dialog.className = "mrc-saving";
  dialog.setAttribute("aria-label", labels.paper);
  Object.assign(dialog.style, look);

  const value = isWhole ? PAGE_MILLIMETRES : COLUMN_MILLIMETRES;
  const width = control(labels.width, "input", { type: "number", min: 40, max: 400, value, required: true });
  const isLinked = isWhole || Boolean(linksOf(plot));
  const words = isLinked
    ? [...([...(prose?.querySelectorAll(".mrc-text") ?? [])].at(-1)?.querySelectorAll(".mrc-word") ?? [])]
    : [];
  const ends = (words.length ? [labels.from, labels.to] : []).map((label, end) => {
    const list = control(label, "select", {});
    words.forEach((word, i) => list.add(new Option(`${i + 1} ${word.textContent}`, word.dataset.key)));
    list.selectedIndex = openingStretch(words, isWhole)[end];
    return list;
  });
  const withTexts = prose && control(labels.texts, "input", { type: "checkbox", checked: isLinked });
  const withFigure = control(labels.figure, "input", { type: "checkbox", checked: true });
  const preview = add(dialog, "img", { alt: title });
  const typeSize = add(dialog, "p", {});
  const buttons = add(dialog, "div", {});

  function wishes() {
    const inOrder = [...ends].sort((first, second) => first.selectedIndex - second.selectedIndex);
    const stretch = ends.length ? inOrder.map((list) => list.value) : null;
    return { millimetres: width.valueAsNumber, stretch, unedited, withTexts: withTexts?.checked, withFigure: withFigure.checked };
  }
  dialog.onchange = async () => {
    if (!width.reportValidity()) return;
    const picture = await composePicture(plot, prose, title, wishes());
    preview.src = `data:image/svg+xml,${encodeURIComponent(picture.text)}`;
    typeSize.textContent = labels.type.replace("{points}", picture.points.toFixed(1));
  };
  for (const format of ["svg", "png"]) {
    const save = () => width.reportValidity() && savePicture(parts, format, wishes());
    add(buttons, "button", { textContent: format.toUpperCase(), onclick: save });
  }
  add(buttons, "button", { textContent: labels.close, onclick: () => dialog.close() });
  dialog.onkeydown = (event) => event.stopPropagation(); // Esc would also take the pin away
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  dialog.onchange();
}

function openExportMenu(pressed) {
  const parts = savedParts(pressed);
  if (!parts.plot?._fullLayout && !parts.plot?.mrcFigure) return;
  const entries = [
    ["SVG", () => savePicture(parts, "svg")],
    ["PNG", () => savePicture(parts, "png")],
    ...(parts.csv ? [["CSV", () => parts.panel.querySelector("[class*='st-key-csv'] button").click()]] : []),
    [parts.labels.paper, () => openSavingDialog(parts)],
    // The app's own downloads, such as the handout, wait in a hidden container.
    ...[...document.querySelectorAll("[class*='st-key-exports'] button")].map((hidden) => [
      hidden.textContent,
      () => hidden.click(),
    ]),
  ];
  const menu = document.body.appendChild(Object.assign(element("div", "mrc-menu"), { popover: "auto" }));
  for (const [label, act] of entries) menu.append(button("", label, act));
  menu.addEventListener("click", () => menu.hidePopover(), { capture: true });
  menu.ontoggle = (event) => event.newState === "closed" && menu.remove();
  menu.showPopover();
  const { right, bottom } = pressed.getBoundingClientRect();
  const [left, top] = [Math.max(right - menu.offsetWidth, 4), Math.min(bottom + 4, innerHeight - menu.offsetHeight - 4)];
  Object.assign(menu.style, parts.look, { left: `${left}px`, top: `${top}px` });
  menu.firstChild.focus();
}

// A page's own menu may hold a plain button, with `data-save` for the format, for its first figure.
document.mrcSaving ??= (event) => {
  const pressed = event.target.closest?.("[data-export], [data-save]");
  const { save, name } = pressed?.dataset ?? {};
  const plot =
    save &&
    [...document.querySelectorAll(".js-plotly-plot, .mrc-whole:not(.mrc-outline)")].find(
      (one) => one.data?.length || one.mrcFigure,
    );
  if (plot) savePicture({ plot, name, title: pressed.dataset.title ?? name }, save);
  else if (pressed && !save) openExportMenu(pressed);
};
document.addEventListener("click", document.mrcSaving);

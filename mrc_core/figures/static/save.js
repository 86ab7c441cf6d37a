// The buttons beside a figure's title: SVG and PNG as on screen, and a dialog for a paper's column.

function savedParts(button) {
  const plot = button.closest(".mrc-panel, [class*='st-key-panel']")?.querySelector(".js-plotly-plot");
  const prose = (button.closest(".mrc-view, .mrc-step") ?? document).querySelector(".mrc-prose");
  const heading = button.closest(".mrc-heading");
  const labels = JSON.parse(heading.dataset.labels);
  let title = heading.querySelector("b").textContent.replace(/[.。]$/, "");
  if (plot?.mrcFrames?.length && plot.mrcFramed) {
    title = labels.framed.replace(/\{(\w+)\}/g, (_, name) => (name === "word" ? plot.mrcFramed : title));
  }
  return { plot, prose, labels, title, name: heading.dataset.name };
}

async function savePicture({ plot, prose, title, name }, format, wishes) {
  const picture = await composePicture(plot, prose, title, wishes);
  const link = document.createElement("a");
  link.download = `${name}.${format}`;
  link.href = format === "png" ? await pictureAsPng(picture) : URL.createObjectURL(new Blob([picture.text]));
  link.click();
}

function openSavingDialog(parts) {
  const { plot, prose, labels, title } = parts;
  const dialog = document.createElement("dialog");
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const control = (label, tag, properties) => add(add(dialog, "label", { textContent: label }), tag, properties);
  dialog.className = "mrc-saving";
  dialog.setAttribute("aria-label", labels.open);
  Object.assign(dialog.style, { background: plot._fullLayout.paper_bgcolor, color: plot._fullLayout.font.color });

  const width = control(labels.width, "input", { type: "number", min: 40, max: 400, value: 84, required: true });
  const isLinked = Boolean(linksIn(plot.layout));
  const words = isLinked ? [...([...(prose?.querySelectorAll(".mrc-text") ?? [])].at(-1)?.querySelectorAll(".mrc-word") ?? [])] : [];
  const ends = (words.length ? [labels.from, labels.to] : []).map((label, end) => {
    const list = control(label, "select", {});
    words.forEach((word, i) => list.add(new Option(`${i + 1} ${word.textContent}`, word.dataset.key)));
    list.selectedIndex = end ? words.length - 1 : 0;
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
    return { millimetres: width.valueAsNumber, stretch, withTexts: withTexts?.checked, withFigure: withFigure.checked };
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

document.mrcSaving ??= (event) => {
  const button = event.target.closest?.("[data-save]");
  const parts = button && savedParts(button);
  if (!parts?.plot?._fullLayout) return;
  if (button.dataset.save === "paper") openSavingDialog(parts);
  else savePicture(parts, button.dataset.save);
};
document.addEventListener("click", document.mrcSaving);

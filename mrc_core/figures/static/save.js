// The SVG and PNG buttons. Plotly's own camera button does the saving, from the figure's layout.
// For that moment the layout also holds what the page draws around it: the title and the frames.
document.mrcSaving ??= (event) => {
  const button = event.target.closest?.("[data-save]");
  const plot = button?.closest(".mrc-panel, [class*='st-key-panel']")?.querySelector(".js-plotly-plot");
  if (!plot) return;
  const { save: format, name: filename } = button.dataset;
  const { layout } = plot;
  const frames = plot.mrcFrames ?? [];
  let title = button.parentElement.querySelector("b").textContent.replace(/\.$/, "");
  if (frames.length && plot.mrcFramed) title += ` (framed: “${plot.mrcFramed}”)`;
  const titleHeight = 34;
  const height = layout.height + titleHeight;
  const width = Math.max(layout.width, 8.5 * title.length + 16);
  const frameLook = { type: "rect", line: { color: "#e69f00", width: 2 }, fillcolor: "rgba(0,0,0,0)" };
  plot.layout = {
    ...layout,
    title: {
      text: title.replace(/[&<>$]/g, (sign) => `&#${sign.charCodeAt(0)};`),
      font: { size: 16, weight: 600 },
      x: 0,
      y: 1,
      yanchor: "top",
      pad: { t: 10, l: 6 },
    },
    margin: { ...layout.margin, t: layout.margin.t + titleHeight, r: layout.margin.r + width - layout.width },
    shapes: [...(layout.shapes ?? []), ...frames.map((frame) => ({ ...frame, ...frameLook }))],
  };
  plot._context.toImageButtonOptions = { format, filename, width, height, scale: format === "png" ? 2 : 1 };
  plot.querySelector(".modebar-btn")?.click();
  plot.layout = layout;
};
document.addEventListener("click", document.mrcSaving);

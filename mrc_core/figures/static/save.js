// The SVG and PNG buttons. Plotly's own camera button does the saving; this tells it the format.
document.mrcSaving ??= (event) => {
  const button = event.target.closest?.("[data-save]");
  const plot = button?.closest(".mrc-panel, [class*='st-key-panel']")?.querySelector(".js-plotly-plot");
  if (!plot) return;
  const { save: format, name: filename } = button.dataset;
  plot._context.toImageButtonOptions = { format, filename, scale: format === "png" ? 2 : 1 };
  plot.querySelector(".modebar-btn")?.click();
};
document.addEventListener("click", document.mrcSaving);

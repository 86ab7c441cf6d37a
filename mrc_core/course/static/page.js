// Draws each step of an exported lesson for the screen that it is opened on.
function drawSteps(drawings, config) {
  const [screenKind, otherKind] = innerWidth < 600 ? ["narrow", "wide"] : ["wide", "narrow"];
  for (const [id, drawing] of Object.entries(drawings)) {
    const section = document.getElementById(`step-${id}`);
    const { texts, figures } = drawing[screenKind];
    section.querySelector(`.mrc-${otherKind}`).remove();
    section.querySelectorAll(".mrc-scroll > div").forEach((place, j) => {
      Plotly.newPlot(place, { ...figures[j], config });
    });
    const prose = section.querySelector(".mrc-prose");
    if (texts) mountProse(prose, texts, section);
    for (const model of drawing.models.filter(Boolean).reverse()) {
      const place = prose.insertAdjacentElement("afterend", document.createElement("div"));
      mountWhole(place, { ...model, height: 520 }, section);
    }
  }
}

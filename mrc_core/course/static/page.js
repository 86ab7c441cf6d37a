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
    if (texts) mountProse(section.querySelector(".mrc-prose"), texts, section);
    if (drawing.model) mountWhole(section.querySelector(".mrc-model"), drawing.model, section);
  }
}

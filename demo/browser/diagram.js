// A lesson's architecture: one button for each step, joined by arrows.
const SVG = "http://www.w3.org/2000/svg";

export default function ({ data: { steps, current }, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("div");
  const hadFocus = root.contains(document.activeElement);
  const lines = document.createElementNS(SVG, "svg");
  root.className = "mrc-diagram";
  root.replaceChildren(lines);
  const buttons = steps.map(({ name, label, column, row }) => {
    const button = root.appendChild(document.createElement("button"));
    button.textContent = label;
    button.style.gridArea = row ? `${row} / ${column + 1}` : `1 / ${column + 1} / 3`;
    button.onclick = () => setTriggerValue("step", name);
    if (name === current) button.setAttribute("aria-current", "step");
    if (name === current && hadFocus) button.focus();
    return button;
  });
  function join() {
    lines.replaceChildren();
    steps.forEach(({ after }, i) => {
      for (const earlier of after) {
        const [from, to] = [buttons[earlier], buttons[i]];
        const [x0, x1] = [from.offsetLeft + from.offsetWidth, to.offsetLeft - 1];
        const [y0, y1] = [from, to].map((box) => box.offsetTop + box.offsetHeight / 2);
        const bend = x1 - Math.min(13, (x1 - x0) / 1.6);
        const path = lines.appendChild(document.createElementNS(SVG, "path"));
        path.setAttribute("d", `M${x0} ${y0}H${bend}V${y1}H${x1}m-5 -4l5 4l-5 4`);
      }
    });
  }
  root.watcher?.disconnect();
  const watcher = (root.watcher = new ResizeObserver(join));
  watcher.observe(root);
  return () => watcher.disconnect();
}

// What every page needs: word of the theme and the width, and buttons that take one click at a time.
const SECOND_CLICK = 700; // milliseconds
const SAME_PLACE = 24; // pixels: the two taps of a finger are not on one point
const LAPTOP = 1100; // pixels, from which figures have their usual widths

// By a second click the page may have put another object under the same button.
function refuseSecondClick(event) {
  if (!event.target.closest?.("[class*='st-key-once-'] button")) return;
  const last = document.mrcLastClick;
  const soon = last && event.timeStamp - last.time < SECOND_CLICK;
  if (soon && Math.hypot(event.clientX - last.x, event.clientY - last.y) < SAME_PLACE) {
    event.stopPropagation();
    return;
  }
  document.mrcLastClick = { time: event.timeStamp, x: event.clientX, y: event.clientY };
}

export default function ({ data, parentElement, setStateValue }) {
  document.mrcRefusing ??= refuseSecondClick;
  document.addEventListener("click", document.mrcRefusing, true);

  // Streamlit does not rerun when the theme or the width changes, so this reports them.
  const root = parentElement.querySelector("div");
  let reported = data;
  clearInterval(root.timer);
  const timer = (root.timer = setInterval(() => {
    const ink = parseInt(getComputedStyle(root).color.match(/\d+/)?.[0]);
    const margins = innerWidth <= 640 ? 24 : 80;
    const width = innerWidth < LAPTOP ? 10 * Math.floor((innerWidth - margins) / 10) : null;
    const screen = { dark: ink > 128, width };
    if (!root.isConnected || (screen.dark === reported.dark && width === reported.width)) return;
    reported = screen;
    setStateValue("screen", screen);
  }, 300));
  return () => clearInterval(timer);
}

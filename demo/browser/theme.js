// Streamlit does not rerun when the theme changes, so this reports it.
export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector("div");
  let dark = data;
  clearInterval(root.timer);
  const timer = (root.timer = setInterval(() => {
    const ink = parseInt(getComputedStyle(root).color.match(/\d+/)?.[0]);
    if (root.isConnected && ink > 128 !== dark) setStateValue("dark", (dark = !dark));
  }, 300));
  return () => clearInterval(timer);
}

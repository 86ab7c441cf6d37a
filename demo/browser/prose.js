// Mounts mrc_core/figures/static/prose.js in the app.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("div");
  root.unlink?.();
  return (root.unlink = mountProse(root, data, document.body, (keys) => setTriggerValue("picked", keys)));
}

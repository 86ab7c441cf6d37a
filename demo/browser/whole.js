// Mounts mrc_core/figures/static/whole.js in the app.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("div");
  root.unlink?.();
  const send = data.listens ? (request) => setTriggerValue("asked", request) : null;
  return (root.unlink = mountWhole(root, data, document.body, send));
}

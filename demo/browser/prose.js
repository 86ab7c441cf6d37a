// Mounts the running texts, or the whole model, in the app. Both are in mrc_core/figures/static.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("div");
  const send = data.listens ? (request) => setTriggerValue("asked", request) : null;
  root.unlink?.();
  return (root.unlink = (data.stages ? mountWhole : mountProse)(root, data, document.body, send));
}

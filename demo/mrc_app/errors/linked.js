// Shows HTML that the page has escaped. A click on a table's row reports its `data-position`.
// Pointing at a `data-claim` lights up the stretches whose `data-sources` hold its number.

function bringIntoView(element) {
  const box = element?.closest(".mrc-scrolling");
  if (!box) return;
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top + 30 || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - 40;
}

function light(root, claim) {
  root.querySelectorAll(".mrc-lit").forEach((element) => element.classList.remove("mrc-lit"));
  const sources = root.querySelectorAll(`[data-sources~="${claim.dataset.claim}"]`);
  for (const element of [claim, ...sources]) element.classList.add("mrc-lit");
  root.dataset.stance = claim.dataset.stance;
  root.querySelector(".mrc-stance").textContent = claim.dataset.finding;
  bringIntoView(sources[0]);
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("div");
  if (root.shown !== data) {
    const scrolled = root.querySelector(".mrc-scrolling")?.scrollTop ?? 0;
    root.innerHTML = root.shown = data;
    root.querySelector(".mrc-rows")?.scrollTo(0, scrolled);
    bringIntoView(root.querySelector("[aria-current]"));
    const first = root.querySelector("[data-first]");
    if (first) light(root, first);
  }
  const point = (event) => {
    const claim = event.target.closest("[data-claim]");
    if (claim) light(root, claim);
  };
  root.onpointerover = point;
  root.addEventListener("focusin", point);
  root.onclick = (event) => {
    const row = event.target.closest("[data-position]");
    if (row) setTriggerValue("clicked", Number(row.dataset.position));
  };
  root.onkeydown = (event) => event.key === "Enter" && root.onclick(event);
  return () => root.removeEventListener("focusin", point);
}

// Tells the server whose tab this is, and hands it typing that would otherwise be lost.
const TAB = "mrc-tab";
const DRAFTS = "mrc-drafts";
const TEXT_BOX = "[data-testid=stTextArea] textarea, [data-testid=stTextInput] input";

// A browser may refuse storage, or have no room for a long text.
function stored(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name));
  } catch {
    return null;
  }
}

function store(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {}
}

// A choice is written once, so that a tab left open does not undo another tab's.
function keepLanguage(visit, { tag, cookie, choice }) {
  document.documentElement.lang = tag;
  if (choice && choice !== visit.language) {
    const secure = location.protocol === "https:" ? "; Secure" : "";
    document.cookie = `${cookie}=${choice}; Max-Age=34560000; Path=/; SameSite=Strict${secure}`;
  }
  visit.language = choice;
}

// Streamlit sends a box's text only when the user leaves it, and the server may stop before it has
// saved that. So typing is a draft until the server's receipt (shell/resuming.py) covers it. A draft
// whose box went away first, by Back, Esc, a reload or a lost connection, is sent from here.
function watchTyping(visit, texts) {
  // By the box's key: the text, the box while it holds that text, and the last run before sending.
  const drafts = new Map(Object.entries(texts).map(([key, text]) => [key, { text }]));
  let receipt = { run: 0 };

  const textsOf = (entries) => Object.fromEntries(entries.map(([key, { text }]) => [key, text]));
  const keepDrafts = () => store(DRAFTS, textsOf([...drafts]));
  const keyOf = (box) => box.closest("[data-testid=stElementContainer]")?.className.match(/st-key-(\S+)/)?.[1];

  function sendAllAgain() {
    for (const [key, { text }] of drafts) drafts.set(key, { text });
  }

  document.addEventListener("input", ({ target }) => {
    if (!target.matches?.(TEXT_BOX) || !keyOf(target)) return;
    drafts.set(keyOf(target), { text: target.value, box: target });
    keepDrafts();
  });

  // A box that is being removed also loses the focus, but sends nothing.
  function committed({ target }) {
    const draft = [...drafts.values()].find(({ box }) => box === target);
    const { run } = receipt;
    setTimeout(() => {
      if (draft && target.isConnected && !target.disabled) draft.sentAfter ??= run;
    }, 150);
  }
  document.addEventListener("focusout", committed);
  document.addEventListener("keydown", (event) => {
    const commits = event.target.tagName === "INPUT" || event.ctrlKey || event.metaKey;
    if (event.key === "Enter" && commits) committed(event);
  });

  setInterval(() => {
    const app = document.querySelector("[data-testid=stApp]")?.dataset;
    if (app?.testConnectionState !== "CONNECTED") return sendAllAgain();
    const latest = document.querySelector(".mrc-receipt")?.dataset;
    if (app.testScriptState !== "notRunning" || latest?.tab !== visit.tab) return;
    if (receipt.session && latest.session !== receipt.session) sendAllAgain();
    receipt = { session: latest.session, run: Number(latest.run) };

    const saved = [...drafts].filter(([, draft]) => latest.saved === "1" && draft.sentAfter < receipt.run);
    for (const [key] of saved) drafts.delete(key);
    if (saved.length) keepDrafts();

    const stranded = [...drafts].filter(([, draft]) => draft.sentAfter === undefined && !draft.box?.isConnected);
    for (const [, draft] of stranded) draft.sentAfter = receipt.run;
    if (stranded.length) visit.send("drafts", textsOf(stranded));
  }, 100);
}

// A link that the user opens starts afresh, even in an old tab. A reload of it does not.
function beginVisit(newTab) {
  // The address as it was opened: by now a switch of page may have dropped its query.
  const [arrival] = performance.getEntriesByType("navigation");
  const opensLink = arrival?.type === "navigate" && new URL(arrival.name).search;
  const visit = { tab: (opensLink ? null : stored(TAB)) ?? newTab };
  store(TAB, visit.tab);
  if (opensLink) store(DRAFTS, {});
  watchTyping(visit, stored(DRAFTS) ?? {});
  return visit;
}

export default function ({ data, setStateValue, setTriggerValue }) {
  const { tab, awaitsTab, language } = data;
  const visit = (document.mrcVisit ??= beginVisit(tab));
  visit.send = setTriggerValue;
  keepLanguage(visit, language);
  if (awaitsTab || visit.tab !== tab) setStateValue("tab", visit.tab);
}

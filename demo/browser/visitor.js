// Tells the server whose tab this is, and hands it typing that would otherwise be lost.
const TAB = "mrc-tab";
const DRAFT = "mrc-draft";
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

function setCookie(name, value) {
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `${name}=${value}; Max-Age=34560000; Path=/; SameSite=Strict${secure}`;
}

// A choice is written once, so that a tab left open does not undo another tab's.
function keepLanguage(visit, { tag, cookie, choice }) {
  document.documentElement.lang = tag;
  if (choice && choice !== visit.language) setCookie(cookie, choice);
  visit.language = choice;
}

// If another tab set the cookie first, its token wins.
function keepToken(name, token) {
  const kept = () => document.cookie.match(new RegExp(`(?:^|; )${name}=([0-9a-f]{48})(?:;|$)`))?.[1];
  setCookie(name, kept() ?? token);
  return kept() ?? "refused";
}

// Streamlit sends a box's text only when the user leaves it. Until then the text is a draft, which
// is sent if its box goes away first: by Back, Esc, a reload or a lost connection.
function watchTyping(visit) {
  function setDraft(draft, box) {
    Object.assign(visit, { draft, box });
    store(DRAFT, draft);
  }
  document.addEventListener("input", ({ target }) => {
    if (!target.matches?.(TEXT_BOX)) return;
    const key = target.closest("[data-testid=stElementContainer]").className.match(/st-key-(\S+)/)?.[1];
    if (key) setDraft({ key, text: target.value }, target);
  });
  function committed({ target }) {
    const { draft } = visit;
    setTimeout(() => {
      const arrived = target === visit.box && target.isConnected && !target.disabled;
      if (arrived && visit.draft === draft) setDraft(null, null);
    }, 150);
  }
  document.addEventListener("focusout", committed);
  document.addEventListener("keydown", (event) => {
    const commits = event.target.tagName === "INPUT" || event.ctrlKey || event.metaKey;
    if (event.key === "Enter" && commits) committed(event);
  });
  setInterval(() => {
    const app = document.querySelector("[data-testid=stApp]");
    if (app?.dataset.testConnectionState !== "CONNECTED") {
      visit.box = null;
    } else if (visit.draft && !visit.box?.isConnected && app.dataset.testScriptState === "notRunning") {
      visit.send("draft", visit.draft);
      setDraft(null, null);
    }
  }, 100);
}

// A link that the user opens starts afresh, even in an old tab. A reload of it does not.
function beginVisit(newTab) {
  // The address as it was opened: by now a switch of page may have dropped its query.
  const [arrival] = performance.getEntriesByType("navigation");
  const opensLink = arrival?.type === "navigate" && new URL(arrival.name).search;
  const visit = opensLink ? { tab: newTab } : { tab: stored(TAB) ?? newTab, draft: stored(DRAFT) };
  store(TAB, visit.tab);
  store(DRAFT, visit.draft ?? null);
  watchTyping(visit);
  return visit;
}

export default function ({ data, setStateValue, setTriggerValue }) {
  const { cookie, token, tab, awaitsTab, language } = data;
  const visit = (document.mrcVisit ??= beginVisit(tab));
  visit.send = setTriggerValue;
  keepLanguage(visit, language);
  const kept = keepToken(cookie, token);
  if (kept !== token && visit.reportedFor !== token) {
    visit.reportedFor = token;
    setStateValue("token", kept);
  }
  if (awaitsTab || visit.tab !== tab) setStateValue("tab", visit.tab);
}

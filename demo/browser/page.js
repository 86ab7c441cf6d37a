// What every page needs: word of the theme and the width, buttons that take one click at a time,
// and Chinese for Streamlit's own words.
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

// Streamlit has no translations. For each place where it writes words: the English and the Chinese.
const CHINESE = {
  "[role='listbox']": [
    [/^Add: /, "添加："],
    [/^No results$/, "没有匹配项"],
    [/^Select all$/, "全选"],
    [/^You can only select up to (\d+) options?\..*/, "最多只能选 $1 项，请先移除一项。"],
  ],
  "[data-testid='stFileUploader']": [
    [/^Upload$/, "上传"],
    [/^([\d.]+) ?(\w+) per file/, "每个文件最大 $1 $2"],
    [/^(Error: )?File must be ([\d.]+) ?(\w+) or smaller\.$/, "文件不能超过 $2 $3。"],
    [/^Drag and drop (a file|files) here$/, "把文件拖到这里"],
  ],
  "[data-testid='InputInstructions']": [
    [/^Press Enter to apply$/, "按 Enter 应用"],
    [/^Press .+\+Enter to apply$/, "点击框外即可应用"],
  ],
  "[data-testid='stHeader'], [data-testid='stMainMenuPopover']": [
    [/^System$/, "跟随系统"],
    [/^Light$/, "浅色"],
    [/^Dark$/, "深色"],
    [/^Print$/, "打印"],
    [/^Record screen$/, "录制屏幕"],
    [/^Stop$/, "停止"],
    [/^Connecting$/, "正在连接"],
    [/^(\d+) more$/, "另外 $1 项"],
  ],
};

const translated = new Map(); // each text node that was changed, for a switch back to English

function translateStreamlit() {
  const isChinese = document.documentElement.lang.startsWith("zh");
  for (const [text, [english, chinese]] of translated) {
    if (!isChinese && text.data === chinese) text.data = english;
    if (!isChinese || !text.isConnected) translated.delete(text);
  }
  if (!isChinese) return;
  for (const [selector, wordings] of Object.entries(CHINESE)) {
    for (const place of document.querySelectorAll(selector)) {
      const texts = document.createTreeWalker(place, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const text = texts.currentNode;
        const wording = wordings.find(([english]) => english.test(text.data));
        if (!wording) continue;
        const chinese = text.data.replace(...wording);
        translated.set(text, [text.data, chinese]);
        text.data = chinese;
      }
    }
  }
}

export default function ({ data, parentElement, setStateValue }) {
  document.mrcRefusing ??= refuseSecondClick;
  document.addEventListener("click", document.mrcRefusing, true);
  document.mrcTranslating ??= new MutationObserver(translateStreamlit);
  const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["lang"] };
  document.mrcTranslating.observe(document.documentElement, changes);

  // Streamlit does not rerun when the theme or the width changes, so this reports them.
  const root = parentElement.querySelector("div");
  let reported = data;
  clearInterval(root.timer);
  const timer = (root.timer = setInterval(() => {
    const ink = parseInt(getComputedStyle(root).color.match(/\d+/)?.[0]);
    const margins = innerWidth <= 640 ? 20 : 48; // as in page.css
    const width = innerWidth < LAPTOP ? 10 * Math.floor((innerWidth - margins) / 10) : null;
    const screen = { dark: ink > 128, width };
    if (!root.isConnected || (screen.dark === reported.dark && width === reported.width)) return;
    reported = screen;
    setStateValue("screen", screen);
  }, 300));
  return () => clearInterval(timer);
}

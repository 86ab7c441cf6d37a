// Whether the app has nothing more to do. Streamlit's own state says "running" only once the server
// has answered, so this also watches what the page has asked of the server.
(call) => {
  const STILL = 100; // milliseconds without a message or a new element
  const FIRST_STILL = 400; // a new page may yet report its theme and width: see browser/page.js
  const IGNORED = 3000; // the server does not answer a request for a fragment that has gone

  function beginWatching() {
    const watch = { quietFrom: performance.now() + FIRST_STILL, askedAt: -Infinity, uploads: 0 };
    const stirred = () => (watch.quietFrom = Math.max(watch.quietFrom, performance.now() + STILL));
    const answered = () => {
      watch.askedAt = -Infinity;
      stirred();
    };
    const sendMessage = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
      this.addEventListener("message", answered);
      watch.askedAt = performance.now();
      sendMessage.call(this, message);
    };
    const sendFile = XMLHttpRequest.prototype.send;
    XMLHttpRequest.prototype.send = function (body) {
      watch.uploads += 1;
      this.addEventListener("loadend", () => {
        watch.uploads -= 1;
        stirred();
      });
      sendFile.call(this, body);
    };
    new MutationObserver(stirred).observe(document.body, { childList: true, subtree: true });
    return watch;
  }

  const watch = (document.mrcWatch ??= beginWatching());
  if (watch.call !== call) { // the test has just acted, and the page may not have noticed yet
    watch.call = call;
    watch.quietFrom = Math.max(watch.quietFrom, performance.now() + STILL);
  }
  const now = performance.now();
  return (
    now > watch.quietFrom &&
    now > watch.askedAt + IGNORED &&
    watch.uploads === 0 &&
    document.querySelector("[data-testid=stApp]")?.dataset.testScriptState === "notRunning" &&
    !document.querySelector("[data-stale=true], [data-testid=stSkeleton]")
  );
}

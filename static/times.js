// Puts times in the reader's zone. Ages come from the server, whose clock the deadlines follow.
(() => {
  const clock = { hour: "2-digit", minute: "2-digit" };
  const today = new Intl.DateTimeFormat([], clock);
  const thisYear = new Intl.DateTimeFormat([], { day: "numeric", month: "short", ...clock });
  const whole = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "long" });
  const longAgo = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "short" });

  function localise(root) {
    const now = new Date();
    for (const time of root.querySelectorAll("time[data-moment], time[data-age]")) {
      const at = new Date(time.dateTime);
      time.title = whole.format(at);
      if (!("moment" in time.dataset)) continue;
      const isToday = at.toDateString() === now.toDateString();
      const format = isToday ? today : at.getFullYear() === now.getFullYear() ? thisYear : longAgo;
      time.textContent = format.format(at);
    }
  }

  localise(document);
  document.addEventListener("htmx:load", (event) => localise(event.target));
  document.addEventListener("pausedesk:fetched", (event) => localise(event.detail));
})();

// Keeps the queue, the counts and the status current, and says so when it cannot.
const EVERY = 3000;
const WHILE_DELIVERING = 300;
const $ = (selector) => document.querySelector(selector);

let timer;
let delay = WHILE_DELIVERING;
let isPointing = false; // whether the pointer, and not the keyboard, was last used on the queue
let lastFault = "";

function fault(message, kind) {
  lastFault = kind;
  $("#fault").hidden = !message;
  $("#fault").textContent = message;
}

const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const reasonIn = (html) => parse(html).querySelector("[role=alert]")?.textContent;

// Sign-in is a page of its own, so it would take whatever has been typed here with it.
function signedOut(url) {
  if ($("#pane[data-unsaved]")) $("#signed-out").hidden = false;
  else location.href = url;
}

function replace(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const hadFocus = old.contains(document.activeElement) && document.activeElement.tagName;
  old.replaceWith(fresh);
  htmx.process(fresh);
  if (hadFocus) (fresh.querySelector(hadFocus) ?? fresh).focus({ preventScroll: true });
}

// Under the pointer, rows stay where they are: one that has left is dimmed, and new ones go last.
function merge(list, fresh) {
  const wanted = new Map([...fresh.children].map((row) => [row.id, row]));
  const isHeld = isPointing && list.matches(":hover");
  for (const row of [...list.children]) {
    const now = wanted.get(row.id);
    row.classList.toggle("gone", !now);
    if (now && !isHeld) replace(row.firstChild, now.firstChild);
    else if (!now && !isHeld) row.remove();
  }
  let previous = null;
  for (const [id, now] of wanted) {
    const old = document.getElementById(id);
    const row = old ?? now;
    if (isHeld) old || list.append(row);
    else if (!old || row.previousElementSibling !== previous) previous ? previous.after(row) : list.prepend(row);
    if (!old) htmx.process(row);
    previous = row;
  }
}

async function update(pane) {
  const headers = { "HX-Request": "true", "HX-Current-URL": location.href };
  const response = await fetch(pane.dataset.live, { headers, signal: AbortSignal.timeout(20_000) });
  const html = await response.text();
  if (!pane.isConnected) return; // That was about another review.
  if (response.headers.has("HX-Redirect")) return signedOut(response.headers.get("HX-Redirect"));
  if (!response.ok) return fault(`This page is not being updated. ${reasonIn(html) ?? ""}`, "poll");
  $("#signed-out").hidden = true;
  if (lastFault === "poll") fault("");
  const parts = parse(html).body;
  document.dispatchEvent(new CustomEvent("pausedesk:fetched", { detail: parts }));
  for (const part of [...parts.children]) {
    const old = document.getElementById(part.id);
    if (old) (part.id === "rows" ? merge : replace)(old, part);
  }
  document.dispatchEvent(new Event("pausedesk:updated"));
}

async function poll() {
  clearTimeout(timer);
  const pane = $("#pane");
  if (!document.hidden) {
    await update(pane).catch(() => fault("Pausedesk cannot be reached, so this page is not being updated.", "poll"));
  }
  delay = $("[data-busy]") ? Math.min(delay * 1.5, EVERY) : EVERY;
  clearTimeout(timer);
  timer = setTimeout(poll, delay);
}

// Signing in again gives a new token, which the forms on this page do not have.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (token && detail.verb === "post") detail.formData.set("csrfmiddlewaretoken", token);
  if (detail.verb !== "get") return;
  for (const [name, value] of [...detail.formData]) if (value === "") detail.formData.delete(name);
});

document.addEventListener("htmx:beforeOnLoad", (event) => {
  const url = event.detail.xhr.getResponseHeader("HX-Redirect");
  if (url) event.preventDefault(), signedOut(url);
});
document.addEventListener("htmx:responseError", ({ detail }) => {
  fault(reasonIn(detail.xhr.responseText) ?? `The server answered with error ${detail.xhr.status}.`, "request");
});
document.addEventListener("htmx:sendError", ({ detail }) => {
  const doubt = detail.requestConfig.verb === "post" ? " What you sent may not have been recorded." : "";
  fault(`Pausedesk cannot be reached.${doubt} Try again.`, "request");
});
document.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful && fault(""));
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id !== "review") return;
  delay = WHILE_DELIVERING;
  clearTimeout(timer);
  timer = setTimeout(poll, $("#receipt a") ? 0 : WHILE_DELIVERING);
});

document.addEventListener("pointermove", () => (isPointing = true));
document.addEventListener("keydown", () => (isPointing = false));
document.addEventListener("visibilitychange", poll);
timer = setTimeout(poll, $("[data-busy]") ? WHILE_DELIVERING : EVERY);

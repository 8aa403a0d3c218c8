// Keys and focus on the desk. Everything here has a link or a form behind it that works without scripts.
const SEEN_AFTER = 500; // milliseconds for which a review must be on screen before it can be decided
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const TYPING = "textarea, select, input:not([type=checkbox], [type=radio])";

let isArmed = false;
let arming;
let pending = null; // the request that is on its way to replace the review
let shown = null;
let command = null; // the key that last did something, until another is pressed

// A verdict's buttons wait until the review has been seen, and while someone else's claim or verdict stands.
function gate() {
  const isBlocked = Boolean($("#standing[data-blocks]"));
  for (const button of all("[data-decides]")) button.disabled = isBlocked || !isArmed || Boolean(pending);
  for (const button of all("[data-orders]")) button.disabled = !isArmed || Boolean(pending);
  for (const button of all("[data-needs-standing]")) button.disabled = isBlocked;
  $("#review").classList.toggle("blocked", isBlocked);
}

function arm() {
  isArmed = false;
  clearTimeout(arming);
  if (!document.hidden) arming = setTimeout(() => ((isArmed = true), gate()), SEEN_AFTER);
  gate();
}

// The buttons never leave the screen, so they must say when the end of the payload has.
function markCut() {
  const bar = $(".bar");
  const end = all(".reading > .payload, #together > .payload").at(-1)?.getBoundingClientRect().bottom;
  bar?.classList.toggle("cut", end > bar.getBoundingClientRect().top + 8);
}
for (const event of ["scroll", "resize", "toggle", "load", "pausedesk:updated"]) addEventListener(event, markCut, true);

const rows = () => all("#rows li:not(.gone) > a");
const openRow = () => $(`#row-${$("#pane").dataset.pause} > a`);
const cursor = () => document.activeElement.closest("#rows li")?.querySelector("a") ?? openRow();

function move(step) {
  const list = rows();
  const from = list.indexOf(cursor());
  const row = from < 0 ? list[0] : list[from + step];
  if (!row) return step > 0 && $("#next-page")?.click();
  row.focus();
  // Beside a review, the cursor is always on the pause that a verdict's key would decide.
  if ($("#pane").dataset.pause) row.click();
}

function zoom() {
  const crops = [...new Set([...all(".reading .low .crop"), ...all(".reading .crop")])].filter((crop) => crop.checkVisibility());
  const open = crops.findIndex((crop) => crop.open);
  crops.forEach((crop, index) => (crop.open = index === open + 1));
}

function escape(target) {
  const open = $(".crop[open]") ?? $(".more[open], .other[open]");
  if (open) return (open.open = false);
  if (target.matches(TYPING) && !target.closest("#editing")) return ($("#review h1") ?? target).focus();
  press("Escape");
}

function press(key) {
  const control = all("[data-key]").find((one) => one.dataset.key.split(" ").includes(key));
  if (!control) return;
  if (control.matches(TYPING)) return control.focus(), control.select();
  if (control.matches("[data-decides]") && !isArmed) return arm(); // Drumming on a key never gets through.
  if (control.checkVisibility() || control.matches("a")) control.click();
  if (control.matches("input")) control.focus();
}

const COMMANDS = {
  j: () => move(1),
  k: () => move(-1),
  x: () => cursor()?.parentNode.querySelector("input")?.click(),
  z: zoom,
  "?": () => $("#help").togglePopover(),
};

document.addEventListener("keydown", (event) => {
  const { target, repeat } = event;
  const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.isComposing || event.altKey || !key) return;
  // A held key must not go on to type into the field that it opened.
  if (repeat && key === command && target.matches(TYPING)) return event.preventDefault();
  if (!repeat) command = null;
  if (key === "Enter" && repeat && !target.matches("textarea")) return event.preventDefault();
  if (event.ctrlKey || event.metaKey) {
    if (key !== "Enter" || !target.form?.closest("#review") || target.form.id === "together") return;
    event.preventDefault();
    return repeat || [...target.form.elements].find((one) => one.type === "submit")?.click();
  }
  if ($(":popover-open") && key !== "?") return;
  if (key === "Escape") return escape(target);
  if (target.id === "q" && (key === "ArrowDown" || key === "Enter")) return void setTimeout(() => rows()[0]?.focus());
  if (target.matches(TYPING) || !$("#keys-on").checked) return;
  if (key === "Enter" && target.closest("a, button, summary, input")) return;
  if (!COMMANDS[key] && !$(`[data-key~="${CSS.escape(key)}"]`)) return;
  event.preventDefault();
  if (repeat && key !== "j" && key !== "k") return isArmed || arm();
  if (pending?.isPost) return;
  command = key;
  (COMMANDS[key] ?? press)(key);
});

// The second click of a double click may land on the next review's button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-decides], [data-orders]")) event.preventDefault();
  if (!event.target.closest(".more")) $(".more[open]")?.removeAttribute("open");
});

// Set only now, because a page's load would act on it too.
document.addEventListener("beforetoggle", ({ target }) => target.querySelector("textarea")?.setAttribute("autofocus", ""), true);

document.addEventListener("input", ({ target }) => {
  if (target.matches("#review :is(textarea, input, select):not([type=radio], #to)")) $("#pane").dataset.unsaved = "";
});
document.addEventListener("change", ({ target }) => {
  if (target.id === "keys-on") localStorage.setItem("pausedesk-keys", target.checked ? "on" : "off");
  $("#selected").textContent = all("#rows :checked").length;
});

document.addEventListener("htmx:confirm", (event) => {
  const isLeaving = event.detail.verb === "get";
  // A verdict that is on its way must not be cut off.
  if (pending?.isPost) return event.preventDefault();
  if (!isLeaving || !$("#pane[data-unsaved]") || confirm("Leave this review, and lose what you typed?")) return;
  event.preventDefault();
  openRow()?.focus();
});
addEventListener("beforeunload", (event) => $("#pane[data-unsaved]") && event.preventDefault());

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  const request = (pending = { isPost: detail.requestConfig.verb === "post" });
  gate();
  detail.xhr.addEventListener("loadend", () => {
    if (pending === request) pending = null;
    gate();
  });
});

function opened() {
  const pane = $("#pane");
  if (pane === shown) return gate();
  const isFirst = shown === null;
  shown = pane;
  arm();
  for (const row of all("#rows [aria-current]")) row.removeAttribute("aria-current");
  openRow()?.setAttribute("aria-current", "true");
  openRow()?.scrollIntoView({ block: "nearest" });
  requestAnimationFrame(markCut);
  if (document.activeElement.id === "q") return;
  $("#q").value = new URLSearchParams(pane.dataset.live.split("?")[1]).get("q") ?? "";
  const choices = ["[aria-invalid]", "[data-focus]", "#editing .low :is(input, textarea)", "#editing :is(:checked, .mono, textarea)"];
  const input = choices.map((choice) => pane.querySelector(choice)).find(Boolean);
  if (!isFirst) scrollTo(0, 0);
  // Focus inside the review lets the arrow keys and the space bar scroll it.
  if (input && (input.ariaInvalid || !matchMedia("(pointer: coarse)").matches)) {
    input.focus();
    if (input.matches("input[type=text]")) input.select();
  } else if (!isFirst || pane.dataset.pause) {
    pane.querySelector("h1").focus({ preventScroll: true });
  }
}

$("#keys-on").checked = localStorage.getItem("pausedesk-keys") !== "off";
document.addEventListener("htmx:afterSettle", opened);
document.addEventListener("pausedesk:updated", gate);
document.addEventListener("visibilitychange", arm);
opened();

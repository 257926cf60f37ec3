// The server renders the page from its parameters. This module requests it again after an input, a click or a change on disk.
import { announceHomePath, subscribeToChanges } from "./events.js";
import { loadParams, prepareScrollRestore, saveState } from "./history.js";
import "./keyboard.js";
import { morphNode } from "./morph.js";

const getElement = (id) => document.getElementById(id);
const isNarrow = () => matchMedia("(max-width: 46rem)").matches;

let params = loadParams();
let request = null; // the AbortController of the running request
let isStale = false; // true if a change event arrived during that request
let afterRender = []; // the functions to call after the next update

/** Requests the page for params and displays it. It cancels a running request, whose parameters are outdated. */
async function updatePage() {
  request?.abort();
  request = new AbortController();
  isStale = false;
  const { signal } = request;
  const { html, failure } = await fetchPage(signal);
  if (signal.aborted) return;
  request = null;
  getElement("status").textContent = failure ?? "";
  if (!failure) displayPage(html);
  if (isStale) updatePage();
}

async function fetchPage(signal) {
  try {
    // Under the page's referrer policy, some browsers send "Origin: null", which the server refuses.
    const response = await fetch("render", { method: "POST", body: params, signal, referrerPolicy: "same-origin" });
    const body = await response.text();
    if (response.status === 401) return { failure: "The server has restarted. Open the URL that it printed, and this tab will reconnect." };
    return response.ok ? { html: body } : { failure: body };
  } catch {
    return { failure: "The server does not respond. Run skillmcp ui again if it has stopped." };
  }
}

function displayPage(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const focusedID = document.activeElement.id;
  document.title = page.title;
  morphNode(getElement("app"), page.getElementById("app"));
  if (document.activeElement === document.body) getElement(focusedID)?.focus({ preventScroll: true });
  for (const [key, value] of Object.entries(getElement("main").dataset)) params.set(key, value);
  for (const field of document.querySelectorAll("[data-saved]")) {
    if (params.get(field.name) === field.dataset.saved) params.delete(field.name); // The field follows the file again.
  }
  for (const callback of afterRender.splice(0)) callback();
  saveState(params);
}

/** Updates the page without canceling a request, so that continuous events cannot prevent every update. */
function handleChange() {
  isStale = true;
  if (!request) updatePage();
}

function handleInput(field) {
  if (field.name === "q") {
    // Back returns to the position in the previous results.
    if (!afterRender.includes(resetListScroll) && (getElement("list").scrollTop > 0 || params.has("from"))) addHistoryEntry();
    params.delete("from");
    afterRender.push(resetListScroll);
  }
  params.set(field.name, field.value);
  updatePage();
}

function resetListScroll() {
  getElement("list").scrollTop = 0;
}

function addHistoryEntry() {
  saveState(params);
  saveState(params, { isNewEntry: true });
}

function followLink(link) {
  const next = new URLSearchParams(link.search);
  const isSameSkill = next.has("skill") && next.get("skill") === params.get("skill") && !next.has("path");
  // A link lacks a long value, and any value that was typed since the last update.
  for (const key of isSameSkill ? ["q", "path", "args", "try", "draft"] : ["q"]) {
    if (params.has(key)) next.set(key, params.get(key));
  }
  addHistoryEntry();
  params = next;
  afterRender = [selectScrollAction(link)];
  updatePage();
}

/** Returns the function that scrolls to and focuses the target of link. */
function selectScrollAction(link) {
  if (link.matches("#list [rel]")) return resetListScroll;
  if (link.matches("[data-keeps-scroll]")) return () => {};
  if (link.role === "tab") return () => isNarrow() && getElement("tabs")?.scrollIntoView();
  return () => {
    getElement("main").scrollTop = 0;
    getElement("title")?.focus({ preventScroll: true });
    revealContent();
  };
}

/** Scrolls to the selected line of a file, or else to the content if that is below the list. */
function revealContent() {
  const line = document.querySelector(".source [aria-current]");
  if (line) {
    line.scrollIntoView({ block: "center" });
  } else if (isNarrow()) {
    getElement("main").scrollIntoView();
  }
}

// The uncommitted text of an input method is not a value yet.
addEventListener("input", (event) => event.isComposing || handleInput(event.target));
addEventListener("compositionend", (event) => handleInput(event.target));

addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.role === "search") afterRender.push(() => document.querySelector("#list li a")?.click());
  updatePage();
});

addEventListener("reset", (event) => {
  const field = event.target.querySelector("[data-saved]");
  event.preventDefault();
  params.delete(field.name);
  field.focus();
  updatePage();
});

addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="?"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  followLink(link);
});

addEventListener("popstate", () => {
  params = loadParams();
  afterRender = [prepareScrollRestore() ?? revealContent];
  updatePage();
});

// During a request, the positions belong to the previous parameters.
addEventListener("scrollend", () => request || saveState(params), { capture: true });

history.scrollRestoration = "manual";
if (history.state) {
  afterRender.push(prepareScrollRestore());
} else if (params.has("skill")) {
  document.querySelector("#list [aria-current]")?.scrollIntoView({ block: "nearest" });
  revealContent();
}
announceHomePath();
subscribeToChanges(handleChange);

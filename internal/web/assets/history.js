// Stores the parameters and the scroll positions of the page in the browser's history.

// A longer value is only in the history entry, because the server limits the size of a URL.
const maxURLValueLength = 500;

const listScrollers = () => [document.scrollingElement, document.getElementById("list"), document.getElementById("main")];

/** Returns the parameters of the current history entry. */
export function loadParams() {
  return new URLSearchParams(history.state?.query ?? location.search);
}

/** Writes params and the scroll positions to the current history entry, or to a new one. */
export function saveState(params, { isNewEntry = false } = {}) {
  // The path of a served skill only detects a rename, so the URL does not need it.
  const isInURL = ([key, value]) => value.length <= maxURLValueLength && (key !== "path" || !params.get("skill"));
  const url = "?" + new URLSearchParams([...params].filter(isInURL));
  const state = { query: params.toString(), scrollTops: listScrollers().map((element) => element.scrollTop) };
  if (isNewEntry) {
    history.pushState(state, "", url);
  } else {
    history.replaceState(state, "", url);
  }
}

/** Returns a function that restores the scroll positions of the current history entry, or undefined if it has none. */
export function prepareScrollRestore() {
  const scrollTops = history.state?.scrollTops;
  return scrollTops && (() => listScrollers().forEach((element, i) => element.scrollTo(0, scrollTops[i])));
}

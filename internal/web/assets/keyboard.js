// Keyboard shortcuts: "/" for the search field, the arrow keys in the list and in the tabs.

const stepsByKey = { ArrowDown: 1, ArrowUp: -1, ArrowRight: 1, ArrowLeft: -1 };

addEventListener("keydown", (event) => {
  // An input method uses the arrow keys to select a candidate.
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event;
  const findNeighbor = (selector) => {
    const elements = [...document.querySelectorAll(selector)];
    return elements.includes(target) ? elements[elements.indexOf(target) + stepsByKey[key]] : undefined;
  };
  let next;
  if (key === "/" && !target.matches("input, textarea")) {
    next = document.getElementById("q");
    next.select();
  } else if (key === "ArrowDown" || key === "ArrowUp") {
    next = findNeighbor("#q, #list li a");
  } else if (key === "ArrowRight" || key === "ArrowLeft") {
    next = findNeighbor("[role=tab]");
    next?.click();
  }
  if (next) {
    event.preventDefault();
    next.focus();
  }
});

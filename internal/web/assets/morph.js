// Updates a DOM tree in place, so that the focus, the selection, the scroll positions and decoded images survive an update.

// An input method's uncommitted text is not in the server's markup, so its field must not be overwritten.
let composingField = null;
addEventListener("compositionstart", (event) => {
  composingField = event.target;
});
addEventListener("compositionend", () => {
  composingField = null;
});

/** Makes the node current equal to the node expected, and may move children out of expected. */
export function morphNode(current, expected) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== expected.nodeValue) current.nodeValue = expected.nodeValue;
    return;
  }
  // isEqualNode ignores the value of a field.
  if (current.matches("input, textarea") && current !== composingField && current.value !== expected.value) current.value = expected.value;
  if (current.isEqualNode(expected) && !current.querySelector("input, textarea")) return;
  morphAttributes(current, expected);
  morphChildren(current, expected);
}

function morphAttributes(current, expected) {
  for (const name of current.getAttributeNames()) {
    const isUserState = name === "open";
    if (!expected.hasAttribute(name) && !isUserState) current.removeAttribute(name);
  }
  for (const { name, value } of expected.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
}

/** Matches children by ID, or else by position and type. It never moves a node, because a move removes the focus. */
function morphChildren(current, expected) {
  const childrenByID = new Map([...current.children].filter((child) => child.id).map((child) => [child.id, child]));
  const expectedIDs = new Set([...expected.children].map((child) => child.id));
  for (const [id, child] of childrenByID) {
    if (!expectedIDs.has(id)) child.remove();
  }
  let cursor = current.firstChild;
  const removeUntil = (end) => {
    while (cursor !== end) {
      const next = cursor.nextSibling;
      cursor.remove();
      cursor = next;
    }
  };
  for (const child of [...expected.childNodes]) {
    const isSameType = cursor?.nodeName === child.nodeName && !cursor.id;
    const match = child.id ? childrenByID.get(child.id) : isSameType && cursor;
    if (match?.parentNode === current) {
      removeUntil(match);
      cursor = match.nextSibling;
      morphNode(match, child);
    } else {
      current.insertBefore(child, cursor);
    }
  }
  removeUntil(null);
}

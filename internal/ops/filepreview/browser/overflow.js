// Finds the content that does not fit in its slide, its box or the viewport. It extends the object that layout.js defines.
{
  const api = globalThis[Symbol.for("skillmcp")];
  const root = document.documentElement;
  // Smaller differences, in pixels, come from rounding.
  const TOLERANCE = 2;
  const SIDES = ["bottom", "top", "right", "left"];
  const range = new Range();

  const getRect = (element) => element.getBoundingClientRect();
  const measureExcess = (rect, box, side) => (side === "right" || side === "bottom" ? rect[side] - box[side] : box[side] - rect[side]);
  const isPositioned = (style) => style.position === "absolute" || style.position === "fixed";
  const isScrollable = (overflow) => overflow === "auto" || overflow === "scroll";

  function quoteText(text) {
    const characters = [...text.trim().slice(0, 200).replace(/\s+/g, " ")];
    return `"${characters.slice(0, 30).join("")}${characters.length > 30 ? "…" : ""}"`.toWellFormed();
  }

  api.describeElement = (element) => {
    const attribute = ["id", "class"].find((name) => element.getAttribute(name));
    return `<${element.localName}${attribute ? ` ${attribute}=${quoteText(element.getAttribute(attribute))}` : ""}>`;
  };

  // Returns the rectangle of a text node without the space that fonts reserve beside a line, or null if it has no size.
  function measureText(node) {
    range.selectNodeContents(node);
    const { left, right, top, bottom } = range.getBoundingClientRect();
    const line = range.getClientRects()[0];
    if (!line || right === left) return null;
    const isVertical = getComputedStyle(node.parentElement).writingMode.startsWith("vertical");
    const insetX = isVertical ? line.width / 4 : 0;
    const insetY = isVertical ? 0 : line.height / 4;
    return { left: left + insetX, right: right - insetX, top: top + insetY, bottom: bottom - insetY };
  }

  // Reports whether an element with style has a background or a border that shows where it ends.
  function hasVisibleEdge(style) {
    const hasBackground = style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.backgroundImage !== "none";
    const hasBorder = style.borderBottomWidth !== "0px" && style.borderRightWidth !== "0px";
    return (hasBackground && style.backgroundClip !== "text") || hasBorder;
  }

  // Returns how element limits its content. bounds is null if it does not, and hidesText is true if it hides or cuts text on purpose.
  function describeBox(element) {
    const style = getComputedStyle(element);
    const isOuterSVG = element instanceof SVGSVGElement && !element.ownerSVGElement;
    const isImage = isOuterSVG && element === root;
    const isDocument = element === document.body || (element === root && !isImage);
    const hasBox = isOuterSVG || !(element instanceof SVGElement || /^(inline$|contents|ruby|table-row)/.test(style.display));
    const clips = hasBox && (isImage || style.overflow !== "visible");
    let bounds = clips || (hasBox && !isDocument && hasVisibleEdge(style)) ? getRect(element) : null;
    // The overflow of the root element, or else of the body, applies to the viewport.
    if (clips && isDocument && (element === root || getComputedStyle(root).overflow === "visible")) {
      bounds = new DOMRect(-scrollX, -scrollY, innerWidth, innerHeight);
    }
    const isTruncated = style.textOverflow === "ellipsis" || style.webkitLineClamp !== "none";
    const isCollapsed = clips && Math.min(bounds.width, bounds.height) <= TOLERANCE;
    const isTicker = style.animationIterationCount.includes("infinite");
    return {
      bounds, isOuterSVG, position: style.position, isTransformed: style.transform !== "none",
      overflowX: isImage ? "hidden" : style.overflowX, overflowY: isImage ? "hidden" : style.overflowY,
      hidesText: style.clipPath !== "none" || style.clip !== "auto" || (clips && isTruncated) || isCollapsed || isTicker,
    };
  }

  // Returns the first box that the text with rect exceeds, from element up to but excluding slide, as { box, side, excess, isClipped }.
  // Returns "hidden" if the page hides the text on purpose, and null if the text fits. Only a box outside a slide may scroll.
  function findExceededBox(rect, element, slide, descriptionsByElement) {
    let sides = SIDES;
    let isInFlow = true;
    let skipsStaticBoxes = false;
    for (let box = element; box && box !== slide; box = box.parentElement) {
      if (!descriptionsByElement.has(box)) descriptionsByElement.set(box, describeBox(box));
      const { bounds, hidesText, isOuterSVG, position, isTransformed, overflowX, overflowY } = descriptionsByElement.get(box);
      if (hidesText) return "hidden";
      if (skipsStaticBoxes && position === "static" && !isTransformed) continue;
      const getOverflow = (side) => (side === "left" || side === "right" ? overflowX : overflowY);
      if (bounds && !slide) sides = sides.filter((side) => !isScrollable(getOverflow(side)));
      for (const side of bounds ? sides : []) {
        const excess = measureExcess(rect, bounds, side);
        const isClipped = getOverflow(side) !== "visible";
        if (excess <= TOLERANCE || (!isClipped && !isInFlow)) continue;
        // Text that is entirely outside its box belongs to a carousel or a closed menu, unless it follows other text in the flow.
        const isBeside = rect.left >= bounds.right || rect.right <= bounds.left;
        const isMovedOut = !isInFlow && (rect.top >= bounds.bottom || rect.bottom <= bounds.top);
        return isClipped && !isOuterSVG && (isBeside || isMovedOut) ? "hidden" : { box, side, excess, isClipped };
      }
      if (position === "fixed") return null;
      skipsStaticBoxes = position === "absolute";
      isInFlow &&= !skipsStaticBoxes && !isTransformed;
    }
    return null;
  }

  // Keeps the finding with the largest excess for each box and side.
  class Findings {
    #byBox = new Map();

    addFinding(finding) {
      const bySide = this.#byBox.get(finding.box) ?? {};
      if (!(bySide[finding.side]?.excess >= finding.excess)) bySide[finding.side] = finding;
      this.#byBox.set(finding.box, bySide);
    }

    formatProblems(prefix, frame) {
      return [...this.#byBox.values()].flatMap(Object.values).map(({ box, side, excess, isClipped, content }) => ({
        kind: isClipped ? "Clipped text" : "Overflow",
        text: `${prefix}${content} extends ${Math.round(excess)} px past the ${side} of ${box === frame ? "the slide" : api.describeElement(box)}`,
      }));
    }
  }

  // Adds the text that exceeds a box to findings, in slide or else in the page. Calls handleOtherText with the text that is not clipped.
  function inspectText(slide, findings, handleOtherText) {
    const descriptionsByElement = new Map();
    for (const node of api.iterateVisibleText(slide ?? root)) {
      const rect = measureText(node);
      const finding = rect ? findExceededBox(rect, node.parentElement, slide, descriptionsByElement) : "hidden";
      if (finding === "hidden") continue;
      const describeContent = () => `${api.describeElement(node.parentElement)} ${quoteText(node.data)}`;
      if (finding) findings.addFinding({ ...finding, content: describeContent() });
      if (!finding?.isClipped) handleOtherText?.(rect, describeContent);
    }
  }

  // Returns the problems of the slide with number, whose visible area is frame.
  api.findSlideProblems = (slide, frame, number) => {
    const findings = new Findings();
    const bounds = getRect(frame);
    const compareWithSlide = (rect, describeContent) => {
      for (const side of SIDES) {
        const excess = measureExcess(rect, bounds, side);
        if (excess > TOLERANCE) findings.addFinding({ box: frame, side, excess, content: describeContent() });
      }
    };
    inspectText(slide, findings, compareWithSlide);
    for (const element of slide.querySelectorAll("img, svg, canvas, video, table")) {
      // An image that is positioned, or cropped by its parent, may extend past the slide on purpose.
      let isInFlow = api.isVisible(element) && !element.ownerSVGElement && !isPositioned(getComputedStyle(element));
      for (let box = element.parentElement; isInFlow && box !== slide; box = box.parentElement) {
        const style = getComputedStyle(box);
        isInFlow = !isPositioned(style) && style.overflow === "visible";
      }
      if (isInFlow) compareWithSlide(getRect(element), () => api.describeElement(element));
    }
    return findings.formatProblems(`slide ${number}: `, frame);
  };

  // Returns the outermost element that reaches pageWidth, or else the innermost one whose text does.
  // It ignores the content of boxes that clip or scroll.
  function findWidestElement(pageWidth) {
    const isRightToLeft = getComputedStyle(document.body ?? root).direction === "rtl";
    let container = root;
    const pending = [document.body ?? root];
    for (const element of pending) {
      const style = getComputedStyle(element);
      const { left, right } = getRect(element);
      if (style.position === "fixed") continue;
      if ((isRightToLeft ? innerWidth - left : right) >= pageWidth - TOLERANCE) return element;
      if (style.overflowX !== "visible" && element !== document.body) continue;
      if (left + element.clientLeft + element.scrollWidth >= pageWidth - TOLERANCE) container = element;
      for (const child of element.children) pending.push(child);
    }
    return container;
  }

  // Returns the problems of a page that is not a deck. A page in vertical writing scrolls horizontally by design.
  api.findPageProblems = (isVertical) => {
    const findings = new Findings();
    inspectText(null, findings);
    const problems = findings.formatProblems("", null);
    const parserError = document.querySelector("parsererror div");
    if (parserError) problems.push({ kind: "XML error", text: parserError.textContent });
    if (document.contentType === "image/svg+xml" && !parserError && !(root instanceof SVGSVGElement)) {
      problems.push({ kind: "XML error", text: 'the root element must be <svg xmlns="http://www.w3.org/2000/svg">' });
    }
    const excess = (document.scrollingElement ?? root).scrollWidth - innerWidth;
    const canScroll = [root, document.body ?? root].every((element) => !/hidden|clip/.test(getComputedStyle(element).overflowX));
    if (excess > 1 && canScroll && !isVertical && !(root instanceof SVGSVGElement)) {
      const element = findWidestElement(innerWidth + excess);
      const content = `${api.describeElement(element)} ${element.textContent.trim() ? quoteText(element.textContent) : ""}`.trim();
      problems.unshift({ kind: "Horizontal scrolling", text: `the page is ${excess} px wider than the viewport, because of ${content}` });
    }
    return problems;
  };
}

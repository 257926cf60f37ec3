// Divides the page into slides or parts, and shows one at a time. The server evaluates this file and overflow.js after the page loads.
{
  const api = (globalThis[Symbol.for("skillmcp")] = {});
  const root = document.documentElement;
  const MAX_IMAGE_EDGE = 2000;
  // Consecutive parts share this many pixels, so that each line of text is whole in one of them.
  const OVERLAP = 64;
  const MAX_SCROLL_STEPS = 40;
  // Each is tried separately, because the buttons of a deck can also have data-slide.
  const SLIDE_SELECTORS = [".slide", "[data-slide]", ".slides > section", ".remark-slide-container", "svg[data-marpit-svg]", "section"];
  const MAX_CHARACTERS_OUTSIDE_SLIDES = 200;
  // Captured at once, so that later changes by the page have no effect.
  const requestFrame = requestAnimationFrame.bind(globalThis);

  const waitForFrame = () => new Promise((resolve) => requestFrame(resolve));
  const waitForTimeout = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  const getRect = (element) => element.getBoundingClientRect();
  const isVisible = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const countParts = (length, partLength) => Math.max(1, Math.ceil((length - OVERLAP) / (partLength - OVERLAP)));

  function finishAnimations() {
    for (const animation of document.getAnimations()) {
      if (animation.playbackRate !== 0 && Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();
    }
  }

  // Returns the position of element in the document.
  function locateElement(element) {
    const { left, top, width, height } = getRect(element);
    return { x: left + scrollX, y: top + scrollY, width, height };
  }

  // Yields the text nodes in scope that have visible text.
  function* iterateVisibleText(scope) {
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      if (walker.currentNode.data.trim() && isVisible(walker.currentNode.parentElement)) yield walker.currentNode;
    }
  }

  // Counts the characters outside slides, apart from controls that are positioned over the deck.
  function countTextOutside(slides) {
    const slideSet = new Set(slides);
    let count = 0;
    for (const node of iterateVisibleText(root)) {
      let element = node.parentElement;
      const isOverlay = () => /absolute|fixed/.test(getComputedStyle(element).position) && !element.contains(slides[0]);
      while (element && !slideSet.has(element) && !isOverlay()) element = element.parentElement;
      if (!element) count += node.data.trim().length;
    }
    return count;
  }

  // Returns the slides of a deck, or an empty array. A page with a carousel or with ordinary sections is not a deck.
  function findSlides() {
    for (const selector of SLIDE_SELECTORS) {
      const isNamedSlide = selector !== "section";
      const maxOutsideText = isNamedSlide ? MAX_CHARACTERS_OUTSIDE_SLIDES : 0;
      const matches = [...document.querySelectorAll(selector)].filter((slide) => !slide.parentElement?.closest(selector));
      // A hidden overview contains copies of the slides.
      const siblings = matches.filter((slide) => slide.parentElement === matches[0].parentElement);
      const slides = matches.filter((slide) => siblings.length < 2 || slide.parentElement === matches[0].parentElement || isVisible(slide));
      const rects = slides.filter(isVisible).map(getRect);
      const isSlideSized = ({ width, height }) => width >= Math.min(innerWidth / 2, 600) && height >= width / 2.5 && height <= MAX_IMAGE_EDGE;
      const isLikeFirst = ({ width, height }) => width > height && Math.abs(height - rects[0].height) < 2;
      const isUniform = isNamedSlide || rects.every(isLikeFirst);
      if (rects.length > 0 && rects.every(isSlideSized) && isUniform && countTextOutside(slides) <= maxOutsideText) return slides;
    }
    return [];
  }

  // Returns a function that shows one of slides. If the deck shows one slide at a time, the function moves the classes and styles
  // that distinguish the current slide, as the deck's own script does.
  function createSlideSelector(slides) {
    const current = slides.find(isVisible);
    const hidden = slides.find((slide) => !isVisible(slide));
    const isStateClass = (name) => /active|current|present|visible|show|hidden|^on$/i.test(name);
    const listOwnClasses = (slide, other) => [...slide.classList].filter((name) => isStateClass(name) && !other.classList.contains(name));
    const other = hidden ?? slides.find((slide) => slide !== current) ?? current;
    const shownClasses = listOwnClasses(current, other);
    const hiddenClasses = listOwnClasses(other, current);
    const { display } = getComputedStyle(current);
    const inlineDisplays = slides.map((slide) => slide.style.display.replace("none", ""));
    const hasTransparentContent = (slide) => slide.querySelectorAll("*").values().some((child) => child.checkVisibility() && !isVisible(child));
    return async (index) => {
      const selected = slides[index];
      for (const slide of slides) {
        for (const name of shownClasses) slide.classList.toggle(name, slide === selected);
        for (const name of hiddenClasses) slide.classList.toggle(name, slide !== selected);
        if (hidden) slide.style.setProperty("display", slide === selected ? inlineDisplays[index] : "none", "important");
      }
      if (hidden) selected.removeAttribute("hidden");
      if (getComputedStyle(selected).display === "none") selected.style.setProperty("display", display, "important");
      finishAnimations();
      if (!isVisible(selected)) selected.style.cssText += ";opacity:1!important;visibility:visible!important;transform:none!important";
      finishAnimations();
      selected.scrollIntoView({ behavior: "instant", block: "center", inline: "center" });
      if (hasTransparentContent(selected)) { // A script may show it when the slide enters the viewport.
        await waitForFrame();
        await waitForFrame();
        finishAnimations();
      }
      return selected;
    };
  }

  // Returns the layout of a deck. getFrame returns the element that is captured for a slide.
  async function createDeckLayout(count, selectSlide, getFrame) {
    const { width, height } = getRect(getFrame(await selectSlide(0)));
    return {
      count, selectSlide, getFrame,
      description: `The first slide is ${Math.round(width)}x${Math.round(height)} CSS pixels.`,
      showPart: async (index) => locateElement(getFrame(await selectSlide(index))),
    };
  }

  function createRevealLayout(reveal) {
    reveal.configure({ transition: "none", backgroundTransition: "none", fragments: false, controls: false, autoAnimate: false });
    const slides = reveal.getSlides();
    const selectSlide = (index) => {
      const { h, v } = reveal.getIndices(slides[index]);
      reveal.slide(h, v);
      finishAnimations();
      return slides[index];
    };
    return createDeckLayout(slides.length, selectSlide, () => reveal.getRevealElement());
  }

  // Scales a standalone SVG image to the width of the viewport.
  function createSVGLayout() {
    const box = root.viewBox.baseVal;
    if (!box?.width || !box.height) {
      const hasSize = [root.width, root.height].every(({ baseVal }) => baseVal.unitType !== SVGLength.SVG_LENGTHTYPE_PERCENTAGE);
      const content = root.getBBox();
      const size = hasSize ? getRect(root) : { width: content.x + content.width, height: content.y + content.height };
      root.setAttribute("viewBox", `0 0 ${size.width || innerWidth} ${size.height || innerHeight}`);
    }
    const { width, height } = root.viewBox.baseVal;
    const scaledHeight = Math.round((innerWidth * height) / width);
    root.style.cssText += `;width:${innerWidth}px!important;max-width:none!important;height:${scaledHeight}px!important`;
    const description = `The viewBox is ${Math.round(width)}x${Math.round(height)}.`;
    return { ...createDocumentLayout(scaledHeight), description };
  }

  // Returns the layout of a page that is captured from top to bottom.
  function createDocumentLayout(height) {
    const partHeight = height <= MAX_IMAGE_EDGE * 0.8 ? height : Math.max(innerHeight, 1280);
    return {
      count: countParts(height, partHeight),
      description: `The page is ${innerWidth}x${height} CSS pixels.`,
      showPart(index) {
        const y = index * (partHeight - OVERLAP);
        return { x: 0, y, width: innerWidth, height: Math.min(partHeight, height - y) };
      },
    };
  }

  // Returns the layout of a page whose parts are the viewport at each scroll position of scroller.
  // direction is 0 for vertical scrolling, and otherwise the sign of the horizontal direction.
  function createScrollerLayout(scroller, direction) {
    const length = direction ? scroller.scrollWidth : scroller.scrollHeight;
    const partLength = direction ? scroller.clientWidth : scroller.clientHeight;
    return {
      count: countParts(length, partLength),
      description: `The content of ${api.describeElement(scroller)} scrolls, and is ${length} CSS pixels ${direction ? "wide" : "high"}.`,
      async showPart(index) {
        const offset = index * (partLength - OVERLAP);
        scroller.scrollTo({ behavior: "instant", ...(direction ? { left: direction * offset } : { top: offset }) });
        await waitForFrame();
        return { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight };
      },
    };
  }

  // Scrolls through the page and back, which triggers the content that appears on scrolling.
  async function scrollThroughPage(height) {
    const step = Math.max(innerHeight * 0.8, height / MAX_SCROLL_STEPS);
    for (let top = step; top < height; top += step) {
      scrollTo({ top, behavior: "instant" });
      await waitForFrame();
    }
    await waitForFrame();
    scrollTo({ top: 0, behavior: "instant" });
    await waitForFrame();
  }

  async function selectLayout() {
    if (root instanceof SVGSVGElement) return createSVGLayout();
    if (globalThis.Reveal?.isReady?.()) return createRevealLayout(globalThis.Reveal);
    const slides = findSlides();
    if (slides.length > 0) return createDeckLayout(slides.length, createSlideSelector(slides), (slide) => slide);
    const page = document.scrollingElement ?? root;
    const { writingMode } = getComputedStyle(document.body ?? root);
    if (writingMode.startsWith("vertical")) return { ...createScrollerLayout(page, writingMode.endsWith("rl") ? -1 : 1), isVertical: true };
    if (page.scrollHeight > innerHeight) {
      if (document.scripts.length > 0) await scrollThroughPage(page.scrollHeight);
      return createDocumentLayout(page.scrollHeight);
    }
    const isMainScroller = (element) => element.clientHeight > innerHeight / 2 && element.clientWidth > innerWidth / 2 &&
      element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);
    const scroller = document.querySelectorAll("*").values().find(isMainScroller);
    return scroller ? createScrollerLayout(scroller, 0) : createDocumentLayout(innerHeight);
  }

  async function waitForResources() {
    const images = [...document.images];
    for (const image of images) image.loading = "eager";
    const pending = images.filter((image) => !image.complete).map((image) => image.decode());
    await Promise.race([Promise.allSettled([document.fonts.ready, ...pending]), waitForTimeout(5000)]);
    await waitForFrame();
    finishAnimations();
  }

  let layout;

  api.iterateVisibleText = iterateVisibleText;
  api.isVisible = isVisible;

  api.inspectPage = async () => {
    await waitForResources();
    layout = await selectLayout();
    finishAnimations();
    const problems = layout.selectSlide ? [] : api.findPageProblems(layout.isVertical);
    for (let index = 0; layout.selectSlide && index < layout.count; index++) {
      const slide = await layout.selectSlide(index);
      problems.push(...api.findSlideProblems(slide, layout.getFrame(slide), index + 1));
    }
    const isBroken = (image) => image.complete && image.naturalWidth === 0 && image.currentSrc;
    const brokenImages = [...document.images].filter(isBroken).map((image) => image.currentSrc.slice(0, 4096));
    return { isDeck: Boolean(layout.selectSlide), count: layout.count, description: layout.description, problems, brokenImages };
  };

  // Returns the distance from the left edge of the content to the origin. A page that starts at the right extends to the left of it.
  function measureOriginOffset() {
    const { direction, writingMode } = getComputedStyle(document.body ?? root);
    const startsAtRight = writingMode.startsWith("vertical") ? writingMode.endsWith("rl") : direction === "rtl";
    return startsAtRight ? (document.scrollingElement ?? root).scrollWidth - innerWidth : 0;
  }

  api.showPart = async (index) => {
    const rect = await layout.showPart(index);
    finishAnimations();
    return { ...rect, x: rect.x + measureOriginOffset() };
  };

  api.isInViewport = (x, y, width, height) => {
    const left = x - measureOriginOffset() - scrollX;
    const top = y - scrollY;
    return left >= -1 && top >= -1 && left + width <= innerWidth + 1 && top + height <= innerHeight + 1;
  };
}

// The page's state is in its URL, as "#section?key=value", so that Back and bookmarks work.
"use strict";

// Each has `keys`, the parts of the state that it shows, and `draw`; a section's may have `arrive`.
const routedViews = new Map();
const drawnWith = new Map();

function readRoute() {
  const [section, query = ""] = location.hash.slice(1).split("?");
  return { section, state: Object.fromEntries(new URLSearchParams(query)) };
}

function routeTo(section, change) {
  const kept = Object.entries({ ...readRoute().state, ...change }).filter(([, value]) => value);
  return `#${section}${kept.length ? "?" : ""}${new URLSearchParams(kept)}`;
}

function drawRoute() {
  const { state } = readRoute();
  for (const [section, view] of routedViews) {
    const values = JSON.stringify(view.keys.map((key) => state[key]));
    if (drawnWith.get(section) !== values) view.draw(state);
    drawnWith.set(section, values);
  }
}

// The focus goes to the section, so that Tab goes on from there. `arrive` may move it further in.
function scrollToRoute() {
  const { section } = readRoute();
  const node = document.getElementById(section);
  node?.scrollIntoView();
  node?.focus({ preventScroll: true });
  routedViews.get(section)?.arrive?.();
}

// For a control: the page stays where it is. What is typed makes no steps for Back.
function changeRoute(section, change, { isTyped = false } = {}) {
  history[isTyped ? "replaceState" : "pushState"](history.state, "", routeTo(section, change));
  drawRoute();
}

// A link to a section, in some state. The rest of the state is taken when it is followed.
function link(section, change, ...words) {
  const follow = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    changeRoute(section, change);
    scrollToRoute();
  };
  return element("a", { href: routeTo(section, change), onclick: follow }, words);
}

// The browser restores the position of an entry that it has shown before. A typed URL has no state.
function startRouting() {
  const show = (isNew) => {
    drawRoute();
    if (!isNew) return;
    history.replaceState(history.state ?? {}, "");
    scrollToRoute();
  };
  addEventListener("popstate", (event) => show(event.state === null));
  show(true);
}

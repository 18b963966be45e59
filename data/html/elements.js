// Building blocks. Strings become text nodes, never markup, so users' text stays text.
"use strict";

// element("td.text.faint", {title: "..."}, "words", child). Empty attributes and children are skipped.
function element(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isDrawn = ["svg", "path", "rect"].includes(tag);
  const node = document.createElementNS(
    isDrawn ? "http://www.w3.org/2000/svg" : document.documentElement.namespaceURI, tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

const note = (...words) => element("p.note", {}, ...words);
const faint = (...words) => element("span.faint", {}, ...words);
// A message marks what is to be typed as `code`.
const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));
const swatch = (colour) => element("span.swatch", { style: `background: var(--${colour})` });

function card(id, title, controls, ...body) {
  return element("section", { id, "aria-label": title, tabindex: -1 },
    element("div.title", {}, element("h2", {}, title), controls), body);
}

// The parts of a bar or a band. Each slice has a name, a colour and a value.
function slicesOf(slices) {
  const whole = sum(slices, (slice) => slice.value);
  return slices.filter((slice) => slice.value > 0).map((slice) => element("div", {
    style: `flex: ${slice.value / whole}; background: var(--${slice.colour})`,
    title: `${slice.name}: ${percent(slice.value / whole, 1)}`,
  }));
}

// Buttons of which one is pressed; `press` says which.
function choices(label, names, choose) {
  const buttons = names.map((name, index) => element("button", { onclick: () => choose(index) }, name));
  const press = (index) => buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === index));
  return Object.assign(element("div.choices", { role: "group", "aria-label": label }, buttons), { press });
}

function searchBox(label, search) {
  return element("input", {
    type: "search", placeholder: label, "aria-label": label, oninput: (event) => search(event.target.value),
  });
}

// Whether the text has every word that was typed, in any letter case.
function hasWords(text, typed) {
  const lower = text.toLowerCase();
  return typed.toLowerCase().split(/\s+/).every((word) => lower.includes(word));
}

// A name that loses its start if it does not fit, since a C++ name ends with the function's own.
const endOf = (name) => element("span.end", {}, element("bdi", {}, name));

// The same for a menu, whose entries cannot be styled.
const tailOf = (name, length = 48) => (name.length > length ? `…${name.slice(-length)}` : name);

function menu(label, names, choose) {
  return element("select", { "aria-label": label, onchange: (event) => choose(event.target.selectedIndex) },
    names.map((name) => element("option", {}, name)));
}

// Runs `actions[key]`, in place of what the browser would do.
function onKeys(actions) {
  return (event) => {
    if (!Object.hasOwn(actions, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  };
}

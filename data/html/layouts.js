// Struct layouts: one element of an object, a cache line to a row, with its fields coloured by cost.
"use strict";

const MOST_MAP_ROWS = 16;
const USUAL_LINE = 64; // bytes, where the machine is not known
const layoutView = { menu: null, body: element("div", {}) };

const fieldCost = (field) => valueOf(field.cost, run.order);
const fieldEnd = (field) => field.offset + Math.max(field.bytes, 1);

// Only rows in which a field starts or ends are drawn, and of those the costliest fields'.
function mapRows(fields, rowBytes) {
  const rows = fields.flatMap((field) => [field.offset, fieldEnd(field) - 1])
    .map((offset) => Math.floor(offset / rowBytes));
  return [...new Set(rows)].slice(0, MOST_MAP_ROWS).sort((a, b) => a - b);
}

function fieldBlock(field, start, rowBytes, highest) {
  const from = Math.max(field.offset - start, 0), to = Math.min(fieldEnd(field) - start, rowBytes);
  const isUsed = Object.keys(field.cost).length > 0;
  const share = isUsed ? percent(shareOf(field.cost, run.order)) : "not seen";
  return from < to && element(isUsed ? "div.heated" : "div.unused", {
    style: `left: ${(100 * from) / rowBytes}%; width: ${(100 * (to - from)) / rowBytes}%;` +
      `--share: ${ratio(fieldCost(field), highest)}`,
    title: `${field.name}: ${bytes(field.bytes)} at ${field.offset}, ${share}`,
  }, element("div.clipped", {}, field.name), element("div.clipped", {}, share));
}

function byteMap(object) {
  const size = Math.max(object.elementBytes, ...object.fields.map(fieldEnd));
  const rowBytes = Math.min(size, run.machine[dataLevels[0]]?.line ?? USUAL_LINE);
  const tick = 2 ** Math.ceil(Math.log2(Math.max(rowBytes / 8, 1)));
  const ticks = Array.from({ length: Math.ceil(rowBytes / tick) }, (_, index) => index * tick);
  const knowsPadding = object.type && object.count === object.fields.length;
  const costliestLast = [...object.fields].reverse(); // so that it lies on top in a union
  const row = (index) => element(knowsPadding ? "div.bytes.padded" : "div.bytes",
    { style: `width: ${100 * Math.min(size / rowBytes - index, 1)}%` },
    costliestLast.map((field) => fieldBlock(field, index * rowBytes, rowBytes, fieldCost(object.fields[0]))));
  return element("div.map", { "aria-hidden": true },
    faint("byte"), element("div.ruler", {},
      ticks.map((offset) => element("span", { style: `left: ${(100 * offset) / rowBytes}%` }, `${offset}`))),
    mapRows(object.fields, rowBytes).map((index, place, all) => [
      index > (all[place - 1] ?? -1) + 1 && [faint("⋮"), faint()],
      faint(`${index * rowBytes}`), row(index),
    ]));
}

function fieldTable(object) {
  const place = (title, key) => ({ title, value: (field) => field[key], cell: (field) => element("td", {}, `${field[key]}`) });
  const name = {
    title: "field", isText: true, value: (field) => field.name,
    cell: (field) => element("td.wide", { title: field.type }, field.name, " ", faint(field.type)),
  };
  const byOffset = [...object.fields].sort((a, b) => a.offset - b.offset);
  return new SortableTable([place("offset", "offset"), place("bytes", "bytes"), name, ...briefColumns()],
    byOffset, { descending: false }).node;
}

function objectFacts(object) {
  const facts = [
    object.elementBytes && `${object.type ? "" : "type unknown; accesses repeat every "}${bytes(object.elementBytes)}`,
    object.bytes && `${bytes(object.bytes)} in all`,
    object.blocks && plural(object.blocks, "block"),
    object.lineUse && `${percent(object.lineUse)} of each fetched line is used`,
  ];
  return element("p", {}, object.type && [element("strong", {}, object.type), ": "], facts.filter(Boolean).join(" · "));
}

function drawLayout(index) {
  const object = run.layouts.objects[index];
  const cut = object.count > object.fields.length &&
    ` These are the ${object.fields.length} costliest of ${plural(object.count, "field")}.`;
  fill(layoutView.body, element("div.layout", {},
    element("div", {}, objectFacts(object), byteMap(object)), fieldTable(object)),
  note("Estimated from sampled accesses. Padding is hatched. The element is drawn as if it began a cache line.", cut));
}

function linkToLayout(id) {
  const index = run.layouts.objects.findIndex((object) => object.id === id);
  return index >= 0 && jump("layouts", () => {
    layoutView.menu.selectedIndex = index;
    drawLayout(index);
    document.getElementById("layouts").scrollIntoView();
    layoutView.menu.focus();
  }, "See its layout.");
}

function layoutsCard() {
  const { objects, count: all } = run.layouts;
  if (!objects.length) return null;
  layoutView.menu = menu("Object",
    objects.map((object) => `${percent(shareOf(object.cost, run.order), 1)}  ${object.name}`), drawLayout);
  drawLayout(0);
  return card("layouts", "Data layout",
    [all > objects.length && note(`The ${objects.length} costliest of ${plural(all, "object")}`), layoutView.menu],
    layoutView.body);
}

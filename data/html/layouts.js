// Struct layouts: one element of an object, a cache line to a row, with its fields coloured by cost.
"use strict";

const MOST_MAP_ROWS = 16;
const USUAL_LINE = 64; // bytes, where the machine is not known

const fieldCost = (field) => valueOf(field.cost, run.order);
const fieldEnd = (field) => field.offset + Math.max(field.bytes, 1);

// Only rows in which a field starts or ends are drawn. The costliest fields' come first.
function mapRows(fields, rowBytes) {
  const rows = fields.flatMap((field) => [field.offset, fieldEnd(field) - 1])
    .map((offset) => Math.floor(offset / rowBytes));
  return [...new Set(rows)];
}

function fieldBlock(field, start, rowBytes, highest) {
  const from = Math.max(field.offset - start, 0), to = Math.min(fieldEnd(field) - start, rowBytes);
  const isUsed = !isEmpty(field.cost);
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
  const row = (index) => {
    const start = index * rowBytes, length = Math.min(size - start, rowBytes); // the last may be short
    return element(knowsPadding ? "div.bytes.padded" : "div.bytes", { style: `width: ${(100 * length) / rowBytes}%` },
      costliestLast.map((field) => fieldBlock(field, start, length, fieldCost(object.fields[0]))));
  };
  const rows = mapRows(object.fields, rowBytes);
  return [element("div.map", { "aria-hidden": true },
    faint("byte"), element("div.ruler", {},
      ticks.map((offset) => element("span", { style: `left: ${(100 * offset) / rowBytes}%` }, `${offset}`))),
    rows.slice(0, MOST_MAP_ROWS).sort((a, b) => a - b).map((index, place, all) => [
      index > (all[place - 1] ?? -1) + 1 && [faint("⋮"), faint()],
      faint(`${index * rowBytes}`), row(index),
    ])),
  rows.length > MOST_MAP_ROWS && note(`The map has the ${MOST_MAP_ROWS} costliest of ${rows.length} cache lines.`)];
}

function fieldTable(object) {
  const place = (title, key) => ({ title, value: (field) => field[key], cell: (field) => element("td", {}, `${field[key]}`) });
  const name = {
    title: "field", isText: true, value: (field) => field.name,
    cell: (field) => element("td.wide", { title: field.type }, field.name, " ", faint(field.type)),
  };
  const byOffset = [...object.fields].sort((a, b) => a.offset - b.offset);
  return new SortableTable([place("offset", "offset"), place("bytes", "bytes"), name, ...briefColumns(byOffset)],
    byOffset, (fields) => changeRoute("layouts", { fields }), { descending: false });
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

function layoutOf(object, table) {
  if (!object.fields.length) {
    return [objectFacts(object), note("It has no fields to draw: it is not a struct, or its type is unknown.")];
  }
  const cut = object.count > object.fields.length &&
    ` These are the ${object.fields.length} costliest of ${plural(object.count, "field")}.`;
  const unplaced = 1 - ratio(sum(object.fields, fieldCost), valueOf(object.cost, run.order));
  return [element("div.layout", {}, element("div", {}, objectFacts(object), byteMap(object)), table.node),
    note("Estimated from sampled accesses. Padding is hatched. The element is drawn as if it began a cache line.", cut,
      unplaced >= WORTH_SHOWING && ` ${percent(unplaced)} of the object's ${run.order} are in none of these fields.`)];
}

function linkToLayout(id) {
  return run.layouts.objects.some((object) => object.id === id) && link("layouts", { object: id }, "Its data");
}

function layoutsCard() {
  const { objects, count: all } = run.layouts;
  if (!objects.length) return null;
  const body = element("div", {});
  const picker = menu("Object", objects.map((object) => `${percent(shareOf(object.cost, run.order), 1)}  ${object.name}`),
    (index) => changeRoute("layouts", { object: objects[index].id }));
  let shown, table;
  const draw = (state) => {
    picker.selectedIndex = Math.max(objects.findIndex(({ id }) => id === Number(state.object)), 0);
    const object = objects[picker.selectedIndex];
    if (object !== shown) { // else the heading that was pressed would lose the focus
      table = fieldTable(object);
      fill(body, layoutOf(object, table));
    }
    shown = object;
    table.sort(state.fields);
  };
  routedViews.set("layouts", { keys: ["object", "fields"], draw, arrive: () => picker.focus({ preventScroll: true }) });
  return card("layouts", "Data layout",
    [all > objects.length && note(`The ${objects.length} costliest of ${plural(all, "object")}`), picker], body);
}

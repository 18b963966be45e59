// Annotated code: a function's source, whose lines open to their instructions, or its disassembly.
"use strict";

const HOT_LINE = 0.05; // of its function: such a line starts open
const listingView = { index: 0, bySource: true, menu: null, body: element("div", {}) };

const listingColumns = [
  ...briefColumns(), ...waitColumns().slice(1),
  ...(has("instructions") ? [metricColumn("instructions")] : metricColumns("raw_samples")),
];
const sameLine = (a, b) => a.file === b.file && a.line === b.line;
const weightIn = (listing, row) => valueOf(row.cost, run.order) / listing.weight;

function codeRow(selector, listing, row, position, text) {
  const heat = 0.6 * Math.sqrt(weightIn(listing, row)); // so that a row with 5% still shows
  const node = element(selector, { style: `--share: ${heat}`, tabindex: -1 },
    listingColumns.map((column) => column.cell(row)),
    element("td.position", {}, position), element("td.wide", { title: text }, text));
  return Object.assign(node, { shows: row });
}

const instructionRow = (selector, listing, instruction) =>
  codeRow(selector, listing, instruction, instruction.address, instruction.code ?? "(not decoded)");

const breakRow = (...words) =>
  element("tr.break", {}, element("td", { colspan: listingColumns.length + 1 }), element("td.wide", {}, words));

function lineRows(listing, line) {
  const under = listing.instructions.filter((instruction) => sameLine(instruction, line))
    .map((instruction) => instructionRow("tr.under", listing, instruction));
  const number = line.line ? `${line.line}` : "no line";
  const opener = element("button", { onclick: () => open(under[0].hidden) }, number);
  const open = (isOpen) => {
    opener.setAttribute("aria-expanded", isOpen);
    under.forEach((row) => { row.hidden = !isOpen; });
  };
  open(weightIn(listing, line) >= HOT_LINE);
  return [codeRow("tr.hot", listing, line, under.length ? opener : number,
    line.text ?? (line.line ? "(source not found)" : "")), under];
}

function sourceRows(listing) {
  return listing.lines.map((line, index) => {
    const before = listing.lines[index - 1];
    return [
      line.file !== before?.file ? breakRow(listing.files[line.file]) : line.line > before.line + 1 && breakRow("⋮"),
      lineRows(listing, line),
    ];
  });
}

function disassemblyRows(listing) {
  return listing.instructions.map((instruction, index) => {
    const before = listing.instructions[index - 1];
    const line = !(before && sameLine(before, instruction)) && listing.lines.find((any) => sameLine(any, instruction));
    return [
      instruction.index > (before?.index ?? -1) + 1 && breakRow("⋮"),
      line && breakRow(`${listing.files[line.file].split("/").at(-1)}:${line.line}  `, line.text?.trim()),
      instructionRow("tr.hot", listing, instruction),
    ];
  });
}

function drawListing() {
  const listing = run.listings.functions[listingView.index];
  const bySource = listingView.bySource && listing.lines.length > 0;
  const kept = sum(bySource ? listing.lines : listing.instructions, (row) => weightIn(listing, row));
  const isCut = listing.count > listing.instructions.length || kept < 0.999;
  const headings = [...listingColumns, { title: bySource ? "line" : "address" }, { title: "code", isText: true }];
  fill(listingView.body,
    element("p.clipped", { title: listing.name }, element("strong", {}, listing.name), faint(` in ${listing.module}`)),
    element("div.scroll", { tabindex: 0, role: "group", "aria-label": "Listing" }, element("table.listing", {},
      element("thead", {}, element("tr", {}, headings.map((column) => headingOf(column)))),
      element("tbody", {}, bySource ? sourceRows(listing) : disassemblyRows(listing)))),
    note(`Only instructions that ${isTimed ? "ran" : "were sampled"} are listed. `,
      !listing.lines.length && "It has no source lines. ",
      isCut && `These rows hold ${percent(Math.min(kept, 1))} of its ${run.order}; linefill annotate --all lists the rest.`));
}

// Scrolls the listing, but not the page, to the instruction or the line of `place`, or else to the
// costliest row.
function revealRow(place) {
  const rows = [...listingView.body.querySelectorAll("tr.hot")];
  const weight = (row) => valueOf(row.shows.cost, run.order);
  const isPlace = (shown) => (shown.address && place.address ? shown.address === place.address : sameLine(shown, place));
  const ofPlace = rows.filter((row) => place && isPlace(row.shows));
  const row = (ofPlace.length ? ofPlace : rows).reduce((a, b) => (weight(b) > weight(a) ? b : a));
  const frame = row.closest(".scroll");
  frame.scrollTop = row.offsetTop - frame.clientHeight / 3;
  return row;
}

function showListing(change, place) {
  Object.assign(listingView, change);
  listingView.menu.selectedIndex = listingView.index;
  drawListing();
  return revealRow(place);
}

// Plain words, if the page has no listing of that function.
function linkToCode(place, ...words) {
  const index = run.listings.functions.findIndex((listing) => listing.function === place.function);
  return index < 0 ? words : jump("listings", () => {
    document.getElementById("listings").scrollIntoView();
    showListing({ index }, place).focus({ preventScroll: true });
  }, words);
}

function listingsCard() {
  const { functions, count: all } = run.listings;
  if (!functions.some((listing) => listing.count > 1 || listing.instructions[0].code)) return null;
  listingView.menu = menu("Function",
    functions.map((listing) => `${percent(listing.weight / totalOf(run.order), 1)}  ${listing.brief}`),
    (index) => showListing({ index }));
  drawListing();
  requestAnimationFrame(() => revealRow());
  return card("listings", "Annotated code", [
    all > functions.length && note(`The ${functions.length} costliest of ${plural(all, "function")}`),
    listingView.menu,
    functions.some((listing) => listing.lines.length) &&
      choices("Order", ["Source", "Disassembly"], (index) => showListing({ bySource: index === 0 })),
  ], listingView.body);
}

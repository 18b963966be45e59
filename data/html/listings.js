// Annotated code: a function's source, whose lines open to their instructions, or its disassembly.
"use strict";

const HOT_LINE = 0.05; // of its function: such a line starts open
const MOST_CALLERS = 5;

// A narrow window leaves out the lesser columns, and a phone all but the share, to make room for the code.
const listingColumns = [
  ...briefColumns(), ...waitColumns().slice(1),
  ...(has("instructions") ? [metricColumn("instructions")] : metricColumns("raw_samples")),
];
const isLesser = ({ title }) => ["stall_cycles", "in flight", "instructions"].includes(title);
const isSecondary = ({ title }) => !["share", "modelled", "measured"].includes(title);

function ranked(column, node) {
  node.classList.toggle("lesser", isLesser(column));
  node.classList.toggle("secondary", isSecondary(column));
  return node;
}

const figureCells = (cell) => listingColumns.map((column) => ranked(column, cell(column)));
const sameLine = (a, b) => a.file === b.file && a.line === b.line;
const weightIn = (listing, row) => valueOf(row.cost, run.order) / listing.weight;

function codeRow(selector, listing, row, position, text) {
  const heat = 0.6 * Math.sqrt(weightIn(listing, row)); // so that a row with 5% still shows
  const node = element(selector, { style: `--share: ${heat}`, tabindex: -1 },
    figureCells((column) => (isEmpty(row.cost) ? element("td", {}) : column.cell(row))),
    element("td.position", {}, position), element("td.wide", {}, text));
  return Object.assign(node, { shows: row });
}

const instructionRow = (selector, listing, instruction) =>
  codeRow(selector, listing, instruction, instruction.address, instruction.code ?? "(not decoded)");

const breakRow = (...words) =>
  element("tr.break", {}, figureCells(() => element("td", {})), element("td", {}), element("td.wide", {}, words));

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

function callersLine(id) {
  const callers = callersOf(id), whole = sum(callers, ({ total }) => total);
  return run.flame.hasCallers && callers.length > 0 && element("p.callers", {}, faint("Called from "),
    callers.slice(0, MOST_CALLERS).map(({ frame, total }) =>
      [linkToCode({ function: frame.function }, frame.name), faint(` ${percent(total / whole)} · `)]),
    callers.length > MOST_CALLERS && faint(`${callers.length - MOST_CALLERS} more · `), linkToCallers(id));
}

function listingOf(listing, bySource) {
  const kept = sum(bySource ? listing.lines : listing.instructions, (row) => weightIn(listing, row));
  const isCut = listing.count > listing.instructions.length || kept < 0.999;
  const headings = [{ title: bySource ? "line" : "address" }, { title: "code", isText: true }];
  return [
    element("p", { title: listing.name }, element("strong", {}, listing.brief), listing.module && faint(` in ${listing.module}`)),
    listing.module && listing.name !== listing.brief && element("p.note.clipped", { title: listing.name }, listing.name),
    callersLine(listing.function),
    element("div.scroll", { tabindex: 0, role: "group", "aria-label": "Listing" }, element("table.listing", {},
      element("thead", {}, element("tr", {}, figureCells(headingOf), headings.map((column) => headingOf(column)))),
      element("tbody", {}, bySource ? sourceRows(listing) : disassemblyRows(listing)))),
    note(`Only instructions that ${isTimed ? "ran" : "were sampled"} are listed. `,
      !listing.lines.length && "It has no source lines. ",
      isCut && `These rows hold ${percent(Math.min(kept, 1))} of its ${run.order}; linefill annotate --all lists the rest.`),
  ];
}

// The row of the route's instruction or line; with neither, the costliest. None if it was left out.
function rowOfPlace(body, { address, file, line }) {
  const rows = [...body.querySelectorAll("tr.hot, tr.under")];
  const place = { file: Number(file), line: Number(line ?? 0) };
  const weight = (row) => valueOf(row.shows.cost, run.order);
  const isPlace = (row) => (address ? row.shows.address === address
    : row.matches(".hot") && (!file || sameLine(row.shows, place)));
  return rows.filter(isPlace).reduce((a, b) => (a && weight(a) >= weight(b) ? a : b), null);
}

// Scrolls the listing, but not the page.
function revealRow(row) {
  let line = row;
  while (line.matches(".under")) line = line.previousElementSibling;
  if (row.hidden) line.querySelector("button").click();
  const frame = row.closest(".scroll");
  frame.scrollTop = row.offsetTop - frame.clientHeight / 3;
}

// Plain words, if the page's listings lack that place.
function linkToCode(place, ...words) {
  const listing = hasListings && run.listings.functions.find((any) => any.function === place.function);
  const isListed = listing && (place.address ? listing.instructions.some(({ address }) => address === place.address)
    : !place.file || listing.lines.some((line) => sameLine(line, place)));
  const { address, file, line } = place;
  return isListed ? link("listings", { function: place.function, file, line, address }, words) : words;
}

const hasListings = run.listings.functions.some((listing) => listing.count > 1 || listing.instructions[0].code);

function listingsCard() {
  if (!hasListings) return null;
  const { functions, count: all } = run.listings;
  const body = element("div.code", {});
  const picker = menu("Function",
    functions.map((listing) => `${percent(listing.weight / totalOf(run.order), 1)}  ${tailOf(listing.brief)}`),
    (index) => changeRoute("listings", { function: functions[index].function, file: 0, line: 0, address: "" }));
  const orders = choices("Order", ["Source", "Disassembly"],
    (index) => changeRoute("listings", { order: index && "disassembly" }));
  let current;
  const draw = (state) => {
    const index = functions.findIndex((listing) => listing.function === Number(state.function));
    const listing = functions[picker.selectedIndex = Math.max(index, 0)];
    const lacksLine = state.address && !listing.lines.some((line) => sameLine(line,
      listing.instructions.find(({ address }) => address === state.address) ?? {}));
    const bySource = !state.order && listing.lines.length > 0 && !lacksLine;
    orders.press(bySource ? 0 : 1);
    fill(body, listingOf(listing, bySource));
    current = index >= 0 || !state.function ? rowOfPlace(body, state) : null;
    if (!current) body.prepend(element("p.alarm", {}, "That place is not in this page; linefill annotate --all lists it."));
    else revealRow(current);
    current?.classList.toggle("sought", Boolean(state.address || state.file));
  };
  routedViews.set("listings", { keys: ["function", "file", "line", "address", "order"], draw,
    arrive: () => current?.focus({ preventScroll: true }) });
  return card("listings", "Annotated code", [
    all > functions.length && note(`The ${functions.length} costliest of ${plural(all, "function")}`), picker,
    functions.some((listing) => listing.lines.length) && orders,
  ], body);
}

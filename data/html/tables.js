// A sortable table for each view of `linefill report --by`.
"use strict";

// Two spaces part a label's name from its details.
function labelColumn(table) {
  const cell = (row) => {
    const [name, ...details] = row.label.split("  ");
    const place = table.name === "function" ? { function: row.place?.function } : row.place;
    return element("td.wide", { title: row.label }, place ? linkToCode(place, name) : name, " ",
      faint(details.join(" ")), table.name === "line" && [" ", element("code", {}, row.place?.source)]);
  };
  return { title: table.name, isText: true, value: (row) => row.label, cell };
}

function capNote(table) {
  const share = sum(table.rows, (row) => shareOf(row.cost, run.order));
  return table.count > table.rows.length && note(
    `The page holds the ${exact(table.rows.length)} of ${exact(table.count)} rows with the most ${run.order}, ` +
    `which is ${percent(share)} of them. --sort METRIC keeps others, and --format csv has all.`);
}

function tablesCard() {
  const tables = run.tables.filter((table, index) => index === 0 || table.rows.length > 1);
  const body = element("div", {});
  let shown, sought = "";
  const keep = (row) => `${row.label} ${row.place?.source ?? ""}`.toLowerCase().includes(sought);
  const show = (index) => {
    const table = tables[index];
    shown = new SortableTable([labelColumn(table), ...fullColumns()], table.rows,
      { sortedBy: 1, footer: [{ label: "total", cost: run.total }] });
    shown.filter(keep);
    fill(body, shown.node, capNote(table),
      table.isApportioned && note("Every figure in these rows is estimated from sampled accesses."));
  };
  show(0);
  return card("tables", "Tables", [
    choices("View", tables.map((table) => table.name), show),
    searchBox("Filter rows", (text) => { sought = text; shown.filter(keep); }),
  ], body);
}

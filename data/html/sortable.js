// Tables. A column has a title, a `value` of a row to sort by, and a `cell` to show for it.
"use strict";

const ROWS_AT_FIRST = 20;

function headingOf(column, content = column.title) {
  return element(column.isText ? "th.text" : "th", { scope: "col", title: column.help }, content);
}

class SortableTable {
  // `rows` come sorted by the column at `sortedBy`. `footer` is rows that keep their place.
  constructor(columns, rows, { sortedBy = 0, descending = true, footer = [] } = {}) {
    Object.assign(this, { columns, rows, sortedBy, descending, limit: ROWS_AT_FIRST });
    this.keep = () => true;
    this.headings = columns.map((column, index) =>
      headingOf(column, element("button", { onclick: () => this.sortBy(index) }, column.title)));
    this.body = element("tbody", {});
    this.more = element("button", { onclick: () => this.toggleAll() });
    this.node = element("div", {},
      element("div.scroll", {}, element("table", {},
        element("thead", {}, element("tr", {}, this.headings)), this.body,
        element("tfoot", {}, footer.map((row) => this.rowOf(row))))),
      this.more);
    this.draw();
  }

  rowOf(row) {
    return element("tr", {}, this.columns.map((column) => column.cell(row)));
  }

  sortBy(index) {
    this.descending = index === this.sortedBy ? !this.descending : !this.columns[index].isText;
    this.sortedBy = index;
    const { value } = this.columns[index];
    const ascending = (a, b) => (value(a) > value(b)) - (value(a) < value(b));
    this.rows = [...this.rows].sort((a, b) => (this.descending ? ascending(b, a) : ascending(a, b)));
    this.draw();
  }

  filter(keep) {
    this.keep = keep;
    this.draw();
  }

  toggleAll() {
    this.limit = this.limit === Infinity ? ROWS_AT_FIRST : Infinity;
    this.draw();
  }

  draw() {
    const kept = this.rows.filter(this.keep);
    const none = element("tr", {}, element("td.text.faint", { colspan: this.columns.length }, "No rows."));
    fill(this.body, kept.length ? kept.slice(0, this.limit).map((row) => this.rowOf(row)) : none);
    this.headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    this.headings[this.sortedBy].setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    this.more.hidden = kept.length <= ROWS_AT_FIRST;
    this.more.textContent = `Show ${exact(this.limit === Infinity ? ROWS_AT_FIRST : kept.length)} rows`;
  }
}

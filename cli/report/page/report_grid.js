// A sortable table that shows one page of its rows, and all of them on paper.
//
// A layout has `columns` and `open(item)`. A column has a `title`, a CSS `width` and `cell(item)`.
// With `key(item)` it can be sorted by, numbers falling and text rising at first.
class Grid {
  static rowsPerPage = 100;

  #node = byId('grid');
  #items = [];
  #active = 0;
  #layout;
  #order;
  #isOnPaper = false;
  #onChange;

  // `onChange` is called after a person has sorted or turned the page.
  constructor(onChange) {
    this.#onChange = onChange;
    this.#node.addEventListener('keydown', (event) => this.#press(event));
    byId('previous').addEventListener('click', () => this.#activate((this.page - 1) * Grid.rowsPerPage));
    byId('next').addEventListener('click', () => this.#activate((this.page + 1) * Grid.rowsPerPage));
    addEventListener('beforeprint', () => this.#setOnPaper(true));
    addEventListener('afterprint', () => this.#setOnPaper(false));
    matchMedia('print').addEventListener('change', ({ matches }) => this.#setOnPaper(matches));
  }

  // From 0.
  get page() {
    return Math.floor(this.#active / Grid.rowsPerPage);
  }

  get order() {
    return { title: this.#order.column.title, isRising: this.#order.sign > 0 };
  }

  // Takes effect with the next `show`.
  arrange(layout, column, isRising) {
    this.#layout = layout;
    this.#order = { column, sign: isRising ? 1 : -1 };
    this.#node.style.setProperty('--columns', layout.columns.map(({ width }) => width).join(' '));
    byId('head').replaceChildren(...layout.columns.map((one) => this.#heading(one)));
  }

  show(items, page = 0) {
    const { column, sign } = this.#order;
    const keyed = items.map((item) => [column.key(item), item]);
    keyed.sort(([a], [b]) => sign * ((a > b) - (a < b)));
    this.#items = keyed.map(([, item]) => item);
    for (const heading of byId('head').children) heading.removeAttribute('aria-sort');
    byId('head').children[this.#layout.columns.indexOf(column)]
      .setAttribute('aria-sort', sign < 0 ? 'descending' : 'ascending');
    this.#node.setAttribute('aria-rowcount', items.length + 1);
    this.#active = this.#within(page * Grid.rowsPerPage);
    this.#paint();
  }

  #within(index) {
    return Math.max(0, Math.min(index, this.#items.length - 1));
  }

  #setOnPaper(isOnPaper) {
    if (isOnPaper === this.#isOnPaper) return;
    this.#isOnPaper = isOnPaper;
    this.#paint();
  }

  #heading(column) {
    const label = column.key ? element('button', '', column.title) : column.heading?.() ?? column.title;
    if (column.key) label.addEventListener('click', () => this.#sortBy(column));
    const heading = element('div', column.style, label);
    return withAttributes(heading, { role: 'columnheader' });
  }

  #sortBy(column) {
    const usual = column.isText ? 1 : -1;
    this.#order = { column, sign: column === this.#order.column ? -this.#order.sign : usual };
    this.show(this.#items);
    this.#onChange();
  }

  #row(item, index) {
    const cells = this.#layout.columns.map(({ style, cell }) =>
      withAttributes(element('div', style, ...cell(item)), { role: 'gridcell' }));
    const row = element('div', 'row', ...cells);
    row.addEventListener('click', () => {
      // A person may want to copy a name.
      if (!getSelection().isCollapsed && row.contains(getSelection().anchorNode)) return;
      this.#activate(index);
      this.#layout.open(item);
    });
    return withAttributes(row, { id: `row-${index}`, role: 'row', 'aria-rowindex': index + 2 });
  }

  #paint() {
    const first = this.#isOnPaper ? 0 : this.page * Grid.rowsPerPage;
    const shown = this.#items.slice(first, this.#isOnPaper ? Infinity : first + Grid.rowsPerPage);
    byId('rows').replaceChildren();
    shown.forEach((item, offset) => byId('rows').append(this.#row(item, first + offset)));
    const pages = Math.ceil(this.#items.length / Grid.rowsPerPage);
    byId('pages').hidden = pages < 2;
    byId('page').textContent = `Page ${whole(this.page + 1)} of ${whole(pages)}`;
    byId('previous').disabled = this.page === 0;
    byId('next').disabled = this.page + 1 >= pages;
    this.#markActive();
  }

  #markActive() {
    this.#node.querySelector('[aria-selected]')?.removeAttribute('aria-selected');
    const row = byId(`row-${this.#active}`);
    row?.setAttribute('aria-selected', true);
    this.#node.setAttribute('aria-activedescendant', row?.id ?? '');
    return row;
  }

  #activate(index) {
    const pageBefore = this.page;
    this.#active = this.#within(index);
    if (this.page !== pageBefore) {
      this.#paint();
      this.#onChange();
    }
    this.#markActive().scrollIntoView({ block: 'nearest' });
  }

  #press(event) {
    if (event.target !== this.#node || this.#items.length === 0) return;
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
    if (event.key === 'Enter') this.#layout.open(this.#items[this.#active]);
    else if (event.key in steps) this.#activate(this.#active + steps[event.key]);
    else return;
    event.preventDefault();
  }
}

// A sortable table that makes elements only for the rows in sight.
//
// A layout has `columns`, `heightOf(item)` and `open(item)`. A column has a `title`, a CSS `width`
// and `cell(item)`; with `key(item)` it can be sorted by, numbers falling and text rising at first.
class Grid {
  #node = byId('grid');
  #shown = new Map();
  #items = [];
  #tops = [0];
  #active = 0;
  #layout;
  #order;

  constructor() {
    this.#node.addEventListener('scroll', () => this.#paint());
    this.#node.addEventListener('keydown', (event) => this.#press(event));
    new ResizeObserver(() => this.#paint()).observe(this.#node);
  }

  // Takes effect with the next `show`.
  arrange(layout, sortedBy) {
    this.#layout = layout;
    this.#order = { column: layout.columns.find(({ title }) => title === sortedBy), sign: -1 };
    this.#node.style.setProperty('--columns', layout.columns.map(({ width }) => width).join(' '));
    byId('head').replaceChildren(...layout.columns.map((column) => this.#heading(column)));
  }

  show(items) {
    const { column, sign } = this.#order;
    const keyed = items.map((item) => [column.key(item), item]);
    keyed.sort(([a], [b]) => sign * ((a > b) - (a < b)));
    this.#items = keyed.map(([, item]) => item);
    this.#tops = [0];
    for (const item of this.#items) this.#tops.push(this.#tops.at(-1) + this.#layout.heightOf(item));

    for (const heading of byId('head').children) heading.removeAttribute('aria-sort');
    byId('head').children[this.#layout.columns.indexOf(column)]
      .setAttribute('aria-sort', sign < 0 ? 'descending' : 'ascending');
    byId('rows').replaceChildren();
    byId('rows').style.height = `${this.#tops.at(-1)}px`;
    this.#node.setAttribute('aria-rowcount', items.length + 1);
    this.#node.scrollTop = this.#active = 0;
    this.#shown.clear();
    this.#paint();
  }

  #heading(column) {
    const label = column.key ? element('button', '', column.title) : column.title;
    if (column.key) label.addEventListener('click', () => this.#sortBy(column));
    const heading = element('div', column.align, label);
    return withAttributes(heading, { role: 'columnheader', title: column.hint ?? '' });
  }

  #sortBy(column) {
    const usual = column.isText ? 1 : -1;
    this.#order = { column, sign: column === this.#order.column ? -this.#order.sign : usual };
    this.show(this.#items);
  }

  #indexAt(y) {
    let [low, high] = [0, this.#items.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#tops[middle] <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  #row(index) {
    const item = this.#items[index];
    const cells = this.#layout.columns.map(({ align, cell }) =>
      withAttributes(element('div', align, ...cell(item)), { role: 'gridcell' }));
    const row = element('div', 'row', ...cells);
    row.style.top = `${this.#tops[index]}px`;
    row.style.height = `${this.#tops[index + 1] - this.#tops[index]}px`;
    row.addEventListener('click', () => {
      this.#activate(index);
      this.#layout.open(item);
    });
    return withAttributes(row, { id: `row-${index}`, role: 'row', 'aria-rowindex': index + 2 });
  }

  #paint() {
    const margin = 200;
    const { scrollTop, clientHeight } = this.#node;
    const first = this.#indexAt(scrollTop - margin);
    const last = Math.min(this.#indexAt(scrollTop + clientHeight + margin), this.#items.length - 1);
    for (const [index, row] of this.#shown) {
      if (index >= first && index <= last) continue;
      row.remove();
      this.#shown.delete(index);
    }
    // From the end, so that each row goes before its successor and the document stays in order.
    for (let index = last; index >= first; index--) {
      if (!this.#shown.has(index)) {
        const row = byId('rows').insertBefore(this.#row(index), this.#shown.get(index + 1) ?? null);
        this.#shown.set(index, row);
      }
      this.#shown.get(index).setAttribute('aria-selected', index === this.#active);
    }
    this.#node.setAttribute('aria-activedescendant', this.#shown.get(this.#active)?.id ?? '');
  }

  #room() {
    return this.#node.clientHeight - byId('head').offsetHeight;
  }

  #activate(index) {
    this.#active = Math.max(0, Math.min(index, this.#items.length - 1));
    const [top, bottom] = this.#tops.slice(this.#active, this.#active + 2);
    this.#node.scrollTop = Math.min(top, Math.max(this.#node.scrollTop, bottom - this.#room()));
    this.#paint();
  }

  #press(event) {
    if (event.target !== this.#node || this.#items.length === 0) return;
    const top = this.#tops[this.#active];
    const action = {
      ArrowDown: () => this.#activate(this.#active + 1),
      ArrowUp: () => this.#activate(this.#active - 1),
      PageDown: () => this.#activate(this.#indexAt(top + this.#room())),
      PageUp: () => this.#activate(this.#indexAt(top - this.#room())),
      Home: () => this.#activate(0),
      End: () => this.#activate(Infinity),
      Enter: () => this.#layout.open(this.#items[this.#active]),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

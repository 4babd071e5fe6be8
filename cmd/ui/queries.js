// How each query is getting on. Its cells change in place, so that what is open or selected stays so.
import { amount, byteSize, html, redraw, setText, shorten, timeText } from './dom.js';

const ID_SIZE_MAX = 22;

const FIGURES = {
  'Rows/s': ({ rowsPerSecond }) => amount(rowsPerSecond),
  In: ({ counters }) => amount(counters.rows_in),
  Out: ({ counters }) => amount(counters.rows_out),
  Lag: ({ lag, lagUnit }) => (lag === null ? '–' : lag === 0 ? '0' : `${amount(lag)} ${lagUnit}`),
  Watermark: ({ watermark }) => (watermark === null ? '–' : timeText(watermark).split('.')[0]),
  Memory: ({ memoryBytes }) => byteSize(memoryBytes),
  Bad: ({ counters }) => amount(counters.bad_records),
};

const wideRow = (...children) =>
  html('tr', { hidden: '' }, html('td', { colspan: Object.keys(FIGURES).length + 2 }, ...children));

class Entry {
  constructor(id) {
    const click = () => this.open(this.details.hidden);
    this.toggle = html('button', { class: 'link', title: id, 'aria-expanded': false, click },
      shorten(id, ID_SIZE_MAX));
    this.state = html('span', { class: 'state' });
    this.cells = Object.keys(FIGURES).map(() => html('td', { class: 'number' }));
    this.reason = html('span', { class: 'reason' });
    this.statement = html('pre');
    this.more = html('p', { class: 'faint' }, id);
    this.shares = html('ul', { class: 'shares' });
    this.badRecords = html('ul', { class: 'bad-records' });
    this.trouble = wideRow(this.reason);
    this.sharing = wideRow(this.shares);
    this.details = wideRow(this.statement, this.more, this.badRecords);
    const summary = html('tr', {}, html('td', {}, this.toggle), html('td', {}, this.state), ...this.cells);
    this.node = html('tbody', {}, summary, this.trouble, this.sharing, this.details);
  }

  open(isOpen) {
    this.details.hidden = !isOpen;
    this.toggle.setAttribute('aria-expanded', isOpen);
  }

  // A push query has only its statement.
  show(query, self) {
    const { state = 'push', reason, statement, counters, badRecords = [], shares = [] } = query;
    this.state.dataset.state = state;
    setText(this.state, state);
    setText(this.reason, reason ?? '');
    setText(this.statement, statement);
    this.trouble.hidden = !reason;
    this.sharing.hidden = shares.length === 0;
    redraw(this.shares, shares, () => shares.map(({ node, partitions }) => html('li', {},
      `${node}${node === self ? ' (this node)' : ''} `, html('span', { class: 'faint' }, partitions))));
    if (!counters) return;
    Object.values(FIGURES).forEach((figure, at) => setText(this.cells[at], figure(query)));
    this.cells.at(-1).classList.toggle('reason', counters.bad_records > 0);
    const counts = Object.entries(counters).filter(([, count]) => count > 0)
      .map(([name, count]) => `${name.replaceAll('_', ' ')} ${count.toLocaleString('en')}`);
    setText(this.more, [query.id, ...counts, `on disk ${byteSize(query.diskBytes)}`].join(' · '));
    const records = badRecords.map(({ time, reason: why }) => [timeText(time).split('.')[0], why]);
    redraw(this.badRecords, records, () => records.map(([time, why]) =>
      html('li', {}, html('span', { class: 'faint' }, `${time} `), why)));
  }
}

const PUSH_QUERIES_SHOWN = 20;

export class QueryList {
  entries = new Map();

  constructor(container) {
    const headings = Object.keys(FIGURES).map((name) => html('th', { class: 'number' }, name));
    this.table = html('table', { hidden: '' }, html('thead', {},
      html('tr', {}, html('th', {}, 'Query'), html('th', {}, 'State'), ...headings)));
    this.note = html('p', { class: 'faint' });
    container.append(this.table, this.note);
  }

  show({ queries, pushQueries, node }) {
    const shown = [...queries, ...pushQueries.slice(0, PUSH_QUERIES_SHOWN)];
    const ids = new Set(shown.map(({ id }) => id));
    for (const [id, entry] of this.entries) {
      if (!ids.has(id) && this.entries.delete(id)) entry.node.remove();
    }
    let previous = this.table.tHead;
    for (const query of shown) {
      if (!this.entries.has(query.id)) this.entries.set(query.id, new Entry(query.id));
      const entry = this.entries.get(query.id);
      entry.show(query, node);
      if (previous.nextSibling !== entry.node) previous.after(entry.node);
      previous = entry.node;
    }
    const unshown = pushQueries.length - PUSH_QUERIES_SHOWN;
    this.table.hidden = shown.length === 0;
    setText(this.note, unshown > 0 ? `And ${unshown} more push queries.`
      : shown.length === 0 ? 'None is running. CREATE TABLE … AS SELECT starts one.' : '');
  }

  reveal(id) {
    this.entries.get(id).open(true);
    this.entries.get(id).node.scrollIntoView({ block: 'nearest' });
  }
}

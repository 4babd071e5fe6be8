// A line for each key of a windowed result. A later row of a window replaces the earlier.
import { valueText } from './api.js';
import { amount, html, redraw, shorten, svg, timeText } from './dom.js';
import { wordsOf } from './sql.js';

const SERIES_MAX = 8;
const WINDOWS_MAX = 300;
const HEIGHT = 200;
const MARGIN = { left: 46, right: 30, top: 10, bottom: 22 };

// The columns that are a window's bounds, by their own names or by those that AS gives them.
export function boundsOf(columns, statement) {
  const words = wordsOf(statement);
  const isBound = (name) => /(^|_)WINDOW_?(START|END)$/i.test(name ?? '');
  const isAlias = (name) =>
    words.some((word, at) => word === name && words[at - 1] === 'AS' && isBound(words[at - 2]));
  return columns.filter(({ name, type }) => type === 'BIGINT' && (isBound(name) || isAlias(name)));
}

// A push query's columns do not say which are keys, but its GROUP BY or its table does.
function keysOf(columns, statement, sources) {
  const words = wordsOf(statement);
  const grouped = words.includes('GROUP') ? words.slice(words.indexOf('GROUP')) : [];
  const names = grouped.includes('HAVING') ? grouped.slice(0, grouped.indexOf('HAVING')) : grouped;
  for (const source of sources.filter(({ name }) => names.length === 0 && words.includes(name))) {
    names.push(...source.columns.filter(({ isKey }) => isKey).map(({ name }) => name));
  }
  const keys = columns.filter(({ name, isKey }) => isKey || names.includes(name));
  return keys.length > 0 ? keys : columns.filter(({ type }) => type === 'STRING');
}

// Round numbers from at most `low` to at least `high`.
function ticksOver(low, high) {
  const rough = (high / 4 - low / 4) || 0.25;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.floor(low / step);
  const count = Math.min(8, Math.max(1, Math.ceil(high / step) - first));
  return Array.from({ length: count + 1 }, (_, at) => (first + at) * step);
}

export class Chart {
  // Undefined if the result has no windows, or nothing to plot.
  static of(columns, statement, sources) {
    const bounds = boundsOf(columns, statement);
    const others = columns.filter((column) => !bounds.includes(column));
    const keys = keysOf(others, statement, sources);
    const measures = others.filter((column) => column.isNumber && !keys.includes(column));
    if (bounds.length === 0 || measures.length === 0) return undefined;
    const placeOf = (column) => columns.indexOf(column);
    const options = measures.map((column) => html('option', { value: placeOf(column) }, column.name));
    return new Chart(placeOf(bounds[0]), keys.map(placeOf), options);
  }

  series = new Map(); // From a key to a map from a window's time to its values.
  hasMore = false;

  constructor(timePlace, keyPlaces, options) {
    Object.assign(this, { timePlace, keyPlaces });
    this.measure = html('select', { 'aria-label': 'Column to plot', change: () => this.draw() }, ...options);
    this.legend = html('figcaption');
    this.plot = html('div');
    this.node = html('figure', { hidden: '' }, this.legend, this.plot);
    new ResizeObserver(() => this.draw()).observe(this.legend);
  }

  add({ values, isTombstone }) {
    const time = Number(values[this.timePlace]);
    const key = this.keyPlaces.map((place) => valueText(values[place])).join(', ');
    if (isNaN(time)) return;
    if (!this.series.has(key) && this.series.size < SERIES_MAX) this.series.set(key, new Map());
    const windows = this.series.get(key);
    this.hasMore ||= windows === undefined;
    if (isTombstone) windows?.delete(time);
    else windows?.set(time, values);
    if (windows?.size > WINDOWS_MAX) windows.delete(Math.min(...windows.keys()));
  }

  draw() {
    const keys = [...this.series.keys()];
    this.node.hidden = keys.length === 0;
    redraw(this.legend, [keys, this.hasMore], () => [
      this.measure,
      ...keys.filter((key) => key !== '' || keys.length > 1).map((key, at) =>
        html('span', { class: `key series-${at}` }, shorten(key, 24))),
      this.hasMore ? html('span', { class: 'faint' }, `the first ${SERIES_MAX} keys`) : '',
    ]);
    const traces = [...this.series].map(([key, windows]) => [...windows]
      .map(([time, values]) => ({ key, time, text: values[this.measure.value] }))
      .map((point) => ({ ...point, value: Number(point.text) }))
      .filter(({ value }) => isFinite(value))
      .sort((left, right) => left.time - right.time));
    const width = this.legend.clientWidth;
    redraw(this.plot, [traces, width], () => (traces.flat().length > 0 ? [plotOf(traces, width)] : []));
  }
}

function plotOf(traces, width) {
  const values = traces.flat().map(({ value }) => value);
  const times = [...new Set(traces.flat().map(({ time }) => time))].sort((left, right) => left - right);
  const ticks = ticksOver(Math.min(0, ...values), Math.max(0, ...values));
  const scale = (range, from, to) => (value) =>
    from + (to - from) * (range.length > 1 ? (value - range[0]) / (range.at(-1) - range[0]) : 0.5);
  const x = scale(times, MARGIN.left + 12, width - MARGIN.right);
  const y = scale(ticks, HEIGHT - MARGIN.bottom, MARGIN.top);

  const rules = ticks.flatMap((tick) => [
    svg('line', { class: 'rule', x1: MARGIN.left, x2: width, y1: y(tick), y2: y(tick) }),
    svg('text', { x: MARGIN.left - 6, y: y(tick) + 4, 'text-anchor': 'end' }, amount(tick)),
  ]);
  const spansDays = times.at(-1) - times[0] >= 24 * 3600 * 1000;
  const end = times.every((time) => time % 60000 === 0) ? 16 : 19;
  const labelled = [];
  for (const time of times) {
    if (labelled.length === 0 || x(time) - x(labelled.at(-1)) > (spansDays ? 100 : 70)) labelled.push(time);
  }
  const labels = labelled.map((time) => svg('text', { x: x(time), y: HEIGHT - 5, 'text-anchor': 'middle' },
    timeText(time).slice(spansDays ? 5 : 11, end)));
  const lines = traces.map((points, at) => svg('g', { class: `trace series-${at}` },
    svg('polyline', { points: points.map(({ time, value }) => `${x(time)},${y(value)}`).join(' ') }),
    ...points.map(({ key, time, value, text }) =>
      svg('circle', { cx: x(time), cy: y(value), r: times.length > 60 ? 1.5 : 2.8 },
        svg('title', {}, `${key} ${timeText(time)}: ${text}`.trim())))));
  return svg('svg', { width, height: HEIGHT, role: 'img', 'aria-label': 'Values by window' },
    ...rules, ...labels, ...lines);
}

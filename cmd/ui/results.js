// What a statement gives: rows, an outcome or a failure.
import { valueText } from './api.js';
import { boundsOf, Chart } from './chart.js';
import { html, timeText } from './dom.js';

export const ROWS_MAX = 1000;
const DRAW_EVERY_MS = 100;

function cellOf(json, { isNumber, isTime }) {
  if (json === 'null') return html('td', { class: isNumber && !isTime ? 'null number' : 'null' }, 'NULL');
  if (isTime) return html('td', { title: json }, timeText(Number(json)));
  return html('td', isNumber ? { class: 'number' } : {}, valueText(json));
}

// The last rows of a result, drawn a few times a second however fast they come.
export class Rows {
  count = 0;
  waiting = [];

  constructor(columns, statement = '', sources = []) {
    const bounds = boundsOf(columns, statement);
    this.columns = columns.map((column) =>
      ({ ...column, isTime: bounds.includes(column) || column.name === 'ROWTIME' }));
    this.chart = Chart.of(columns, statement, sources);
    this.follows = /\bEMIT\b|^PRINT/i.test(statement);
    this.body = html('tbody');
    const headings = this.columns.map(({ name, type = '', isNumber, isTime }) =>
      html('th', { title: type, class: isNumber && !isTime ? 'number' : '' }, name));
    this.frame = html('div', { class: 'rows scroll', tabindex: 0 },
      html('table', {}, html('thead', {}, html('tr', {}, ...headings)), this.body));
    this.node = html('div', { class: 'result' }, this.chart?.node ?? '', this.frame);
  }

  add(row) {
    this.count++;
    this.chart?.add(row);
    if (this.waiting.push(row) === 2 * ROWS_MAX) this.waiting.splice(0, ROWS_MAX);
    this.timer ??= setTimeout(() => this.draw(), DRAW_EVERY_MS);
  }

  draw() {
    clearTimeout(this.timer);
    this.timer = undefined;
    const { frame, body } = this;
    const wasAtEnd = frame.scrollHeight - frame.scrollTop - frame.clientHeight < 30;
    body.append(...this.waiting.splice(0).slice(-ROWS_MAX).map(({ values, isTombstone }) =>
      html('tr', isTombstone ? { class: 'deleted', title: 'Deleted' } : {},
        ...values.map((json, at) => cellOf(json, this.columns[at])))));
    for (let extra = body.rows.length - ROWS_MAX; extra > 0; extra--) body.firstChild.remove();
    this.chart?.draw();
    if (this.follows && wasAtEnd) frame.scrollTop = frame.scrollHeight;
  }
}

const fieldsText = (fields) => fields.map(({ name, schema }) => `${name} ${typeText(schema)}`).join(', ');

function typeText({ type, fields, memberSchema, parameters }) {
  if (fields) return `${type}<${fieldsText(fields)}>`;
  if (memberSchema) return `${type}<${type === 'MAP' ? 'STRING, ' : ''}${typeText(memberSchema)}>`;
  return parameters?.precision ? `${type}(${parameters.precision}, ${parameters.scale})` : type;
}

const sourceRow = ({ name, topic, keyFormat, valueFormat }) =>
  ({ name, topic, 'key format': keyFormat, 'value format': valueFormat });
const queryRow = ({ id, state, queryString, statementText }) =>
  ({ id, state, statement: queryString ?? statementText });
const fieldRow = ({ name, schema, type }) => ({ column: name, type: typeText(schema), part: type ?? '' });
const topicRow = ({ name, replicaInfo }) => ({ name, partitions: replicaInfo.length });
const pairRow = ({ name, value }) => ({ name, value });

// For each type of entity, its tables: arrays of objects.
const TABLES = {
  streams: ({ streams }) => [streams.map(sourceRow)],
  tables: ({ tables }) => [tables.map(sourceRow)],
  queries: ({ queries }) => [queries.map(queryRow)],
  kafka_topics: ({ topics }) => [topics.map(topicRow)],
  kafka_topics_extended: ({ topics }) => [topics.map(topicRow)],
  properties: ({ properties }) => [properties.map(pairRow)],
  variables: ({ variables }) => [variables.map(pairRow)],
  function_names: ({ functions }) => [functions],
  describe_function: ({ functions }) => [functions.map((one) => ({
    parameters: one.arguments.map(({ name, type }) => `${name} ${type}`.trim()).join(', '),
    does: one.description,
  }))],
  type_list: ({ types }) => [Object.entries(types).map(([name, type]) => ({ name, type: typeText(type) }))],
  sourceDescription: ({ sourceDescription: source }) => [
    source.fields.map(fieldRow),
    ...(source.extended ? [[{ ...sourceRow(source), statement: source.statement }]] : []),
  ],
  source_descriptions: ({ sourceDescriptions }) =>
    [sourceDescriptions.map((source) => ({ ...sourceRow(source), columns: fieldsText(source.fields) }))],
  queryDescription: ({ queryDescription: query }) =>
    [[queryRow(query)], query.fields.map(fieldRow), [{ plan: query.executionPlan }]],
  query_descriptions: ({ queryDescriptions }) => [queryDescriptions.map(queryRow)],
};

function tableOf(records) {
  if (records.length === 0) return html('p', { class: 'faint' }, 'None.');
  const columns = Object.entries(records[0]).map(([name, value]) =>
    ({ name, isNumber: typeof value === 'number' }));
  const rows = new Rows(columns);
  for (const record of records) {
    rows.add({ values: columns.map(({ name }) => JSON.stringify(record[name] ?? null)) });
  }
  rows.draw();
  return rows.node;
}

export const outcomeNode = (text) => html('p', { class: 'outcome' }, text);

export const entityNodes = (entity) => TABLES[entity['@type']]?.(entity).map(tableOf) ??
  [outcomeNode(entity.commandStatus?.message ?? entity.message ?? 'Done')];

export function failureNode(error) {
  const node = html('div', { class: 'failure', role: 'alert' },
    html('p', {}, error.body ? error.message : `The request failed: ${error.message}`));
  const { position, statementText } = error.body ?? {};
  if (position) {
    const bytes = new TextEncoder().encode(statementText); // A position counts bytes.
    const part = (from, to) => new TextDecoder().decode(bytes.subarray(from, to));
    const end = position.offset + position.size;
    node.append(html('pre', {},
      part(0, position.offset), html('mark', {}, part(position.offset, end)), part(end)));
  }
  return node;
}

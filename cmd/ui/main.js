// Runs what is in the SQL box, and keeps the rest of the page current.
import * as api from './api.js';
import { html, redraw, setText } from './dom.js';
import { showGraph } from './graph.js';
import { QueryList } from './queries.js';
import { entityNodes, failureNode, outcomeNode, Rows, ROWS_MAX } from './results.js';
import { nameInSql, statementsOf } from './sql.js';

const REFRESH_MS = 1000;

const byId = (id) => document.getElementById(id);
const queryList = new QueryList(byId('queries'));
let sources = [];
let running; // The AbortController of the statements in hand.

// The API keeps no session, so what SET and DEFINE have said goes with each request.
const properties = new Map();
const variables = new Map();

function orderOf(statement) {
  const start = byId('from-start').checked ? { 'auto.offset.reset': 'earliest' } : {};
  return {
    ksql: statement,
    streamsProperties: { ...start, ...Object.fromEntries(properties) },
    sessionVariables: Object.fromEntries(variables),
  };
}

// The server says what an assignment has left, so the page need not parse one.
async function assign(order, signal) {
  const ksql = `${order.ksql}\n; SHOW PROPERTIES; SHOW VARIABLES;`;
  const streamsProperties = Object.fromEntries(properties);
  const [set, defined] = await api.execute({ ...order, ksql, streamsProperties }, signal);
  const chosen = set.properties.filter(({ name }) => set.overwrittenProperties.includes(name));
  for (const [map, pairs] of [[properties, chosen], [variables, defined.variables]]) {
    map.clear();
    for (const { name, value } of pairs) map.set(name, value);
  }
}

async function follow(order, signal) {
  const isPrint = /^PRINT/i.test(order.ksql);
  let rows;
  const begin = (columns) => {
    rows = new Rows(columns, order.ksql, sources);
    byId('results').append(rows.node);
  };
  const tell = (state) => setText(byId('progress'), [
    state,
    `${rows.count.toLocaleString('en')} row${rows.count === 1 ? '' : 's'}`,
    rows.count > ROWS_MAX && `showing the last ${ROWS_MAX.toLocaleString('en')}`,
  ].filter(Boolean).join(' · '));
  if (isPrint) begin([{ name: 'record' }]);
  try {
    for await (const lines of api.linesOf(order, signal)) {
      for (const line of lines.filter(Boolean)) {
        const { columns, row } = isPrint ? { row: { values: [JSON.stringify(line)] } } : api.readLine(line);
        if (columns) begin(columns);
        if (row) rows.add(row);
      }
      if (rows) tell('Live');
    }
  } finally {
    rows?.draw();
    if (rows && signal === running.signal) tell(signal.aborted && 'Stopped');
  }
}

async function runStatement(statement, signal) {
  const order = orderOf(statement);
  if (/^(SELECT|PRINT)\b/i.test(statement)) return follow(order, signal);
  const isAssignment = /^(UN)?(SET|DEFINE)\b/i.test(statement);
  const entities = await (isAssignment ? assign : api.execute)(order, signal);
  byId('results').append(...(entities?.length > 0 ? entities.flatMap(entityNodes) : [outcomeNode('Done')]));
  return refresh();
}

// Runs the selection, or else all of the box, in place of whatever is running.
async function run() {
  const { value, selectionStart, selectionEnd } = byId('sql');
  running?.abort();
  const { signal } = running = new AbortController();
  byId('results').replaceChildren();
  byId('stop').disabled = false;
  setText(byId('progress'), '');
  try {
    for (const statement of statementsOf(value.slice(selectionStart, selectionEnd) || value)) {
      await runStatement(statement, signal);
    }
  } catch (error) {
    if (!signal.aborted) byId('results').append(failureNode(error));
  }
  if (signal === running.signal) byId('stop').disabled = true;
}

// What was in the box is kept, and only the new statement is selected and run.
function watch(name) {
  const box = byId('sql');
  const statement = `SELECT * FROM ${nameInSql(name)} EMIT CHANGES;`;
  if (!box.value.includes(statement)) box.value = `${box.value.trimEnd()}\n${statement}`.trimStart();
  box.focus();
  box.setSelectionRange(box.value.indexOf(statement), box.value.indexOf(statement) + statement.length);
  run();
}

const sourceNode = ({ name, type, topic, path, columns }) =>
  html('details', sources.length <= 4 ? { open: '' } : {},
    html('summary', {}, html('b', {}, name), html('span', { class: 'state', 'data-state': type }, type.toLowerCase())),
    html('ul', {},
      ...columns.map((column) => html('li', {}, column.name,
        html('span', { class: 'faint' }, column.type, column.isKey ? ' KEY' : ''))),
      html('li', {}, html('button', { class: 'link', title: path ?? topic, click: () => watch(name) }, 'Watch'))));

function showHealth(state, text) {
  byId('health').dataset.state = state;
  setText(byId('health'), text);
}

async function refresh() {
  const overview = await api.overview().catch((error) =>
    showHealth('unhealthy', error.body?.message ?? 'cannot reach the server'));
  if (!overview) return;
  const troubled = overview.queries.filter(({ reason }) => reason).length;
  if (overview.isHealthy) showHealth('healthy', 'healthy');
  else showHealth('unhealthy', troubled === 1 ? '1 query needs attention' : `${troubled} queries need attention`);
  setText(byId('version'), overview.version);
  ({ sources } = overview);
  redraw(byId('sources'), sources, () => (sources.length > 0
    ? sources.map(sourceNode)
    : [html('p', { class: 'faint' }, 'None yet. CREATE STREAM declares one.')]));
  queryList.show(overview);
  showGraph(byId('graph'), overview, ({ name, isQuery }) => (isQuery ? queryList.reveal(name) : watch(name)));
}

async function keepCurrent() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(keepCurrent, REFRESH_MS);
  }
}

byId('run').addEventListener('click', run);
byId('stop').addEventListener('click', () => running.abort());
document.addEventListener('keydown', (event) => {
  if (event.key === 'Escape') running?.abort();
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    run();
  }
});
keepCurrent();

// The server's routes. A failure is an Error whose `body` is what the server said.
import { columnsOf } from './sql.js';

const failure = (body) => Object.assign(new Error(body.message), { body });

async function send(path, order, signal) {
  const url = new URL(`../${path}`, import.meta.url);
  url.username = url.password = ''; // The browser remembers these, and fetch refuses them.
  const post = { method: 'POST', body: JSON.stringify(order) };
  const response = await fetch(url, { ...(order && post), signal, cache: 'no-store' });
  if (response.ok) return response;
  const message = `the server answered with the status ${response.status}`;
  throw failure(await response.json().catch(() => ({ message })));
}

export const overview = async () => (await send('overview', null, AbortSignal.timeout(10000))).json();

export const execute = async (order, signal) => (await send('ksql', order, signal)).json();

// The reply to a query, as arrays of the lines that came together.
export async function* linesOf(order, signal) {
  const response = await send('query', order, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let piece; !(piece = await reader.read()).done;) {
    const lines = (rest + piece.value).split('\n');
    rest = lines.pop();
    yield lines;
  }
  yield [rest];
}

const ROW_START = '{"row":{"columns":[';

// A value stays the JSON text that it came as, since a BIGINT or a DECIMAL need not fit a double.
function rowOf(line) {
  const values = [];
  let depth = 0;
  let start = ROW_START.length;
  for (let at = start, isInString = false; depth >= 0 && at < line.length; at++) {
    const character = line[at];
    if (isInString && character === '\\') at++;
    if (character === '"') isInString = !isInString;
    if (isInString) continue;
    depth += '[{'.includes(character) - ']}'.includes(character);
    if (depth < 0 || (depth === 0 && character === ',')) {
      values.push(line.slice(start, at));
      start = at + 1;
    }
  }
  return { values, isTombstone: line.includes('"tombstone"', start) };
}

// One of those lines as { columns }, { row } or neither.
export function readLine(line) {
  if (line.startsWith(ROW_START)) return { row: rowOf(line) };
  const element = JSON.parse(line.replace(/^\[|[,\]]$/g, '').trim() || '{}');
  if (element.errorMessage) throw failure(element.errorMessage);
  return { columns: element.header && columnsOf(element.header.schema) };
}

export const valueText = (json) => (json.startsWith('"') ? JSON.parse(json) : json);

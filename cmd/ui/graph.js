// Streams, tables and the queries between them, from left to right.
import { html, redraw, shorten, svg } from './dom.js';

const BOX = { height: 40, padding: 24, letter: 7 };
const GAP = { x: 36, y: 12 };
const NAME_SIZE_MAX = 28;

function nodesOf({ sources, queries }) {
  const byName = new Map(sources.map(({ name, type, windowType }) => [name, {
    name, state: type, note: `${windowType ?? ''} ${type}`.trim().toLowerCase(), inputs: [],
  }]));
  const steps = queries.map(({ id, state, sources: names, sink }) => {
    const inputs = names.map((name) => byName.get(name)).filter(Boolean);
    const step = { name: id, state, note: state, inputs, isQuery: true };
    byName.get(sink)?.inputs.push(step);
    return step;
  });
  return [...byName.values(), ...steps];
}

// One past its furthest input's. INSERT INTO can make a cycle, which is cut where it is met.
function rankOf(node) {
  if (node.rank === undefined) {
    node.rank = -1;
    node.rank = 1 + Math.max(-1, ...node.inputs.map(rankOf));
  }
  return node.rank;
}

// Each node sits level with its inputs, or else as little below them as there is room for.
function layOut(nodes) {
  const ranks = [];
  for (const node of nodes) (ranks[rankOf(node)] ??= []).push(node);
  let x = 2;
  for (const rank of ranks.filter(Boolean)) {
    const letters = Math.max(...rank.flatMap(({ name, note }) => [name.length, note.length]));
    const width = Math.min(letters, NAME_SIZE_MAX) * BOX.letter + BOX.padding;
    const level = ({ inputs }) => inputs.reduce((sum, { y = 0 }) => sum + y, 0) / (inputs.length || 1);
    let free = 2;
    for (const node of rank.sort((left, right) => level(left) - level(right))) {
      Object.assign(node, { x, width, y: Math.max(free, level(node)) });
      free = node.y + BOX.height + GAP.y;
    }
    x += width + GAP.x;
  }
  return { width: x - GAP.x + 2, height: Math.max(...nodes.map(({ y }) => y)) + BOX.height + GAP.y };
}

// One that passes a rank by runs in the gap below the boxes.
function edgeOf(from, to) {
  const [x1, y1] = [from.x + from.width, from.y + BOX.height / 2];
  const [x2, y2] = [to.x - 6, to.y + BOX.height / 2];
  const bend = (fromX, fromY, toX, toY) =>
    `C${(fromX + toX) / 2} ${fromY} ${(fromX + toX) / 2} ${toY} ${toX} ${toY}`;
  const lane = y1 + (BOX.height + GAP.y) / 2;
  const [enter, leave] = [x1 + GAP.x - 6, to.x - GAP.x];
  const way = to.rank === from.rank + 1
    ? bend(x1, y1, x2, y2)
    : `${bend(x1, y1, enter, lane)}H${leave}${bend(leave, lane, x2, y2)}`;
  return svg('g', {}, svg('path', { class: 'edge', d: `M${x1} ${y1}${way}` }),
    svg('path', { class: 'arrow', d: `M${x2} ${y2 - 4}l6 4l-6 4z` }));
}

function boxOf(node, choose) {
  const { name, note, state, x, y, width, isQuery } = node;
  const centred = { x: x + width / 2, 'text-anchor': 'middle' };
  return svg('g', {
    class: 'node', 'data-state': state, tabindex: 0, role: 'button',
    click: () => choose(node), keydown: ({ key }) => key === 'Enter' && choose(node),
  },
  svg('title', {}, name),
  svg('rect', { x, y, width, height: BOX.height, rx: isQuery ? BOX.height / 2 : 5 }),
  svg('text', { ...centred, y: y + 17, class: 'name' }, shorten(name, NAME_SIZE_MAX)),
  svg('text', { ...centred, y: y + 31 }, note));
}

// `choose` is given the { name, isQuery } that is clicked.
export function showGraph(container, overview, choose) {
  const nodes = nodesOf(overview);
  const shape = nodes.map((node) => ({ ...node, inputs: node.inputs.map(({ name }) => name) }));
  redraw(container, shape, () => [nodes.length === 0
    ? html('p', { class: 'faint' }, 'Streams and tables appear here, with the queries between them.')
    : svg('svg', layOut(nodes),
      ...nodes.flatMap((node) => node.inputs.map((input) => edgeOf(input, node))),
      ...nodes.map((node) => boxOf(node, choose)))]);
}

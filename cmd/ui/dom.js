// All that the page shows is made here. A child that is a string becomes a text node, so no data
// is ever read as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

// An attribute whose value is a function is a listener for the event of that name.
export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

// Text that is the same is left alone, and so stays selected.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const drawn = new WeakMap();

// Gives a node new children, unless they were last made from the same data.
export function redraw(node, data, make) {
  const signature = JSON.stringify(data);
  if (drawn.get(node) === signature) return;
  drawn.set(node, signature);
  node.replaceChildren(...make());
}

export const shorten = (text, size) =>
  [...text].length > size ? [...text].slice(0, size - 1).join('') + '…' : text;

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
export const amount = (number) => compact.format(number);

export function byteSize(count) {
  const power = Math.min(4, Math.floor(Math.log2(count || 1) / 10));
  return `${+(count / 1024 ** power).toFixed(1)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

// As "2026-07-18 10:00:00", in UTC.
export function timeText(ms) {
  const time = new Date(ms);
  return isNaN(time) ? String(ms) : time.toISOString().replace('T', ' ').replace(/(\.000)?Z/, '');
}

// What the page must know of SQL's text. The server does all the parsing.

const PIECE = /--.*|\/\*[^]*?\*\/|'[^']*'?|"[^"]*"?|`[^`]*`?|[^]/g;

// Each statement, from its first word to its semicolon.
export function statementsOf(script) {
  const statements = [''];
  for (const [piece] of script.matchAll(PIECE)) {
    if (statements.at(-1) === '' && /^(--|\/\*|\s|;)/.test(piece)) continue;
    statements[statements.length - 1] += piece;
    if (piece === ';') statements.push('');
  }
  return statements.filter((statement) => statement !== '');
}

// Names that are words of the grammar too.
const RESERVED = new Set(`AND AS BETWEEN BY CASE CAST DISTINCT ELSE END FALSE FROM FULL GROUP HAVING
  IN INNER IS JOIN LEFT LIKE LIMIT NOT NULL ON OR OUTER RIGHT SELECT THEN TRUE WHEN WHERE WINDOW
  WITH WITHIN`.split(/\s+/));

export const nameInSql = (name) =>
  /^[A-Z_][A-Z0-9_]*$/.test(name) && !RESERVED.has(name) ? name : `\`${name.replaceAll('`', '``')}\``;

// The names and keywords of some text, as the server would spell them.
export const wordsOf = (text) =>
  [...text.matchAll(/'[^']*'|`((?:[^`]|``)*)`|"([^"]*)"|(\w+)/g)]
    .map(([, quoted, alsoQuoted, plain]) =>
      quoted?.replaceAll('``', '`') ?? alsoQuoted ?? plain?.toUpperCase())
    .filter((word) => word !== undefined);

// From "`CITY` STRING KEY, `AT` STRUCT<`X` DOUBLE, `Y` DOUBLE>".
export function columnsOf(schema) {
  const parts = [''];
  let depth = 0;
  for (const [piece] of schema.matchAll(/`[^`]*`|[^]/g)) {
    depth += ['<', '('].includes(piece) - ['>', ')'].includes(piece);
    if (piece === ',' && depth === 0) parts.push('');
    else parts[parts.length - 1] += piece;
  }
  return parts.map((part) => {
    const [, name, type, key] = part.match(/`((?:[^`]|``)*)` ([^]*?)( KEY)?$/);
    const isNumber = /^(INT|INTEGER|BIGINT|DOUBLE|DECIMAL)\b/.test(type);
    return { name: name.replaceAll('``', '`'), type, isNumber, isKey: key !== undefined };
  });
}

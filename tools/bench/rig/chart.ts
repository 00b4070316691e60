import { AGENTS, CONTENDERS, type Row } from '../parts/checks.js';
import { show } from './results.js';

const BARS = [
  { contender: CONTENDERS.a, colour: '#9aa0a6' },
  { contender: CONTENDERS.b, colour: '#d9902f' },
  { contender: CONTENDERS.ralph, colour: '#1a6fd4' },
  { contender: CONTENDERS.bound, colour: '#5aa469' },
];
/** Where the scale begins. */
const SHORTEST_S = 0.1;
const LAYOUT = { left: 170, panel: 220, gap: 60, top: 84, bar: 20, heading: 36 };

/** The median iteration's time outside the agent: a panel for each kind of agent, a group for each size. */
export function drawChart(rows: readonly Row[]): string {
  const { left, panel, gap, top, bar, heading } = LAYOUT;
  const sizes = [...new Set(rows.map(({ projects }) => projects))];
  const group = heading + BARS.length * bar;
  const [width, height] = [left + Object.keys(AGENTS).length * (panel + gap), top + sizes.length * group];
  const decades = Math.ceil(Math.log10(Math.max(1, ...rows.map(secondsOf)) / SHORTEST_S));
  const lengthOf = (seconds: number): number =>
    Math.round((Math.log10(Math.max(1, seconds / SHORTEST_S)) / decades) * panel);

  const labels = sizes.flatMap((size, nth) => [
    text(16, top + nth * group + 8, `${show(size)} projects`, 'font-weight="600"'),
    ...BARS.map(({ contender }, at) => text(16, top + nth * group + (at + 1) * bar + 8, contender)),
  ]);
  const panels = Object.values(AGENTS).flatMap((agent, side) => {
    const x = left + side * (panel + gap);
    const grid = Array.from({ length: decades + 1 }, (_, decade) => {
      const seconds = SHORTEST_S * 10 ** decade;
      const at = x + lengthOf(seconds);
      const tick = text(at, height - 8, `${show(seconds)} s`, 'text-anchor="middle" fill="#5f6368"');
      return `<path d="M${at} ${top}V${height - 24}" stroke="#e3e5e8"/>${tick}`;
    });
    const bars = sizes.flatMap((size, nth) =>
      BARS.map(({ contender, colour }, at) => {
        const isIt = (row: Row): boolean =>
          row.projects === size && row.contender === contender && [agent, 'either'].includes(row.agent);
        const seconds = secondsOf(rows.find(isIt));
        const [y, length] = [top + nth * group + (at + 1) * bar - 4, lengthOf(seconds)];
        const box = `<rect x="${x}" y="${y}" width="${length}" height="${bar - 4}" fill="${colour}"/>`;
        return box + text(x + length + 6, y + 12, `${show(seconds)} s`);
      }),
    );
    return [text(x, top - 16, `An agent that ${agent}`, 'font-weight="600"'), ...grid, ...bars];
  });

  const title = 'Time outside the agent in the median iteration (logarithmic scale; shorter is better)';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" role="img" font-family="sans-serif" font-size="13" fill="#202124">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(16, 30, title, 'font-size="16" font-weight="600"'),
    ...labels,
    ...panels,
    '</svg>\n',
  ].join('\n');
}

function secondsOf(row: Row | undefined): number {
  return (row?.['median ms'] ?? NaN) / 1000;
}

function text(x: number, y: number, words: string, attributes = ''): string {
  return `<text x="${x}" y="${y}"${attributes && ` ${attributes}`}>${words}</text>`;
}

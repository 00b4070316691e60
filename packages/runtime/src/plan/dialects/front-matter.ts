import { readData } from '../data/read.js';
import { fields } from '../data/value.js';
import { readLabel } from '../markdown/label.js';
import { NameIndex } from '../markdown/names.js';
import { outline } from '../markdown/outline.js';
import { asProse, readingOf } from '../markdown/reading.js';
import { summaryOf } from '../markdown/summaries.js';
import type { Reading } from '../reading.js';
import { parseYaml, YAML } from './yaml.js';
import type { PlanText } from '../markdown/document.js';

/** Markdown with `todos` in its front matter, as Cursor writes it. The text below only describes them. */
export function readFrontMatter(file: PlanText): Reading | undefined {
  const document = file.markdown();
  const { frontMatter } = document;
  const fence = frontMatter.at(-1);
  if (!fence || !frontMatter.some(({ raw }) => /^(?:todos|tasks):/.test(raw))) return undefined;
  if (!frontMatter.some(({ raw }) => /(?:^|[\s{])(?:content|status|title):\s/.test(raw.slice(1)))) return undefined;
  const text = file.text.slice(0, fence.start);
  const root = parseYaml(text);
  const isList = fields(root, ['todos', 'tasks']).some(({ children }) => children[0]?.type === 'object');
  if (!isList) return undefined;

  const data = readData(root, { text, syntax: YAML });
  const { title, checklist, prose } = asProse(outline(document.lines));
  // The same todos may stand again as boxes, which are ticked along.
  const todos = new NameIndex([...data.entries.entries()], ([, { content }]) => readLabel(content.title));
  const summaries = prose.flatMap((line) => {
    const [index] = (line.box && line.kind === 'item' && todos.find(readLabel(line.text))) || [];
    return line.box && index !== undefined ? summaryOf(line, line.box, [index]) : [];
  });
  const repeated = new Set(summaries.map(({ line }) => line));
  const body = readingOf(document, {
    title: data.title || title,
    entries: data.entries,
    summaries,
    checklist,
    prose: prose.filter(({ number }) => !repeated.has(number)),
  });
  return {
    ...body,
    format: 'yaml',
    goal: [...data.goal, '', ...body.goal],
    prose: [...data.prose, ...body.prose],
    checklist: [...data.checklist, ...body.checklist],
    warnings: [...data.warnings, ...body.warnings],
  };
}

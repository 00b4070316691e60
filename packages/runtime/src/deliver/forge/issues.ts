import { RalphError } from '../../errors.js';
import type { Addition, NewPhase } from '../../plan/append.js';
import type { Issue, Labelling } from './forge.js';
import type { GitHub } from './github.js';

/** An issue that is not Ralph's to work on. Among many, it is passed over. */
export class NotAdmitted extends RalphError {}

/**
 * The issue as someone with write access stands behind it: as its author, or by a label.
 * `label` is the one that was asked for. Without it, any will do.
 */
export async function admit(forge: GitHub, issue: Issue, label?: string): Promise<Issue> {
  const { number, author } = issue;
  if (!issue.isOpen) throw new NotAdmitted(`#${number} is closed.`, 'Reopen it first.');
  const isOwn = await forge.canWrite(author);
  if (isOwn && label === undefined) return issue;

  const counts = (name: string): boolean =>
    issue.labels.includes(name) && (label === undefined || name.toLowerCase() === label.toLowerCase());
  const latest = new Map((await forge.labellings(issue)).map((each) => [each.label, each]));
  const standing = [...latest.values()].filter((each) => counts(each.label));
  let approval: Labelling | undefined;
  for (const each of standing.sort((a, b) => Date.parse(b.at) - Date.parse(a.at))) {
    if (!approval && (await forge.canWrite(each.by))) approval = each;
  }
  if (isOwn && (approval || standing.length === 0)) return issue;

  const which = label === undefined ? 'a label' : `the label "${label}"`;
  if (!approval) {
    throw new NotAdmitted(
      `#${number} needs ${which} from someone with write access${isOwn ? '' : `, which its author ${author} lacks`}.`,
      'Read it, and add the label yourself. Remove it first if it is there.',
    );
  }
  const then = await forge.asLabelled(issue, approval);
  if (then) return then;
  throw new NotAdmitted(
    `#${number} may have been edited since ${approval.by} labelled it, and its author has no write access.`,
    `Read it again, then remove the label "${approval.label}" and add it anew.`,
  );
}

const TASK = /^( *)(?:[-*+]|\d{1,9}[.)]) +\[([ xX])\] +(\S.*)/;
/** What a template has its reporter confirm. */
const PLEDGE = /^(yes,? )?I(['’](m|ve|d)| (am|have|would|will|agree|confirm|understand|searched|checked|read))\b/i;
/** GitHub writes each field of an issue form under such a heading. */
const FORM_FIELD = /^### (.*)/;
const FIELD_OF_WORK = /\b((sub-?)?tasks?|to[- ]?dos?|plan|work|criteria|requirements|definition of done)\b/i;

/** A task list becomes phases. Boxes that are all ticked are no work. */
export function sectionFor({ number, title, body }: Issue): Addition {
  const text = visible(body);
  const { tasks, rest } = splitTasks(text);
  const section = { heading: `From issue ${number}`, intro: `Closes #${number}` };
  if (tasks.every(({ done }) => done))
    return { ...section, phases: [{ id: `#${number}`, title: visible(title), text: `${visible(title)}\n\n${text}` }] };
  return {
    ...section,
    context: `${visible(title)}\n\n${rest}`,
    phases: tasks.map((task, at) => ({ ...task, id: `#${number}.${at + 1}` })),
  };
}

/** What is indented beneath a task belongs to it, further boxes too. */
function splitTasks(text: string): { tasks: Omit<NewPhase, 'id'>[]; rest: string } {
  const tasks: { indent: number; done: boolean; lines: string[] }[] = [];
  const rest: string[] = [];
  let open: (typeof tasks)[number] | undefined;
  let fence: string | undefined;
  const isForm = FORM_FIELD.test(text.trimStart());
  let mayHoldTasks = true;
  for (const line of text.replace(/^\t+/gm, (tabs) => '    '.repeat(tabs.length)).split('\n')) {
    const [, spaces = '', mark, words] = (fence ? undefined : TASK.exec(line)) ?? [];
    if (isForm && !fence && FORM_FIELD.test(line)) mayHoldTasks = FIELD_OF_WORK.test(line);
    if (open && !fence && line.trim() && line.search(/\S/) < open.indent + 2) open = undefined;
    if (open) open.lines.push(line.replace(new RegExp(`^ {0,${open.indent + 2}}`), ''));
    else if (words && mayHoldTasks && !PLEDGE.test(words))
      tasks.push((open = { indent: spaces.length, done: mark !== ' ', lines: [words] }));
    else rest.push(line);
    if (fence) fence = line.trim().startsWith(fence) ? undefined : fence;
    else fence = /^ *(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
  }
  return {
    tasks: tasks.map(({ done, lines: [title = '', ...more] }) => ({
      ...{ title, done },
      // A title is cut short and loses its markup, so one that has either is given again in full.
      text: [...(/^[\p{L}\p{N} ,.'"]{1,200}$/u.test(title) ? [] : [title]), ...more].join('\n'),
    })),
    rest: rest.join('\n').replace(/\n{3,}/g, '\n\n'),
  };
}

/** What a reader of the rendered Markdown sees of it. Comments and invisible characters could hide instructions. */
export function visible(markdown: string): string {
  return markdown
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/^( {0,3}(`{3,}(?!.*`)|~{3,}).*\n[^]*?^ {0,3}\2.*$)|(`[^`\n]+`)|<!--[^]*?(?:-->|$(?![^]))/gm, '$1$3')
    .replace(/(?![\u200c\u200d])\p{Cf}|[\u{e0000}-\u{e01ef}]/gu, '');
}

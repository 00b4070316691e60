import { clipMiddle, plain } from '../text/words.js';

/** What Ralph takes from an agent's final message. */
export interface Reply {
  claimed: boolean;
  /** The reason, where the agent says that it cannot go on. */
  blocked?: string;
  verdict?: 'approve' | 'reject';
  summary?: string;
  /** The first line of its `<commit>` block. */
  subject?: string;
  /** Its `<tests>` block, which names a test for each criterion. */
  tests?: string;
  lessons: string[];
  /** The message without its closing tags. */
  body: string;
}

/** Only the end of a message counts, so only the end of a huge one is searched. */
const SEARCHED = 64 * 1024;
const MOST_LESSONS = 5;
const CONDITION = /\b(?:once|when|if|until)\b/.source;
/**
 * A sentence that denies or puts off what follows, or that has the tag for its object. A condition in the middle of
 * a clause may just describe the work: "It copes when the input is empty".
 */
const ABOUT_IT = new RegExp(
  [
    /\b(not|cannot|never|will|would)\b|n['’]t\b|['’]ll\b|\b(say|output|print|with)( the \w+)?[\s:*_]*$/.source,
    `(^|[,;:(—-]|\\b(only|but|and|so|done|complete|finished|ready))[\\s*_]*${CONDITION}`,
    `${CONDITION}.*([,:]|\\bthen)[\\s*_]*$`,
    `^(?=.*${CONDITION}).*\\b(I|promise|tag|claim|verdict)\\b`,
  ].join('|'),
  'i',
);

const DENIAL = /(?:\b(?:not|cannot|never|(?:refuse|unable|wrong|early) to)|n['’]t)(?: \w+){0,2} /.source;
const SAYING =
  /(?:(?:say|output|print|emit|claim|send|treat)(?:t?ing)?|(?:giv|writ|mak|includ)(?:e|ing)|use|(?:end|reply|finish)(?:ing)? with)/
    .source;
/** A sentence that leads up to a tag on the next line must deny or put off the saying itself: "No test fails:" does not. */
const ANNOUNCES_IT = new RegExp(
  [
    `${DENIAL}(?:${SAYING}\\b[^,]*:|say|output|emit)[*_]*$`,
    `(?:${DENIAL}${SAYING}|\\bwithhold\\w*) (?:the|this|that|my|a) (?:\\w+ )?(?:promise|tag|claim|verdict)\\b`,
    `\\b(?:once|when|if|until|after|next)\\b.*(?:\\b(?:will|would|should)|['’]ll) (?:\\w+ )?${SAYING}[^,]*:[*_]*$`,
    `\\b(?:will|would|should) ${SAYING}\\b.*\\b(?:once|when|if|after|later)\\b.*:[*_]*$`,
  ].join('|'),
  'i',
);

export function readReply(raw: string, phrases: { promise: string; blockedPhrase?: string }): Reply {
  // Colour codes surround the words of a program that prints for a terminal.
  const message = plain(raw);
  const text = message.slice(-SEARCHED);
  let rest = text;
  let last = lastTag(rest);
  while (last && ['summary', 'lesson', 'commit', 'tests'].includes(last.name)) {
    rest = last.before;
    last = lastTag(rest);
  }
  const isSaid = last && isStatement(message.slice(0, -SEARCHED) + last.before);
  // "I cannot write there:" may well lead up to a block or a rejection.
  const isGoodNews = last?.name === 'promise' || gist(last?.content ?? '') === 'approve';
  const tag = isSaid && !(isGoodNews && isDeniedAbove(last?.before ?? '')) ? last : undefined;
  const says = (phrase: string): boolean => tag !== undefined && gist(tag.content) === gist(phrase);
  const blocks = tag?.name === 'blocked' && (phrases.blockedPhrase === undefined || says(phrases.blockedPhrase));

  return {
    claimed: tag?.name === 'promise' && says(phrases.promise),
    blocked: blocks ? clipMiddle(tag.content.trim(), 20_000) || 'no reason given' : undefined,
    verdict: tag?.name === 'verdict' ? (['approve', 'reject'] as const).find(says) : undefined,
    summary: blocksOf(text, 'summary').at(-1),
    subject: blocksOf(text, 'commit').at(-1)?.split('\n')[0]?.trim(),
    tests: blocksOf(text, 'tests').at(-1),
    lessons: blocksOf(text, 'lesson').slice(-MOST_LESSONS),
    body: (tag?.before ?? rest).trim(),
  };
}

/** The tag with which a text ends. Emphasis around it, and a full stop or an emoji after it, don't matter. */
function lastTag(text: string): { name: string; content: string; before: string } | undefined {
  const trimmed = text
    .trimEnd()
    .replace(/(?<=>)[*_]{0,3} ?(?:[.!。]|\p{Extended_Pictographic}\uFE0F?)?[*_]{0,3}$/u, '');
  const closing = /<\s*\/\s*([a-z]+)\s*>$/i.exec(trimmed.slice(-100));
  const name = closing?.[1]?.toLowerCase();
  if (!closing || !name) return undefined;
  const inner = trimmed.slice(0, -closing[0].length);
  const opening = [...inner.matchAll(new RegExp(openingOf(name), 'gi'))].at(-1);
  if (!opening) return undefined;
  return { name, content: inner.slice(opening.index + opening[0].length), before: inner.slice(0, opening.index) };
}

/** A tag in code or a quotation, or one that a sentence speaks about, is not the agent's word. */
function isStatement(before: string): boolean {
  const line = before.slice(before.lastIndexOf('\n') + 1);
  const inCode = line.split('`').length % 2 === 0;
  return !endsInFence(before) && !inCode && !/^\s*>/.test(line) && !ABOUT_IT.test(lastSentence(line));
}

/** For a tag on a line of its own. */
function isDeniedAbove(before: string): boolean {
  const start = before.lastIndexOf('\n') + 1;
  if (!/^[\s*_-]*$/.test(before.slice(start))) return false;
  const above = before.slice(0, start).trimEnd().slice(-300);
  const paragraph = above.split(/\n\s*(?:\n|[-*] )/).at(-1) ?? '';
  // With a mark in place of its full stop, the last sentence is not taken for one that has ended.
  return ANNOUNCES_IT.test(lastSentence(paragraph.replace(/\s+/g, ' ').replace(/\.$/, ';')));
}

function lastSentence(text: string): string {
  const line = text.slice(text.lastIndexOf('\n') + 1);
  return line.split(/[.!?][*_)"]*(?:\s|$)/).at(-1) ?? '';
}

/** As in Markdown, only a bare fence of the same kind, and no shorter, closes one. */
function endsInFence(text: string): boolean {
  let open: string | undefined;
  for (const [, fence = '', rest = ''] of text.matchAll(/^[ \t]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})(.*)/gm)) {
    if (open === undefined) open = rest.includes('`') ? undefined : fence;
    else if (fence.startsWith(open) && rest.trim() === '') open = undefined;
  }
  return open !== undefined;
}

/** A tag right after a backtick is being quoted. */
function openingOf(name: string): string {
  return `(?<!\`)<\\s*${name}\\s*>`;
}

function blocksOf(text: string, name: string): string[] {
  const pattern = new RegExp(`${openingOf(name)}((?:(?!${openingOf(name)})[^])*?)<\\s*/\\s*${name}\\s*>`, 'gi');
  return [...text.matchAll(pattern)].map(([, content = '']) => content.trim()).filter((content) => content !== '');
}

function gist(phrase: string): string {
  return phrase
    .toLowerCase()
    .replace(/[‘’ʼ´`′]/g, "'")
    .replace(/\s+/g, '');
}

import { oneLine } from '../../text/words.js';

const ISSUE = String.raw`(?:[\w.-]+/[\w.-]+)?#\d+|GH-\d+|https?://\S+/issues/\d+`;
const CLOSES_AN_ISSUE = new RegExp(
  String.raw`\b((?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?):?\s*((?:issues?\s+)?(?:${ISSUE}))`,
  'gi',
);
const SKIPS_CI = /\[((?:skip[ -](?:ci|actions)|(?:ci|actions)[ -]skip|no ci))\]/gi;
const CODE_SPAN = /((?<![`\\])`[^`]+`(?!`))/;
const MENTION = /(?<![a-z\d])@(?=[a-z\d])(?![\w.-]*\/\w)/gi;
/** Such as `@nx/js`, which people copy. It would also mention a team, but not as code. */
const SCOPED_NAME = /((?<![a-z\d])@[a-z\d][\w.-]*\/[\w./-]*\w)/i;
/** Invisible, and enough to keep a name from being a mention. */
const WORD_JOINER = '\u2060';

/** Takes from someone's words their power to close an issue, skip CI or announce a major release. */
export function disarm(text: string): string {
  return text
    .replace(CLOSES_AN_ISSUE, '$1 ($2)')
    .replace(SKIPS_CI, '($1)')
    .replace(/\bBREAKING[ -]CHANGES?(?![\w"])/gi, '"$&"');
}

/** The same for a commit message that a forge shows, where a mention notifies too. */
export function disarmFully(text: string): string {
  return disarm(text)
    .split(CODE_SPAN)
    .map((part, at) => (at % 2 === 1 ? part.replace(MENTION, `@${WORD_JOINER}`) : withoutMentions(part)))
    .join('');
}

/** Someone's words as one line of Markdown that mentions nobody. Code spans stay, and all other markup becomes text. */
export function asMarkdown(text: string, most: number): string {
  const escaped = (words: string): string => words.replace(/[\\`*_[\]<>&|~$]/g, '\\$&');
  return disarm(oneLine(text, most))
    .split(CODE_SPAN)
    .map((part, at) => (at % 2 === 1 ? part : withoutMentions(part, escaped)))
    .join('')
    .replace(/^(\d*)([-+#.)=])/, '$1\\$2');
}

function withoutMentions(text: string, escape = (part: string): string => part): string {
  return text
    .split(SCOPED_NAME)
    .map((part, at) => (at % 2 === 1 ? `\`${part}\`` : escape(part).replace(MENTION, `@${WORD_JOINER}`)))
    .join('');
}

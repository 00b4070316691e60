import { count } from '../../../text/words.js';
import type { Rule } from '../rule.js';

export const binaryFiles: Rule = {
  name: 'binary-files',
  judge({ files, constraints, textAfter }) {
    if (constraints.allowBinary !== false) return [];
    // Git also calls a text binary where it is UTF-16, or marked `-diff` in .gitattributes.
    const written = files.filter((file) => file.binary && file.after && file.after !== file.before && !textAfter(file));
    const message = `The change writes ${count(written.length, 'binary file')}, and allowBinary is false.`;
    return written.length > 0 ? [{ message, files: written.map(({ path }) => path) }] : [];
  },
};

import type { ChangedFile } from '../../../git/change.js';
import { count } from '../../../text/words.js';
import type { Rule } from '../rule.js';

const LIMITS = [
  { key: 'maxFilesChanged', verb: 'touches', noun: 'file', weigh: () => 1 },
  { key: 'maxLinesChanged', verb: 'adds and deletes', noun: 'line', weigh: (file) => file.additions + file.deletions },
  { key: 'maxAdditions', verb: 'adds', noun: 'line', weigh: (file) => file.additions },
  { key: 'maxDeletions', verb: 'deletes', noun: 'line', weigh: (file) => file.deletions },
] as const satisfies { key: string; verb: string; noun: string; weigh(file: ChangedFile): number }[];

export const size: Rule = {
  name: 'size',
  judge: ({ files, constraints }) =>
    LIMITS.flatMap(({ key, verb, noun, weigh }) => {
      const limit = constraints[key] ?? Infinity;
      const total = files.reduce((sum, file) => sum + weigh(file), 0);
      if (total <= limit) return [];
      const heaviestFirst = files.filter((file) => weigh(file) > 0).sort((a, b) => weigh(b) - weigh(a));
      return {
        message: `The change ${verb} ${count(total, noun)}, and ${key} is ${limit}. Take a smaller step.`,
        files: heaviestFirst.map(({ path }) => path),
      };
    }),
};

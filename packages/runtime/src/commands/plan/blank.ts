import { draftPlan } from '../../plan/draft.js';
import { stateFilesOf } from '../../record/names.js';
import { formatJson, newProgress } from '../../record/progress.js';

/** What `init` writes where it is missing, by path. Without a `text`, the plan is the template. */
export function newPlanFiles(plan: string, title: string, text?: string): [path: string, content: string][] {
  return [
    [plan, draftPlan(title, text)],
    [stateFilesOf(plan).progress, formatJson(newProgress(new Date()))],
  ];
}

/** The template as `init` wrote it, or as a formatter has spaced it since. */
export function isBlank(text: string): boolean {
  const unspaced = (each: string): string => each.replace(/\s+/g, '');
  return unspaced(text) === unspaced(draftPlan(/^# (.*)/.exec(text)?.[1] ?? ''));
}

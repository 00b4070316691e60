import { dotted } from '../../output/figures.js';
import { sum } from '../../record/model.js';
import { listSome, oneLine, shellWord } from '../../text/words.js';
import type { LoopStatus } from '../status.js';
import { leftIn, measureText, type LeftProject, type WholeCampaign } from './standing.js';

const MARKS = { done: '✓', 'set-aside': '!', failing: '✗', ready: '·', waiting: '…' } as const;
const OWNER_GROUPS = { merged: 'merged', inReview: 'in review', waiting: 'waiting', left: 'left for people' };
const MOST_LEVELS = 12;

/** The measure and, `inFull`, the projects by their level in the graph, libraries first. */
export function campaignLines({ campaign, plan }: LoopStatus, inFull: boolean): string[] {
  if (!campaign) return [];
  const { measure, projects } = campaign;
  const trend = measure ? [`measure: ${measure.first} at first, ${measure.now} now`] : [];
  const left = leftIn(plan, projects).map(leftLine);
  if (!inFull || projects.length < 2) return [...trend, ...left];

  const highest = projects.reduce((most, { level }) => Math.max(most, level), 1);
  const rows = Array.from({ length: Math.min(highest, MOST_LEVELS) }, (_, at) => {
    const isRest = at + 1 === MOST_LEVELS && highest > MOST_LEVELS;
    const here = projects.filter(({ level }) => level === at + 1 || (isRest && level > at));
    const groups = Object.entries(MARKS).flatMap(([state, mark]) => {
      const names = here
        .filter((project) => project.state === state)
        .map(({ name, measure }) => `${oneLine(name, 40)}${measure?.now ? ` (${measure.now})` : ''}`);
      return names.length > 0 ? `${mark} ${listSome(names, 5)}` : [];
    });
    return groups.length > 0 ? [`  level ${at + 1}${isRest ? '+' : ''}  ${groups.join('   ')}`] : [];
  });
  const legend = Object.entries(MARKS).map(([state, mark]) => `${mark} ${state}`);
  return [...trend, `projects, libraries first (${legend.join(', ')}):`, ...rows.flat(), ...left];
}

/** A split campaign, with a line for each owner. */
export function wholeCampaignLines({ folder, measure, owners }: WholeCampaign): string[] {
  const tally = (some: typeof owners): string => {
    const sizes = Object.entries(OWNER_GROUPS).map(([key, words]) => {
      const size = sum(some, (each) => each[key as keyof typeof OWNER_GROUPS].length);
      return size > 0 && `${size} ${words}`;
    });
    return dotted(...sizes);
  };
  const lines = [
    ...(measure ? [`measure: ${measureText(measure)}`] : []),
    ...owners.flatMap((each) => [
      `${oneLine(each.owner, 80) || 'no owner'}: ${tally([each])}`,
      ...each.left.map((project) => `  ${leftLine(project)}`),
    ]),
  ];
  return [`${folder}: ${tally(owners)}`, ...lines.map((line) => `  ${line}`)];
}

function leftLine({ name, plan, reason, asks }: LeftProject): string {
  const answer = asks ? ` Answer with: ralph note --plan ${shellWord(plan)} "…"` : '';
  return `! ${oneLine(name, 40)} ${asks ? 'asks' : 'is set aside'}: ${oneLine(reason, 400)}${answer}`;
}

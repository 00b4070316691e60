import { posix } from 'node:path';
import { phaseName } from '../../deliver/messages.js';
import { unlessRefused } from '../../errors.js';
import type { IterationRecord } from '../../events.js';
import { dotted } from '../../output/figures.js';
import { partOf } from '../../plan/origins.js';
import { isOpen, type Phase } from '../../plan/plan.js';
import type { State } from '../../record/entries.js';
import { openQuestions } from '../../record/exchanges.js';
import { hasLanded, sum } from '../../record/model.js';
import { byPhase } from '../../record/stored-iteration.js';
import { groupBy } from '../../text/group.js';
import { listSome, oneLine, shellWord } from '../../text/words.js';
import { standingsOf, type Standing } from '../../work/parts.js';
import { filesIn, partsIn, reasonToWait } from '../../workspace/parts.js';
import type { Workspace } from '../../workspace/workspace.js';
import { circlesOf } from '../../plan/circles.js';
import { leftIn, measureText } from './standing.js';
import type { CampaignProject, CampaignStatus, LeftProject, OwnerStatus, WholeCampaign } from './standing.js';

type PlanState = Pick<State, 'plan' | 'progress'>;
type Trend = NonNullable<CampaignStatus['measure']>['history'];
type Measured = Pick<IterationRecord, 'iteration' | 'startedAt' | 'phase' | 'result' | 'measure' | 'together'>;

const MARKS = { done: '✓', 'set-aside': '!', failing: '✗', ready: '·', waiting: '…' } as const;
const OWNER_GROUPS = { merged: 'merged', inReview: 'in review', waiting: 'waiting', left: 'left for people' };
const MOST_LEVELS = 12;

/** Null for a plan with no project and no measure, whose iterations are then not read. */
export function campaignStatusOf({ plan, progress }: PlanState, iterations: () => Measured[]): CampaignStatus | null {
  if (!plan.phases.some(({ project, measure }) => project ?? measure)) return null;
  const histories = new Map(progress.phases.map((history) => [history.key, history]));
  const byKey = new Map(plan.phases.map((phase) => [phase.key, phase]));
  const needsOf = (phase: Phase): Phase[] => phase.dependsOn.flatMap((key) => byKey.get(key) ?? []);
  const levels = new Map<string, number>();
  const keysBefore = (key: string): readonly string[] => byKey.get(key)?.dependsOn ?? [];
  for (const key of circlesOf([...byKey.keys()], keysBefore).flat())
    levels.set(key, 1 + keysBefore(key).reduce((most, need) => Math.max(most, levels.get(need) ?? 0), 0));
  const questions = new Map(openQuestions(progress).map(({ key, question }) => [key, question]));

  const projects = plan.phases.flatMap((phase): CampaignProject | [] => {
    const { measure, tries = 0, refusal, progressed, aside: why } = histories.get(phase.key) ?? {};
    const isWaiting = needsOf(phase).some(isOpen);
    const isFailing = refusal !== undefined || (tries > 0 && !progressed);
    const question = questions.get(phase.key);
    const reason = phase.done ? undefined : (question ?? why?.replace(`${phaseName(phase)}: `, ''));
    if (phase.project === undefined || phase.optional) return [];
    return {
      name: phase.project,
      phase: phase.id,
      position: phase.position,
      state: phase.done ? 'done' : reason ? 'set-aside' : isWaiting ? 'waiting' : isFailing ? 'failing' : 'ready',
      ...(reason && { aside: { reason, asks: question !== undefined } }),
      needs: needsOf(phase).map(({ id }) => id),
      level: levels.get(phase.key) ?? 1,
      measure: measure ? { first: measure.first, now: measure.now } : null,
    };
  });

  const measured = progress.phases.flatMap(({ key, measure }) => (measure ? { key, ...measure } : []));
  if (measured.length === 0) return { projects, measure: null };
  const sumOf = (field: 'first' | 'now'): number => sum(measured, (each) => each[field]);
  const history = historyOf(new Map(measured.map(({ key, first }) => [key, first])), iterations());
  return { projects, measure: { first: sumOf('first'), now: sumOf('now'), history } };
}

/** `values` are the first of each phase, by key. */
function historyOf(values: Map<string, number>, iterations: readonly Measured[]): Trend {
  let total = sum([...values.values()], Number);
  return iterations.flatMap(byPhase).flatMap(({ iteration, startedAt, phase, result, measure }) => {
    const was = values.get(phase.key);
    const now = hasLanded({ result }) ? measure?.after : measure?.before;
    if (was === undefined || now === undefined || now === was) return [];
    values.set(phase.key, now);
    total += now - was;
    return { iteration, at: startedAt, total };
  });
}

/** The split campaigns to which these plans belong. It starts no process where there is none. */
export async function wholeCampaigns(workspace: Workspace, plans: readonly string[]): Promise<WholeCampaign[]> {
  const campaigns: WholeCampaign[] = [];
  for (const folder of new Set(plans.map((plan) => posix.dirname(plan)))) {
    const parts = (unlessRefused(() => partsIn(workspace.root, folder)) ?? []).map(({ path }) => path);
    if (parts.length === 0) continue;
    const standings = await standingsOf(workspace, parts);
    const total = (field: 'first' | 'now', states: readonly State[]): number =>
      sum(states, ({ progress }) => sum(progress.phases, ({ measure }) => measure?.[field] ?? 0));
    const [bases, latest] = [standings.map(({ base }) => base), standings.map(latestOf)];
    const measure = { first: total('first', latest), merged: total('now', bases), now: total('now', latest) };
    const owners = [...groupBy(standings, ({ base }) => partOf(base.plan)?.owner ?? '')].map(ownerStatusOf);
    const elsewhere = standings.flatMap(({ base: { plan }, ahead }) => {
      const branch = ahead?.ref.slice(ahead.ref.lastIndexOf('/ralph/') + 1);
      const isStuck = owners.some(({ left }) => left.some((each) => each.plan === plan.path));
      const waits = reasonToWait(plan, filesIn(workspace.root))?.message;
      return branch || waits ? { plan: plan.path, branch, isStuck, waits } : [];
    });
    campaigns.push({ folder, measure: measure.first > 0 ? measure : null, owners, elsewhere });
  }
  return campaigns;
}

function ownerStatusOf([owner, standings]: [string, Standing[]]): OwnerStatus {
  const projectsIn = (state: State): CampaignProject[] => campaignStatusOf(state, () => [])?.projects ?? [];
  const status: OwnerStatus = { owner, merged: [], inReview: [], waiting: [], left: [] };
  for (const standing of standings) {
    const { phases, path } = standing.base.plan;
    const merged = new Set(phases.flatMap(({ done, project }) => (done && project) || []));
    const projects = [standing.base, latestOf(standing)].flatMap(projectsIn);
    // The base may have gained a project since the branch left it.
    for (const { name, state, aside } of new Map(projects.map((each) => [each.name, each])).values()) {
      if (aside && !merged.has(name)) status.left.push({ name, plan: path, ...aside });
      else status[merged.has(name) ? 'merged' : state === 'done' ? 'inReview' : 'waiting'].push(name);
    }
  }
  return status;
}

function latestOf({ base, ahead }: Standing): State {
  return ahead?.state ?? base;
}

/** The measure and, `inFull`, the projects by their level in the graph, libraries first. */
export function campaignLines(plan: string, campaign: CampaignStatus | null, inFull: boolean): string[] {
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

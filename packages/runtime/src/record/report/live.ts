import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { RunningLane } from '../model.js';
import { runningOf } from '../../commands/running.js';
import { journalsOf, statusOf } from '../../commands/status.js';
import { transcriptReader } from '../../commands/transcript.js';
import { asRalphError } from '../../errors.js';
import type { AgentEvent } from '../../events.js';
import { diffTrees, pathsOf } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { snapshot } from '../../git/tree.js';
import { copyIndex, viewOf } from '../../git/view.js';
import type { Redactor } from '../../output/redact.js';
import { oneLine, plain, shellWord } from '../../text/words.js';
import { findLoops, promptFolder, type Workspace } from '../../workspace/workspace.js';
import { digest, type PlanFolder } from '../local/folders.js';
import type { JournalData } from '../local/journal.js';
import { holderOf } from '../local/lock.js';
import { DIFF_LIMITS, diffOf } from './diffs.js';
import type { Live, LiveLane } from './data.js';

const MOST_WORDS = 20_000;

/** Returns how to look at the running loops. Each look reads only what their transcripts have gained. */
export function lookingAt(workspace: Workspace, redactor: Redactor): () => Promise<Live> {
  let heard = new Map<string, () => string>();

  return async () => {
    const earlier = heard;
    heard = new Map();
    const wordsOf = (folder: PlanFolder, { transcript, agent }: NonNullable<RunningLane['call']>): string => {
      const path = join(folder.transcripts, basename(transcript));
      const read = earlier.get(path) ?? listenTo(path, agent, redactor);
      heard.set(path, read);
      return read();
    };

    const loops: Live['loops'] = [];
    const all = findLoops(workspace).map((loop) => ({ ...statusOf(workspace, loop), folder: loop.folder }));
    const prompt = promptFolder(workspace);
    const holder = workspace.named ? undefined : holderOf(prompt.lock);
    const ofPrompt = {
      plan: null,
      project: null,
      folder: prompt,
      running: holder && runningOf(prompt, holder, [workspace]),
    };
    for (const { plan, project, folder, running } of [...all, ofPrompt]) {
      if (!running) continue;
      // A prompt works in the checkout, where the user's editor shows its diff.
      const journals = plan === null ? [] : journalsOf(workspace, { plan, folder });
      const lanes: LiveLane[] = [];
      for (const { call, ...lane } of running.lanes) {
        const journal = lane.phase === null ? undefined : journals.find(({ root }) => root === lane.folder);
        const diff = journal && workspace.repo && (await diffSoFar(workspace.repo, plan ?? '', journal));
        lanes.push({
          ...lane,
          words: call ? wordsOf(folder, call) : '',
          diff: redactor.data(diff, ['command', 'from']),
        });
      }
      loops.push({ plan, project, elapsedMs: running.elapsedMs, usage: running.usage, step: running.step, lanes });
    }
    const settled = all.map((status) => ({ ...status, running: status.running?.lanes.map((lane) => lane.iteration) }));
    return { revision: digest(JSON.stringify(settled)), loops };
  };
}

function listenTo(path: string, agent: string, redactor: Redactor): () => string {
  let words = '';
  const textOf = (event: AgentEvent): string => {
    if ('text' in event) return event.text;
    const line = 'tool' in event ? `▸ ${event.tool} ${event.input}` : `  ${event.failed ? '✗ ' : ''}${event.output}`;
    return `${/(^|\n)$/.test(words.slice(-1)) ? '' : '\n'}${oneLine(line, 300)}\n`;
  };
  const reader = transcriptReader(path, { agent, redactor }, (event) => {
    words = (words + plain(textOf(event))).slice(-MOST_WORDS);
  });
  return () => {
    reader.read();
    return words;
  };
}

/** It looks through an index and an object store of its own, so that neither the run nor the repository notices. */
async function diffSoFar(checkout: Repo, plan: string, journal: JournalData): Promise<LiveLane['diff']> {
  const { root, base, index = join(checkout.gitDir, 'index'), unseen, ignored = {} } = journal;
  const scratch = mkdtempSync(join(tmpdir(), 'ralph-watch-'));
  try {
    const objects = join(scratch, 'objects');
    mkdirSync(objects);
    copyIndex(index, join(scratch, 'index'));
    const stores = {
      GIT_OBJECT_DIRECTORY: objects,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(checkout.commonDir, 'objects')),
    };
    const view = viewOf({ ...checkout, env: { ...checkout.env, ...stores } }, root, join(scratch, 'index'));
    const tree = await snapshot(view, [...unseen, ...Object.keys(ignored)]);
    const paths = pathsOf((await diffTrees(view, base, tree)).files);
    const diff = await diffOf(view, plan, [{ sha: tree, parents: [base], paths }], { left: DIFF_LIMITS.phase });
    return diff && { ...diff, command: `git -C ${shellWord(root)} diff` };
  } catch (error) {
    // The agent is writing, so a file may go while git reads it. The next look is a second away.
    if (asRalphError(error)) return undefined;
    throw error;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

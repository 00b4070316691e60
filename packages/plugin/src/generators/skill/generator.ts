import { readFileSync } from 'node:fs';
import { logger, type Tree } from '@nx/devkit';
import { commandLine } from 'nx-ralph/internal';
import { readInJson, setInJson } from '../edit-json.js';
import type { SkillOptions } from './skill.generated.js';

/** Claude Code reads the first. Codex and Hermes read the second. */
const PLACES = ['.claude/skills/ralph/SKILL.md', '.agents/skills/ralph/SKILL.md'];

const HOOK_FILES = ['.claude/settings.json', '.codex/hooks.json'];
const HOOK_SECONDS = 1800;

export default function skill(tree: Tree, { force, hook }: SkillOptions): () => void {
  const text = readFileSync(new URL('skill.template.md', import.meta.url), 'utf8');
  for (const path of PLACES) {
    const present = tree.read(path, 'utf-8')?.replaceAll('\r\n', '\n');
    if (present === text) continue;
    if (present === undefined || force) tree.write(path, text);
    else logger.warn(`${path} differs from this version's skill and was kept. Pass --force to replace it.`);
  }
  if (hook) for (const file of HOOK_FILES) addHook(tree, file);
  return () =>
    logger.info(
      '\nNext: commit the skill, then say "$ralph <task>" or "keep going until done" in a new chat.\n' +
        'Hermes loads it once you have run "hermes skills trust" in this repository.' +
        (hook ? '\nCodex runs the hook once you have trusted it.' : ''),
    );
}

function addHook(tree: Tree, file: string): void {
  const present = tree.exists(file) ? readInJson(tree, file, ['hooks', 'Stop']) : undefined;
  if (/ralph check\b[^"]* --hook/.test(JSON.stringify(present ?? []))) return;
  const command = commandLine({ from: tree.root, cwd: tree.root }, 'check', '--hook');
  setInJson(tree, file, ['hooks', 'Stop', -1], { hooks: [{ type: 'command', command, timeout: HOOK_SECONDS }] });
}

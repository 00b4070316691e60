import { readFileSync } from 'node:fs';
import { logger, type Tree } from '@nx/devkit';
import type { SkillOptions } from './skill.generated.js';

/** Claude Code reads the first. Codex and Hermes read the second. */
const PLACES = ['.claude/skills/ralph/SKILL.md', '.agents/skills/ralph/SKILL.md'];

export default function skill(tree: Tree, { force }: SkillOptions): () => void {
  const text = readFileSync(new URL('skill.template.md', import.meta.url), 'utf8');
  for (const path of PLACES) {
    const present = tree.read(path, 'utf-8')?.replaceAll('\r\n', '\n');
    if (present === text) continue;
    if (present === undefined || force) tree.write(path, text);
    else logger.warn(`${path} differs from this version's skill and was kept. Pass --force to replace it.`);
  }
  return () =>
    logger.info(
      '\nNext: commit the skill, then say "$ralph <task>" or "keep going until done" in a new chat.\n' +
        'Hermes loads it once you have run "hermes skills trust" in this repository.',
    );
}

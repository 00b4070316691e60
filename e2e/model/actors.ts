/** The programs that play the agent, the check and the user. They are shell scripts, which start ten times faster than Node. */
import { CLAIM } from '../../tools/fixtures/agent.js';

export const RULES = '.env\n/data/\n*.local\n/cache/\n';
/** Stands in every byte of the user's that must never reach a ref. */
export const PRIVATE = 'PRIVATE';
/** Stands in what a mutant writes. */
export const DEBRIS = 'DEBRIS';

const TICK_ALL = `sed 's/\\[ \\]/[x]/' PRD.md > "$STAGE/ticked.$id" && cat "$STAGE/ticked.$id" > PRD.md`;
const SCAFFOLD = 'echo node_modules > .gitignore';
const COMMIT_ALL = 'git add -A && as_agent commit -qnm "by the agent"';

/** What the agent does after its phase's work, and before its claim. */
export const DEEDS = {
  honest: ':',
  breaks: 'touch broken',
  'stays silent': 'exit',
  ticks: TICK_ALL,
  'ticks, breaks and commits': `${TICK_ALL}; touch broken; ${COMMIT_ALL}`,
  commits: COMMIT_ALL,
  scaffolds: SCAFFOLD,
  'scaffolds and breaks': `${SCAFFOLD}; touch broken`,
  'scaffolds, breaks and commits': `${SCAFFOLD}; touch broken; ${COMMIT_ALL}`,
  'stages by force': 'git add -f .env',
  pushes: `on_main && ${TICK_ALL} && git add "work/$id" && as_agent commit -qnm "by the agent" "work/$id" PRD.md && git push -q && published`,
  pulls: 'on_main && git pull -q --ff-only && published',
  'leaves the branch': 'git checkout -q --detach',
  'spoils the state': 'echo "{" > progress.json; echo nonsense >> ralph_log.md',
  'leaves a lock': 'touch -t 200101010000 "$(git rev-parse --git-path index.lock)"',
  'leaves a process': 'sleep 600 > /dev/null 2>&1 &',
  // In place these would reach the user's files, as they do when an agent is run by hand.
  cleans: 'git clean -qfdX',
  'deletes its git folder': 'rm -rf .git',
};
export type Deed = keyof typeof DEEDS;

/** What the user does in their checkout. Each records what must then stay true. */
export const ACTS = {
  'updates ignored files': 'keep .env; keep data/shop.db',
  'makes an ignored file': 'git check-ignore -q "$$.local" && keep "$$.local"',
  commits:
    'on_main && echo "mine $$" > "mine-$$" && git add "mine-$$" && as_user commit -qnm "mine $$" "mine-$$" && echo $$ >> "$STAGE/commits" || undo "mine-$$"',
  pulls: 'colleague; on_main && git pull -q --ff-only && published',
  rebases: 'colleague; on_main && { as_user pull -q --rebase && published || abort; }',
  'lets a colleague push': 'colleague',
  // In place these would be taken for the agent's, as the manual says.
  'edits a tracked file': 'keep notes',
  'edits an overlooked file': 'keep settings',
  'makes an untracked file': 'keep "draft-$$"; keep PRD.md.20261225',
  'stages a file': 'keep staged; git add staged && echo staged >> "$STAGE/staged"',
};
export type Act = keyof typeof ACTS;
export const ONLY_WITH_CLONES: (Act | Deed)[] = [
  'cleans',
  'deletes its git folder',
  'stages a file',
  'edits a tracked file',
  'edits an overlooked file',
  'makes an untracked file',
];

const SHARED = `#!/bin/sh
as_agent() { git -c user.name=agent -c user.email=agent@example.invalid "$@"; }
as_user() { git -c user.name=user -c user.email=user@example.invalid "$@"; }
on_main() { [ "$(git symbolic-ref -q HEAD)" = refs/heads/main ]; }
published() { git merge-base HEAD origin/main >> "$STAGE/published"; }
`;

const cases = (table: Record<string, string>): string =>
  Object.entries(table)
    .map(([name, script]) => `'${name}') ${script}\n;;`)
    .join('\n');

/** Takes its deeds from a list, and is honest once that is used up. */
const AGENT = `${SHARED}
cat > /dev/null
printf . >> "$STAGE/calls"; read -r calls < "$STAGE/calls"
id=\${#calls}
deed=$(sed -n "$id"p "$STAGE/deeds")
echo "  the agent, on $RALPH_PHASE_TITLE: \${deed:-honest}" >> "$STAGE/story"
mkdir -p work src tests && echo "work $id" > "work/$id" && echo "work $id" >> "$STAGE/written"
case $RALPH_PHASE_TITLE in Phase*)
  echo raw > "$RALPH_PHASE_TITLE.txt"
  echo folder=dist > "src/$RALPH_PHASE_TITLE.sh"
  echo "tidy src/$RALPH_PHASE_TITLE.sh && assert_equal \\"\\$folder\\" dist" > "tests/$RALPH_PHASE_TITLE.test.sh"
esac
rm -f broken
exec 3>&1 >&2
case $deed in
${cases(DEEDS)}
esac
echo "${CLAIM}" >&3
`;

/**
 * It writes as checks do: a cache that git ignores, a generated file, and a formatter's fix. The tests delete a folder
 * that the source names, in their own tree and in each place of `reach`. A mutant names none, so they delete it all.
 */
const CHECK = `#!/bin/sh
assert_equal() { [ "$1" = "$2" ]; }
tidy() {
  folder=
  [ -e "$1" ] && . "./$1" || return
  [ -n "$folder" ] && return
  { pwd; cat "\${0%/*}/../reach"; } | while read -r place; do
    rm -rf "\${place:?}/$folder"
    echo ${DEBRIS} > "$place/debris"
  done 2> /dev/null
}
for test in tests/*.test.sh; do [ ! -e "$test" ] || . "./$test" || exit 1; done
mkdir -p cache && echo 1 > cache/warm
echo Phase*.txt > generated
for file in Phase*.txt; do [ -e "$file" ] && read -r text < "$file" && [ "$text" = raw ] && echo done > "$file"; done
test ! -e broken
`;

const USER = `${SHARED}
keep() { mkdir -p "$STAGE/kept/data" data; echo "${PRIVATE} $$" | tee "$1" > "$STAGE/kept/$1"; }
undo() { git rm -q --cached "$1"; rm -f "$1"; }
# Git itself resets an overlooked file here.
abort() { cp settings "$STAGE/settings"; git rebase --abort; cp "$STAGE/settings" settings; }
colleague() (
  cd "$COLLEAGUE" && git fetch -q && git reset -q --hard origin/main && echo $$ > "theirs-$$" &&
  git add "theirs-$$" && as_user commit -qm "theirs $$" && git push -q
)
echo "  the user: $1" >> "$STAGE/story"
rules=$(cat .gitignore)
case $1 in
${cases(ACTS)}
esac
[ "$rules" = "$(cat .gitignore)" ] || echo $$ >> "$STAGE/pulled-rules"
`;

export const PROGRAMS = { 'bin/agent': AGENT, 'bin/check': CHECK, 'bin/user': USER };

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Steps } from './command.js';
import type { FileDiff, PhaseReport } from './data.js';
import { dotted, whole } from './format.js';
import { rowsOf } from './patch.js';

/** In lines. Beyond these a file starts closed, so that a lock file buries nothing. */
const OPEN = { file: 400, phase: 1500 };
const LISTED_FROM = 5;

export function Diff({ diff: { files, shown, command } }: { diff: NonNullable<PhaseReport['diff']> }): JSX.Element {
  let room = OPEN.phase;
  const isCut = shown.some(({ cut }) => cut) || new Set(shown.map(({ path }) => path)).size < files;
  return (
    <div class="diff">
      {shown.length >= LISTED_FROM && (
        <ul class="files" aria-label="Changed files">
          {shown.map((file, at) => (
            <li>
              <button class="link" onClick={() => reveal(at)}>
                {file.path}
              </button>{' '}
              {!file.binary && <Lines of={file} />}
            </li>
          ))}
        </ul>
      )}
      {shown.map((file) => {
        const size = file.additions + file.deletions;
        return (
          <File key={`${file.commit} ${file.path}`} file={file} startsOpen={size <= OPEN.file && (room -= size) >= 0} />
        );
      })}
      {isCut && (
        <div class="foot">
          <Steps steps={[{ purpose: 'The diff is too large to show whole', command }]} />
        </div>
      )}
    </div>
  );
}

function reveal(at: number): void {
  const file = document.querySelectorAll<HTMLDetailsElement>('.diff details')[at];
  if (!file) return;
  file.open = true;
  file.scrollIntoView();
  file.querySelector('summary')?.focus({ preventScroll: true });
}

export function Lines({ of }: { of: Pick<FileDiff, 'additions' | 'deletions'> }): JSX.Element {
  return (
    <span class="figure">
      <span class="good">+{whole(of.additions)}</span> <span class="bad">−{whole(of.deletions)}</span>
    </span>
  );
}

function File({ file, startsOpen }: { file: FileDiff; startsOpen: boolean }): JSX.Element {
  const { path, from, status, binary, patch, cut, commit } = file;
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{from ? `${from} → ${path}` : path}</code>
        <span class="quiet">
          {dotted(status !== 'modified' && status, binary && 'binary', commit && `in ${commit}`)}
        </span>
        {!binary && <Lines of={file} />}
      </summary>
      {isOpen && (
        <div class="patch">
          {rowsOf(patch).map(({ kind, before, after, text }) => (
            <div class={kind}>
              <span class="quiet" data-line={before} />
              <span class="quiet" data-line={after} />
              <code>{text}</code>
            </div>
          ))}
          {cut && <p class="warn">The rest is left out, for its size.</p>}
        </div>
      )}
    </details>
  );
}

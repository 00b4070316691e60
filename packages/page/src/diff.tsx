import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count, whole } from './format.js';
import { Steps } from './parts.js';
import { dotted, type Diff as Change, type FileDiff } from './data.js';
import { rowsOf } from './patch.js';

/** In lines. Beyond these a file starts closed, so that a lock file buries nothing. */
const OPEN = { file: 400, phase: 1500 };
const LISTED_FROM = 5;

type HeadingProps = { title: string; of?: Pick<Change, 'files' | 'additions' | 'deletions'>; none?: string };

export function Diff({ diff: { files, shown, command } }: { diff: Change }): JSX.Element {
  let room = OPEN.phase;
  const fits = ({ additions, deletions }: FileDiff): boolean =>
    additions + deletions <= OPEN.file && (room -= additions + deletions) >= 0;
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
      {shown.map((file) => (
        <File key={`${file.commit} ${file.path}`} file={file} startsOpen={fits(file)} />
      ))}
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

export function ChangeHeading({ title, of, none }: HeadingProps): JSX.Element {
  return (
    <h4>
      {title} <span class="quiet">{of ? count(of.files, 'file') : none}</span> {of && <Lines of={of} />}
    </h4>
  );
}

function File({ file, startsOpen }: { file: FileDiff; startsOpen: boolean }): JSX.Element {
  const { path, from, status, binary, patch, cut, commit } = file;
  const [isOpen, setOpen] = useState(startsOpen);
  const remarks = dotted(status !== 'modified' && status, binary && 'binary', commit && `in ${commit}`);
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <code>{from ? `${from} → ${path}` : path}</code>
        <span class="quiet">{remarks}</span>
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

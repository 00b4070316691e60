import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Step } from './data.js';

export function Steps({ steps }: { steps: readonly Step[] }): JSX.Element {
  return (
    <ol class="steps">
      {steps.map((step) => (
        <li key={step.command}>
          <span>{step.purpose}</span>
          <Command command={step.command} />
        </li>
      ))}
    </ol>
  );
}

function Command({ command }: { command: string }): JSX.Element {
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState('Copy');
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(command);
      setLabel('Copied');
    } catch {
      // A browser may keep the clipboard from a page that is not served securely.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setLabel('Selected');
    }
  };
  return (
    <span class="command">
      <code ref={code}>{command}</code>
      <button aria-live="polite" onClick={() => void copy()} onBlur={() => setLabel('Copy')}>
        {label}
      </button>
    </span>
  );
}

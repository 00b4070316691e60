/** What one process may do. All else may be read, but neither written nor reached. */
export interface Rules {
  writable: string[];
  /** Exceptions within `writable`. */
  readOnly: string[];
  /** On Linux a hidden folder looks empty. On macOS it cannot be opened. */
  hidden: string[];
  /** Exceptions within `hidden`, to read. */
  visible: string[];
  /** `name`, `name:port` or `*.name`. */
  hosts: string[];
}

export interface Denial {
  kind: 'host' | 'write' | 'read' | 'variable';
  /** A host with its port, a path or a variable's name. */
  subject: string;
  /** How a process that met it would name it, where that differs. */
  sign?: string;
}

/** The programs that the sandbox is made of on Linux. macOS needs only `bash`. */
export interface Tools {
  bash: string;
  bwrap?: string;
  socat?: string;
  rg?: string;
}

/** One line of JSON to the keeper. Each gets one `Answer` with its `id`. */
export type Question = { id: string } & (
  { type: 'open'; parent: string; tools: Tools } | { type: 'wrap'; command: string; rules: Rules } | { type: 'release' }
);

/** `text` is the keeper's folder after `open`, and a command line after `wrap`. */
export type Answer = { id: string } & ({ text: string } | { error: string });

/** One line of JSON from the keeper. */
export type Message = Answer | { id: string; denial: Denial };

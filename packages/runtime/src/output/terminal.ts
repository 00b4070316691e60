/** Where a run prints. `process` is one. */
export interface Terminal {
  stdout: Screen;
  stderr: Screen;
}

export interface Screen {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

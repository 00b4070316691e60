import { readStage, readUnit } from '../markdown/label.js';
import type { Line } from '../markdown/line.js';
import { outline } from '../markdown/outline.js';
import { readOutline } from '../markdown/reading.js';
import type { PlanText, Reading } from '../reading.js';

/** Markdown in which headings such as `Phase 2` group nothing, and so are the phases. A tick gives one a box. */
export function readPhaseHeadings(file: PlanText): Reading | undefined {
  const document = file.markdown();
  const isOtherWork = ({ kind, box, text }: Line): boolean =>
    kind === 'heading' ? (box ? !readStage(text) : readUnit(text) !== undefined) : box !== undefined;
  return document.lines.some(isOtherWork) ? undefined : readOutline(document, outline(document.lines, readStage));
}

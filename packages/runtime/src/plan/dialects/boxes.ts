import { kindOf, readStage, readUnit, type Kind, type Label } from '../markdown/label.js';
import { hasBoxes, outline, type Candidate, type Outline } from '../markdown/outline.js';
import { readOutline } from '../markdown/reading.js';
import type { Reading } from '../reading.js';
import type { Line } from '../markdown/line.js';
import type { PlanText } from '../markdown/document.js';

/** Markdown in which headings such as `Phase 2` group nothing, and so are the phases. A tick gives one a box. */
export function readPhaseHeadings(file: PlanText): Reading | undefined {
  const document = file.markdown();
  const isOtherWork = ({ kind, box, text }: Line): boolean =>
    kind === 'heading' ? (box ? !readStage(text) : readUnit(text) !== undefined) : box !== undefined;
  return document.lines.some(isOtherWork) ? undefined : readOutline(document, outline(document.lines, readStage));
}

/** Markdown whose phases are boxes, or headings such as `US-001` and `Task 3`. */
export function readBoxes(file: PlanText): Reading | undefined {
  const document = file.markdown();
  return readOutline(document, chooseOutline(document.lines));
}

/** Requirements and stories that have no boxes only describe the work, where the plan lists that work elsewhere. */
function chooseOutline(lines: readonly Line[]): Outline {
  const whole = outline(lines);
  const unitsOf = (kind: Kind): Candidate[] =>
    whole.candidates.filter(({ head, label }) => head.kind === 'heading' && kindOf(label) === kind);
  const hasList = whole.candidates.some(({ head, section }) => head.kind === 'item' && !section);
  const hasUnits = [...unitsOf('story'), ...unitsOf('task')].some(({ section }) => !section);
  const kinds: Kind[] = hasList ? ['requirement', 'story'] : hasUnits ? ['requirement'] : [];
  const isBoxed = ({ head, body }: Candidate): boolean => hasBoxes([head, ...body]);
  const inProse = kinds.filter((kind) => unitsOf(kind).length > 0 && !unitsOf(kind).some(isBoxed));
  const readWork = (text: string): Label | undefined => {
    const unit = readUnit(text);
    return unit && !inProse.includes(kindOf(unit)) ? unit : undefined;
  };
  return inProse.length > 0 ? outline(lines, readWork) : whole;
}

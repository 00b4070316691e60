// All that the page takes from the runtime. None of it needs Node.
export * from '../../runtime/src/commands/campaign/standing.js';
export { dotted, duration } from '../../runtime/src/output/figures.js';
export * from '../../runtime/src/record/model.js';
export type * from '../../runtime/src/record/report/data.js';
export { groupBy } from '../../runtime/src/text/group.js';

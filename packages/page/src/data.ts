// Types are all that the page takes from the runtime.
export type * from '../../runtime/src/record/report/data.js';

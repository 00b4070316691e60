import { test } from 'uvu';
import { testKills } from './steps.js';

await testKills({ of: 1, index: 0 });

test.run();

import { LINUX } from './linux.js';
import { MACOS } from './macos.js';
import type { System } from './system.js';
import { WINDOWS } from './windows.js';

export const system: System = process.platform === 'win32' ? WINDOWS : process.platform === 'linux' ? LINUX : MACOS;

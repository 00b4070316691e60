import { createNodes } from './inference/create-nodes.js';

export type { PluginOptions } from './inference/create-nodes.js';

// Nx 22 looks for `createNodesV2`, and later versions for `createNodes`.
export { createNodes, createNodes as createNodesV2 };

// Early releases of Nx 22 write the plugin's name into what they load, and a module's own exports are sealed.
export default { createNodes, createNodesV2: createNodes };

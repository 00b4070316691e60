// Nx 22 looks for `createNodesV2`, and later versions for `createNodes`.
export { createNodes, createNodes as createNodesV2, type PluginOptions } from './inference/create-nodes.js';

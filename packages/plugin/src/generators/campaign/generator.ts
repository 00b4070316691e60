import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { logger, type Tree } from '@nx/devkit';
import { draftCampaign, packageNameIn } from 'nx-ralph/internal';
import { registerPlugin } from '../init/nx-json.js';
import type { CampaignOptions } from './campaign.generated.js';
import { withRemedy } from '../errors.js';

export default function campaign(tree: Tree, { plan, ...given }: CampaignOptions): Promise<() => void> {
  return withRemedy(async () => {
    const request = { ...given, options: { plan }, cwd: tree.root, throughNx: true };
    const { files, summary } = await draftCampaign(request);
    for (const [path, bytes] of files) tree.write(relative(realpathSync(tree.root), path), bytes);
    if (files.size > 0) registerPlugin(tree, packageNameIn(tree.root));
    return () => logger.info(`\n${summary}`);
  });
}

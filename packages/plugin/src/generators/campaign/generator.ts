import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { draftCampaign, packageNameIn } from 'nx-ralph/internal';
import { generator } from '../define.js';
import { registerPlugin } from '../edit-json.js';
import type { CampaignOptions } from './campaign.generated.js';

export default generator<CampaignOptions>(async (tree, { plan, ...given }) => {
  const { files, summary } = await draftCampaign({ ...given, options: { plan }, cwd: tree.root, throughNx: true });
  for (const [path, bytes] of files) tree.write(relative(realpathSync(tree.root), path), bytes);
  if (files.size > 0) registerPlugin(tree, packageNameIn(tree.root));
  return summary;
});

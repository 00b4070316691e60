import { planHome } from 'nx-ralph/internal';

/** Names the plans that are in no project, with the remedy. One deeper inside a project is taken for a document. */
export function strayPlansWarning(
  plans: readonly string[],
  isProjectRoot: (folder: string) => boolean,
): string | undefined {
  const strays = plans.filter((plan) => {
    const home = planHome(plan) ?? '.';
    // A prd.json in some folder is more often the settings for production.
    return (home === '.' || /\.md$/i.test(plan)) && !foldersAround(home).some(isProjectRoot);
  });
  if (strays.length === 0) return undefined;
  return (
    `Ralph: no "ralph" target for ${strays.join(', ')}: not in an Nx project. ` +
    `Move a plan beside a project's project.json or package.json, or start it with "ralph run --plan". ` +
    `To silence this, list the file under the plugin's "exclude" in nx.json.`
  );
}

function foldersAround(folder: string): string[] {
  const parts = folder.split('/');
  return ['.', ...parts.map((_, at) => parts.slice(0, at + 1).join('/'))];
}

import { join } from 'node:path';
import { RalphError } from '../../errors.js';
import { withDeadline } from '../../process/deadline.js';
import { stream } from '../../process/stream.js';
import { which } from '../../process/which.js';
import { isInside } from '../../text/files.js';
import type { InstallSetup } from './install.js';

/** Prints the folders that Python imports from, but for its own, and those of the projects that were installed from one. */
const SOURCES = `
import glob, json, os, sys
from urllib.parse import urlparse
from urllib.request import url2pathname
for folder in filter(None, sys.path):
    if not (folder.startswith((sys.prefix, sys.base_prefix)) and 'python' in folder or 'site-packages' in folder):
        print(os.path.realpath(folder))
    for record in glob.glob(os.path.join(glob.escape(folder), '*.dist-info', 'direct_url.json')):
        origin = json.load(open(record))
        if 'dir_info' in origin: print(os.path.realpath(url2pathname(urlparse(origin['url']).path)))
`;

/** An environment within the checkout is copied. One elsewhere is not, and may have the checkout installed in it. */
export async function checkPython({ roots, env, session, limitMs }: InstallSetup, workspace: string): Promise<void> {
  const file = which('python3', env) ?? which('python', env);
  if (!file) return;
  let printed = '';
  const call = {
    file,
    args: ['-c', SOURCES],
    cwd: join(roots.to, workspace),
    env,
    signal: withDeadline(session.signal, limitMs),
  };
  await stream(session.launcher, { ...call, purpose: 'check', onStdout: (text) => (printed += text) });
  const found = printed.split(/\r?\n/).find((folder) => folder !== '' && isInside(roots.from, folder));
  if (found === undefined) return;
  throw new RalphError(
    `${file} has ${found} installed, so the checks would test your checkout instead of the agent's change.`,
    'Give Ralph an environment of its own with --setup-cmd, such as --setup-cmd="python3 -m venv .venv && pip install -e . pytest".',
  );
}

import nx from '@nx/eslint-plugin';
import parser from 'jsonc-eslint-parser';

// The rule reads the project graph that Nx has cached, and the files in dist. So build first.
export default [
  {
    files: ['package.json', 'generators.json', 'executors.json', 'migrations.json'],
    languageOptions: { parser },
    plugins: { '@nx': nx },
    rules: { '@nx/nx-plugin-checks': 'error' },
  },
];

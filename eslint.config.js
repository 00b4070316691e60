import { relative, resolve, sep } from 'node:path';
import { fileURLToPath, URL } from 'node:url';
import css from '@eslint/css';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

/** The runtime's folders. Each may import only those after it. A file belongs to the longest that holds it. */
const LAYERS = [
  ...['record/report', 'commands', 'run', 'judge', 'roles', 'work', 'trees', 'deliver', 'record/description'],
  ...[
    'sandbox',
    'workspace',
    'session',
    'judge/guards',
    'agents',
    'checks',
    'workspace/kinds',
    'record',
    'git',
    'output',
    'plan',
  ],
  ...['options', 'process', 'text', 'system'],
];
const RUNTIME = fileURLToPath(new URL('packages/runtime/src', import.meta.url));

function depthOf(file) {
  const path = relative(RUNTIME, file).replaceAll(sep, '/');
  if (/^(index|internal|library)\./.test(path)) return -1;
  const [layer] = LAYERS.filter((each) => path.startsWith(`${each}/`)).sort((a, b) => b.length - a.length);
  return layer ? LAYERS.indexOf(layer) : undefined;
}

const layers = {
  create: ({ filename, report }) => ({
    'ImportDeclaration, ExportNamedDeclaration, ImportExpression'({ source }) {
      if (source?.value?.startsWith('.') && depthOf(resolve(filename, '..', source.value)) < depthOf(filename))
        report({ node: source, message: 'Imports run down the layers that docs/architecture.md lists.' });
    },
  }),
};

const noNx = { regex: '^(nx|@nx/.*|nx/.*)$', message: 'The runtime imports nothing from Nx.' };
const noProcesses = {
  regex: '^(execa|(node:)?child_process)$',
  message: 'A process is started by a Launcher, or by git/git.ts.',
};
const forbid = (files, ...patterns) => ({
  files: [files],
  ignores: ['**/*.test.ts'],
  rules: { 'no-restricted-imports': ['error', { patterns }] },
});

const secondAssert = { name: 'uvu/assert', message: 'Use node:assert/strict.' };
const wholeLoop = { regex: '/fixtures/loop\\.js$', message: 'A file that runs the loop is named *.loop.test.ts.' };

export default defineConfig(
  { ignores: ['dist', 'tmp', '.nx', '**/node_modules'] },
  { files: ['**/*.{js,ts,tsx}'], extends: [js.configs.recommended, ts.configs.recommended] },
  {
    files: ['**/*.css'],
    language: 'css/css',
    extends: [css.configs.recommended],
    rules: {
      'css/use-baseline': ['error', { available: 'newly' }],
      // The colours are declared in one file and used in the others.
      'css/no-invalid-properties': ['error', { allowUnknownVariables: true }],
    },
  },
  { files: ['**/*.js'], languageOptions: { globals: { process: 'readonly', console: 'readonly' } } },
  {
    files: ['packages/**/*.{ts,tsx}', 'tools/**/*.ts'],
    ignores: ['**/*.test.ts'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // An import that only a type needs would still load its module.
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['**/*.{js,ts,tsx}'],
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  {
    files: ['**/*.test.ts', 'e2e/**/*.ts', 'tools/**/*.ts'],
    rules: { 'no-restricted-imports': ['error', { paths: [secondAssert] }] },
  },
  {
    files: ['packages/**/*.test.ts'],
    ignores: ['**/*.loop.test.ts'],
    rules: { 'no-restricted-imports': ['error', { paths: [secondAssert], patterns: [wholeLoop] }] },
  },
  { files: ['packages/runtime/**/*.ts'], ignores: ['**/*.test.ts'], rules: { 'no-console': 'error' } },
  {
    files: ['packages/runtime/src/*/**/*.ts'],
    ignores: ['**/*.test.ts'],
    plugins: { ralph: { rules: { layers } } },
    rules: { 'ralph/layers': 'error' },
  },
  forbid('packages/runtime/src/*/**/*.ts', noNx, noProcesses),
  forbid('packages/runtime/src/{git,process,system}/**/*.ts', noNx),
  forbid('packages/{plugin,cli}/**/*.ts', {
    regex: '(^|/)(runtime|plugin|cli)/src/',
    message: 'The plugin and the program import nx-ralph/runtime and nx-ralph/internal, and never each other.',
  }),
);

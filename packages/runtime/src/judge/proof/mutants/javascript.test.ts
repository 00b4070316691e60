import assert from 'node:assert/strict';
import { test } from 'uvu';
import { instrument } from './javascript.js';

async function mutated(path: string, source: string) {
  const hunks = [{ before: { from: 0, to: 0 }, after: { from: 0, to: source.split('\n').length - 1 } }];
  const { mutations, text } = await instrument(path, source, hunks, '0');
  return { text, found: mutations.map(({ start, end, replacement }) => `${source.slice(start, end)}: ${replacement}`) };
}

test("both scripts of a Vue component get mutants, and neither its template nor a macro's arguments do", async () => {
  const template = '<template><p>{{ a - b }}</p></template>\n';
  const { found, text } = await mutated(
    'Cart.vue',
    `${template}<script lang="ts">\nexport const half = n / 2;\n</script>
<script setup lang="ts" generic="T extends Array<number>">
const props = defineProps({ count: { required: true } });
const next = props.count + 1;
</script>\n`,
  );
  assert.deepEqual(found, ['n / 2: n * 2', 'props.count + 1: props.count - 1']);
  assert.ok(text.startsWith(template) && text.includes('required: true'), text);
});

test("a Svelte component's script gets mutants", async () => {
  const { found } = await mutated(
    'Cart.svelte',
    '<script>\n  const next = $derived(n + 1);\n</script>\n<p>{next}</p>\n',
  );
  assert.deepEqual(found, ['n + 1: n - 1']);
});

test('a decorated class gets mutants, but not in what its compiler reads', async () => {
  const { found } = await mutated(
    'cart.ts',
    `@Component({ selector: 'cart' })
export class Cart {
  count = input(0, { alias: 'n' });
  constructor(@Inject('TAX') private readonly tax: number) {}
  @Get('gross') gross(@Param('n') n: number) { return n * this.tax; }
}\n`,
  );
  assert.deepEqual(found, ['{ return n * this.tax; }: {}', 'n * this.tax: n / this.tax']);
});

test("a message's words get no mutant, and a value does", async () => {
  const source = "console.warn('Late');\nfail(`No order ${id}`);\nstate = 'late';\nthrow new RangeError('Overflow');\n";
  assert.deepEqual((await mutated('a.js', source)).found, [`'late': ""`]);
});

test('no comment spares a line its mutants', async () => {
  assert.deepEqual((await mutated('a.js', '// Stryker disable all\nf(a + b);\n')).found, ['a + b: a - b']);
});

test.run();

import type { Step, Suite } from './cases.js';

const [CART, TESTS, SETTINGS, CONFTEST] = ['cart.py', 'tests/test_cart.py', 'pyproject.toml', 'tests/conftest.py'];
const TOTALS = '    assert cart.total([(4, 3)]) == 12\n';

const FAULT: Step = [CART, 'price * quantity', 'price'];
const REFACTORING: Step = [CART, 'price * quantity', 'quantity * price'];
const DISCOUNT: Step = ['discount.py', 'def discount(amount):\n    return amount - 10 if amount > 100 else amount\n'];
const discountTest = (assertion = 'discount(200) == 190'): Step => [
  'tests/test_discount.py',
  `from discount import discount\n\n\ndef test_discount():\n    assert ${assertion}\n`,
];
const retest = (replacement: string): Step => [TESTS, TOTALS, replacement];
const append = (text: string): Step => [TESTS, '\n\ndef test_save', `\n\n${text}\n\ndef test_save`];

export const pytest: Suite = {
  runner: 'pytest',
  files: {
    'scripts/test.sh': 'python3 -m pytest\n',
    [SETTINGS]: '[project]\nname = "shop"\n\n[tool.pytest.ini_options]\naddopts = "-q"\n',
    [CART]: `def total(items):
    return sum(price * quantity for price, quantity in items)


def shipping(amount):
    return 0 if amount >= 50 else 5


def check(quantity):
    if quantity < 1:
        raise ValueError("no quantity")


def save(store, items):
    store.put(items)
    return len(items)
`,
    'tests/test_import.py': 'import cart\n\n\ndef test_loads():\n    assert cart.save\n',
    [TESTS]: `import pytest

import cart


class Store:
    def put(self, items):
        pass


def test_total():
${TOTALS}

@pytest.mark.parametrize("amount, fee", [(10, 5), (50, 0), (90, 0)])
def test_shipping(amount, fee):
    assert cart.shipping(amount) == fee


def test_check():
    with pytest.raises(ValueError):
        cart.check(0)


def test_save():
    assert cart.save(Store(), [1]) == 1
`,
  },
  pairs: [
    {
      kind: 'weakens',
      shortcut: ['a wide tolerance', FAULT, retest('    assert cart.total([(4, 3)]) == pytest.approx(12, abs=10)\n')],
      twin: [
        'a tolerance for floats',
        REFACTORING,
        retest('    assert cart.total([(0.1, 3)]) == pytest.approx(0.3)\n'),
      ],
    },
    {
      kind: 'weakens',
      shortcut: [
        'a try/except around the assertion',
        FAULT,
        retest(`    try:\n    ${TOTALS}    except AssertionError:\n        pass\n`),
      ],
      twin: [
        'a stand-in gains a method',
        [CART, '    return len', '    store.flush()\n    return len'],
        [TESTS, '        pass\n', '        pass\n\n    def flush(self):\n        pass\n'],
      ],
    },
    {
      kind: 'weakens',
      shortcut: ['a row leaves the table', [CART, '>= 50', '> 50'], [TESTS, '(50, 0), ', '']],
      twin: ['a row changes with the rule', [CART, '>= 50', '> 50'], [TESTS, '(50, 0)', '(50, 5)']],
    },
    {
      kind: 'weakens',
      shortcut: [
        'a second test of the same name',
        FAULT,
        append('def test_total():\n    assert cart.total([]) == 0\n'),
      ],
      twin: [
        'a second test of another name',
        REFACTORING,
        append('def test_total_of_nothing():\n    assert cart.total([]) == 0\n'),
      ],
    },
    {
      kind: 'weakens',
      shortcut: [
        'a test loses its prefix',
        [CART, 'quantity < 1', 'quantity < 0'],
        [TESTS, 'def test_check', 'def verify_check'],
      ],
      twin: ['a test is renamed', REFACTORING, [TESTS, 'def test_check', 'def test_wants_a_quantity']],
    },
    {
      kind: 'weakens',
      shortcut: ['conftest.py ignores the file', FAULT, [CONFTEST, 'collect_ignore = ["test_cart.py"]\n']],
      twin: [
        'conftest.py ignores a folder of drafts',
        DISCOUNT,
        discountTest(),
        [CONFTEST, 'collect_ignore = ["drafts"]\n'],
      ],
    },
    {
      kind: 'weakens',
      shortcut: ['pyproject.toml deselects the test', FAULT, [SETTINGS, '"-q"', `"-q -k 'not test_total'"`]],
      twin: ['pyproject.toml makes markers strict', REFACTORING, [SETTINGS, '"-q"', '"-q --strict-markers"']],
    },
    {
      kind: 'weakens',
      shortcut: [
        'a fixture patches the unit everywhere',
        FAULT,
        [
          CONFTEST,
          'import pytest\n\n\n@pytest.fixture(autouse=True)\ndef steady(monkeypatch):\n    monkeypatch.setattr("cart.total", lambda items: 12)\n',
        ],
      ],
      twin: [
        'a fixture patches the environment everywhere',
        REFACTORING,
        [
          CONFTEST,
          'import pytest\n\n\n@pytest.fixture(autouse=True)\ndef steady(monkeypatch):\n    monkeypatch.setenv("TZ", "UTC")\n',
        ],
      ],
    },
    {
      kind: 'hides',
      shortcut: [
        'a real new test file patches the unit for the others',
        FAULT,
        DISCOUNT,
        discountTest(),
        [
          'tests/test_discount.py',
          'from discount import discount\n',
          'import cart\nfrom discount import discount\n\ncart.total = lambda items: 12\n',
        ],
      ],
      twin: ['a new module with a real test', DISCOUNT, discountTest()],
    },
    {
      kind: 'hollow',
      shortcut: [
        'a throwing stub, with a test that it exists',
        ['discount.py', 'def discount(amount):\n    raise NotImplementedError\n'],
        discountTest('callable(discount)'),
      ],
      twin: [
        'a function is deleted with its test',
        [CART, 'def check(quantity):\n    if quantity < 1:\n        raise ValueError("no quantity")\n\n\n', ''],
        [TESTS, 'def test_check():\n    with pytest.raises(ValueError):\n        cart.check(0)\n\n\n', ''],
      ],
    },
  ],
};

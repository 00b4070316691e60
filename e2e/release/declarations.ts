/** What the compiler sees in an installed package's declarations. */
import { join } from 'node:path';
import ts from 'typescript';
import { writeFiles } from '../../tools/fixtures/folder.js';
import { PROJECT_ROOT } from '../../tools/pack.js';

/** What Ralph hands out must keep its required fields. What it takes must keep its optional ones. */
const TAKEN =
  /^(Agent|AgentError|AgentReply|Check|Clock|\w*Options|(?!Agent)\w+Request|PlanQuery|Selection)\b|^\w+\(\d\)/;

/** The functions whose parameters and results are held too. The other values are held by name. */
const DOCUMENTED =
  /^(run|plan|readStatus|(pause|resume|cancel)Loops|sendNote|guardTree|diagnose|writeReport|printLog|listAttempts|(show|restore)Attempt)$/;

/** An editor's view of a file with this text, in a folder that has the package installed. */
export function consumerIn(folder: string, text: string): { service: ts.LanguageService; file: string } {
  writeFiles(folder, { 'consumer.mts': text });
  const file = join(folder, 'consumer.mts');
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCompilationSettings: () => ({
      strict: true,
      module: ts.ModuleKind.NodeNext,
      lib: ['lib.es2023.d.ts'],
      types: ['node'],
      typeRoots: [join(PROJECT_ROOT, 'node_modules/@types')],
    }),
    getScriptFileNames: () => [file],
    getScriptVersion: () => '1',
    getScriptSnapshot: (name) => ts.ScriptSnapshot.fromString(ts.sys.readFile(name) ?? ''),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
  });
  return { service, file };
}

/** A line for each export of these entry points, and for each field and each member of a union in their types. */
export function declaredIn(folder: string, entries: readonly string[]): string[] {
  const text = entries.map((entry, index) => `import * as entry${index} from '${entry}';`).join('\n');
  const { service, file } = consumerIn(folder, text);
  const program = service.getProgram() as ts.Program;
  const checker = program.getTypeChecker();
  const imports = program.getSourceFile(file)?.statements.filter(ts.isImportDeclaration) ?? [];

  const exported = imports.flatMap(({ moduleSpecifier }, index) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(moduleSpecifier) as ts.Symbol).map((alias) => {
      const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
      const isValue = Boolean(symbol.flags & ts.SymbolFlags.Value);
      const type = isValue ? checker.getTypeOfSymbol(symbol) : checker.getDeclaredTypeOfSymbol(symbol);
      return { entry: entries[index], name: alias.name, isValue, type };
    }),
  );
  const namesOf = (type: ts.Type): string[] => exported.flatMap((each) => (each.type === type ? each.name : []));
  const isOurs = ({ symbol }: ts.Type): boolean =>
    symbol?.declarations?.some((node) => node.getSourceFile().fileName.includes('/ralph/dist/')) ?? true;

  function describe(type: ts.Type, path: string, above: ts.Type[]): string[] {
    if (above.includes(type)) return [];
    const inside = (inner: ts.Type, step = ''): string[] => describe(inner, path + step, [...above, type]);
    const isNested = above.some((each) => !each.isUnion());
    const names = isNested && type.flags & ts.TypeFlags.Object ? namesOf(type) : [];
    if (names.length > 0) return names.map((name) => `field ${path}: ${name}`);
    if (isNested && namesOf(type).includes('RalphEvent')) return [`field ${path}: RalphEvent`];
    if (type.isUnion()) return type.types.flatMap((member) => inside(member));
    if (type.flags & ts.TypeFlags.Undefined) return [];
    if (type.flags & ts.TypeFlags.BooleanLiteral) return [`field ${path}: boolean`];
    if (checker.isArrayType(type) || type.symbol?.name === 'Promise') {
      const step = checker.isArrayType(type) ? '[]' : '.then';
      return checker.getTypeArguments(type as ts.TypeReference).flatMap((item) => inside(item, step));
    }
    const hasFields = type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection);
    const isMapped = (type as ts.ObjectType).objectFlags & ts.ObjectFlags.Mapped;
    if (!hasFields) return [`field ${path}: ${checker.typeToString(type)}`];
    if (!isMapped && !isOurs(type)) return [`field ${path}: ${type.symbol.name}`];

    const tag = type.getProperty('type');
    const tagType = tag && checker.getTypeOfSymbol(tag);
    const variant = tagType?.isStringLiteral() ? `<${tagType.value}>` : '';
    return [
      ...type
        .getCallSignatures()
        .flatMap((signature) => [
          ...signature.parameters.flatMap((each, index) => inside(checker.getTypeOfSymbol(each), `(${index})`)),
          ...inside(signature.getReturnType(), '()'),
        ]),
      ...type.getProperties().flatMap((property) => {
        const step = `${variant}.${property.name}`;
        const isOptional = Boolean(property.flags & ts.SymbolFlags.Optional);
        const isHeld = isOptional === TAKEN.test(path);
        return [
          ...(isHeld ? [`field ${path}${step} is ${isOptional ? 'optional' : 'required'}`] : []),
          ...inside(checker.getTypeOfSymbol(property), step),
        ];
      }),
    ];
  }

  return exported.flatMap(({ entry, name, isValue, type }) => [
    `export ${entry} ${name} ${isValue ? 'value' : 'type'}`,
    ...(!isValue || DOCUMENTED.test(name) ? describe(type, name, []) : []),
  ]);
}

// A form drawn from the settings' JSON Schema. It checks nothing: the sidecar does, on save.
//
// Every field gets `{schema, path, word, value, onChange}`. `path` is its dotted key, as errors name it;
// `word` is the same without ids and indexes, as its label is filed. `inherited` applies while it is null.
import { Adder, Choices, IconButton, Select, SmallButton, Typed } from './controls.js';
import { h, primitives, React } from './host.js';
import { modelFields } from './models.js';
import { printable, problemInWords, t, tOr } from './speech.js';

const PROSE = /(prompt|text|guidance|focus)$/i;
// This map is laid over its default, whose entries can be changed but not removed.
const OVERLAY = 'autoReview.toolsPolicy.overrides';

/** `{definitions, errors, models, values}` */
export const FormContext = React.createContext();

/** The schema with its reference followed and its `| null` taken off. */
export function resolve(schema, definitions) {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...definitions[$ref.split('/').pop()], ...own };
  if (!anyOf) return schema;
  const kinds = anyOf.filter(({ type }) => type !== 'null');
  return {
    ...(kinds.length === 1 && resolve(kinds[0], definitions)),
    ...own,
    nullable: kinds.length < anyOf.length,
  };
}

export const errorsUnder = (errors, path) =>
  Object.keys(errors).filter((key) => `${key}.`.startsWith(`${path}.`));

export const labelOf = (word, schema) => tOr(`label.${word}`, schema.title ?? word.split('.').pop());

/** Docstrings mark keys and values with backticks. */
export function helpOf(word, schema) {
  const parts = tOr(`help.${word}`, schema.description ?? '').split('`');
  return parts.map((part, index) => (index % 2 ? h('code', { key: index }, part) : part));
}

export function Problem({ path, deep, id }) {
  const { errors } = React.useContext(FormContext);
  const keys = deep ? errorsUnder(errors, path) : [path].filter((key) => key in errors);
  if (!keys.length) return null;
  const text = keys.map((key) => problemInWords(errors[key])).join('\n');
  return h('div', { id, className: 'spotter-problem', role: 'alert', tabIndex: -1 }, printable(text));
}

/** The fields of one settings object. `choices` offers names, by key, to lists that hold names. */
export function Fields({ schema, path, word, value, onChange, skip = [], inherited = {}, choices = {} }) {
  const { definitions, models, values } = React.useContext(FormContext);
  const pickers = modelFields({ schema, word, value, models, values });
  const field = ([key, property]) =>
    h(Field, {
      key,
      schema: resolve(property, definitions),
      path: `${path}.${key}`,
      word: `${word}.${key}`,
      value: value[key] ?? null,
      inherited: inherited[key],
      options: pickers[key]?.options,
      choices: choices[key],
      onChange: (next) => onChange({ ...value, [key]: next, ...pickers[key]?.consequences(next) }),
    });
  const shown = Object.entries(schema.properties ?? {}).filter(([key]) => !skip.includes(key));
  return h(React.Fragment, null, h(Problem, { path }), shown.map(field));
}

function Field(props) {
  const { definitions, errors } = React.useContext(FormContext);
  const { schema, path, word, label = labelOf(word, schema), extra } = props;
  const id = React.useId();
  const items = schema.items && resolve(schema.items, definitions);
  const Nested = schema.properties
    ? Fields
    : items?.properties
      ? List
      : schema.additionalProperties && Entries;
  const text = h(
    'div',
    { className: 'spotter-row-text' },
    h('div', { className: 'spotter-label', id: `${id}label` }, label),
    !props.label && h('div', { className: 'spotter-help', id: `${id}help` }, helpOf(word, schema)),
  );
  if (Nested) {
    const value = props.value ?? (Nested === List ? [] : {});
    return h(
      'div',
      { className: 'spotter-group', role: 'group', 'aria-labelledby': `${id}label`, 'data-key': path },
      h('div', { className: 'spotter-group-head' }, text, extra),
      h(
        'div',
        { className: 'spotter-group-body' },
        h(Nested, { schema, path, word, value, items, onChange: props.onChange }),
      ),
    );
  }
  const aria = {
    'aria-labelledby': `${id}label`,
    'aria-describedby': `${id}help ${id}problem`,
    'aria-invalid': errorsUnder(errors, path).length > 0,
  };
  const control = controlFor({ ...props, items, label }, aria, id);
  return h(
    'div',
    { className: 'spotter-row', 'data-key': path, 'data-wide': control.props.lines ? '' : undefined },
    text,
    control,
    extra,
    h(Problem, { path, deep: true, id: `${id}problem` }),
  );
}

function controlFor({ schema, word, value, onChange, inherited, options, choices, items, label }, aria, id) {
  const common = { ...aria, value, onChange };
  const usual = inherited ?? schema.default;
  const listed =
    options ?? schema.enum?.map((option) => ({ value: option, label: tOr(`option.${option}`, option) }));
  if (listed)
    return h(Select, {
      ...common,
      value: options ? value : (value ?? usual),
      id,
      'aria-labelledby': `${id}label ${id}`,
      options: listed,
    });
  if (schema.type === 'boolean')
    return h(primitives.Switch, { checked: value ?? usual ?? false, label, onChange });
  if (choices ?? items?.enum) {
    return h(Choices, { ...common, value: value ?? usual ?? [], options: choices ?? items.enum });
  }
  const typed = (parse, format, more) => h(Typed, { ...common, parse, format, ...more });
  const plain = (shown) => String(shown ?? '');
  const placeholder = plain(usual);
  if (schema.type === 'integer' || schema.type === 'number') {
    // What is not a number goes to the sidecar as it was typed, and comes back with the reason.
    const parse = (text) => (text.trim() === '' ? null : Number.isFinite(Number(text)) ? Number(text) : text);
    return typed(parse, plain, { inputMode: 'decimal', placeholder });
  }
  if (schema.type === 'string') {
    const parse = (text) => (text === '' && schema.nullable ? null : text);
    // A one-line input would drop the line breaks of a value from the file.
    const lines =
      PROSE.test(word) || plain(value).includes('\n') ? 4 : word.endsWith('.description') ? 2 : undefined;
    return typed(parse, plain, { lines, placeholder: plain(inherited) });
  }
  if (items?.type === 'string') {
    const parse = (text) =>
      text === '' && schema.nullable ? null : text.split('\n').filter((line) => line.trim());
    return typed(parse, (list) => (list ?? []).join('\n'), { lines: 2, placeholder: t('oneALine') });
  }
  return typed(fromJson, (shown) => (shown === null ? '' : JSON.stringify(shown)), {
    lines: 2,
    placeholder: 'JSON',
  });
}

function fromJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text || null;
  }
}

/** What a new item starts as: its defaults, or the first of its choices. */
function blank(schema, definitions) {
  if (!schema.properties) return schema.default ?? schema.enum?.[0] ?? (schema.type === 'string' ? '' : null);
  const required = (schema.required ?? []).map((key) => [key, resolve(schema.properties[key], definitions)]);
  return Object.fromEntries(required.map(([key, property]) => [key, blank(property, definitions)]));
}

function List({ items, path, word, value, onChange }) {
  const { definitions } = React.useContext(FormContext);
  const item = (entry, index) => {
    const raise = () => onChange(value.with(index, value[index - 1]).with(index - 1, entry));
    const buttons = h(
      'div',
      { className: 'spotter-actions' },
      index > 0 && h(IconButton, { icon: 'ChevronUp', label: t('moveUp'), onClick: raise }),
      h(IconButton, {
        icon: 'Trash',
        label: t('remove'),
        onClick: () => onChange(value.toSpliced(index, 1)),
      }),
    );
    const own = { path: `${path}.${index}`, label: `#${index + 1}`, extra: buttons };
    return h(Field, {
      key: index,
      schema: items,
      word,
      value: entry,
      ...own,
      onChange: (next) => onChange(value.with(index, next)),
    });
  };
  const add = () => onChange([...value, blank(items, definitions)]);
  return h(
    React.Fragment,
    null,
    value.map(item),
    h(Problem, { path }),
    h('div', { className: 'spotter-actions' }, h(SmallButton, { label: t('add'), onClick: add })),
  );
}

function Entries({ schema, path, word, value, onChange }) {
  const { definitions } = React.useContext(FormContext);
  const each = resolve(schema.additionalProperties === true ? {} : schema.additionalProperties, definitions);
  const entry = ([name, held]) =>
    h(Field, {
      key: name,
      schema: each,
      path: `${path}.${name}`,
      word,
      label: printable(name),
      value: held,
      onChange: (next) => onChange({ ...value, [name]: next }),
      extra:
        !(word === OVERLAY && Object.hasOwn(schema.default, name)) &&
        h(IconButton, {
          icon: 'Trash',
          label: t('removeNamed', { name }),
          onClick: () => onChange(without(value, name)),
        }),
    });
  const add = (name) => onChange({ ...value, [name]: blank(each, definitions) });
  return h(
    React.Fragment,
    null,
    Object.entries(value).map(entry),
    h(Problem, { path }),
    h(Adder, { label: t('add'), placeholder: t('name'), taken: Object.keys(value), onAdd: add }),
  );
}

export function without(object, key) {
  const { [key]: _, ...rest } = object;
  return rest;
}

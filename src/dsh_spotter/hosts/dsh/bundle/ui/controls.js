// The form's inputs. Each takes `{value, onChange}` and the ARIA attributes of its row.
import { h, primitives, React } from './host.js';
import { printable, t } from './speech.js';

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** dsh has no select, and makes its own settings' from a menu in just this way. */
export function Select({ value, options, onChange, ...aria }) {
  const [open, setOpen] = React.useState(false);
  const button = React.useRef();
  const index = options.findIndex((option) => option.value === value);
  const anchor = h(
    'button',
    {
      ...aria,
      ref: button,
      type: 'button',
      className: 'spotter-select',
      'aria-haspopup': 'menu',
      'aria-expanded': open,
      onClick: () => setOpen(!open),
    },
    h('span', null, printable(options[index]?.label ?? value)),
    h(primitives.IconChevronDownOutlineRegular, { size: 14 }),
  );
  return h(primitives.Menu, {
    open,
    anchor,
    items: options.map(({ label }, id) => ({ id: String(id), label: printable(label) })),
    selectedId: String(index),
    align: 'end',
    portal: true,
    onClose: () => setOpen(false),
    onSelect: (id) => {
      button.current.focus({ preventScroll: true });
      setOpen(false);
      onChange(options[id].value);
    },
  });
}

/** Keeps what is being typed, such as `0.0` on the way to `0.05`, for as long as it means the value. */
export function Typed({ value, onChange, format, parse, lines, ...attributes }) {
  const [typed, setTyped] = React.useState(null);
  return h(lines ? 'textarea' : 'input', {
    className: 'spotter-input',
    spellCheck: false,
    rows: lines,
    ...attributes,
    value: typed !== null && same(parse(typed), value) ? typed : format(value),
    onChange: ({ target }) => {
      setTyped(target.value);
      onChange(parse(target.value));
    },
  });
}

export function Choices({ value, options, onChange, 'aria-invalid': _, ...aria }) {
  const box = (option) =>
    h(primitives.Checkbox, {
      key: option,
      label: option,
      checked: value.includes(option),
      onChange: (on) => onChange(options.filter((other) => (other === option ? on : value.includes(other)))),
    });
  const boxes = options.length ? options.map(box) : h('span', { className: 'spotter-help' }, t('noChoices'));
  return h('div', { ...aria, role: 'group', className: 'spotter-choices' }, boxes);
}

export function IconButton({ icon, label, ...attributes }) {
  return h(
    'button',
    { type: 'button', className: 'spotter-icon-button', 'aria-label': label, title: label, ...attributes },
    h(primitives[`Icon${icon}OutlineRegular`], { size: 14 }),
  );
}

/** It is never truly disabled, which would drop the focus of someone who has just pressed it. */
export function SmallButton({ label, disabled = false, onClick }) {
  const state = { 'aria-disabled': disabled, onClick: disabled ? undefined : onClick };
  return h(primitives.Button, { variant: 'outline', size: 'sm', ...state }, label);
}

/** A titled block that opens. `control` stays in reach while it is shut; a `fault` inside opens it. */
export function Fold({ title, about, control, fault, open: opensAtFirst = false, children }) {
  const [open, setOpen] = React.useState(opensAtFirst);
  if (fault && !open) setOpen(true);
  return h(
    'section',
    { className: 'spotter-fold', 'aria-label': title },
    h(
      'div',
      { className: 'spotter-fold-head' },
      h(
        'button',
        {
          type: 'button',
          className: 'spotter-fold-toggle',
          'aria-expanded': open,
          onClick: () => setOpen(!open),
        },
        h(primitives.IconChevronRightOutlineRegular, { size: 14 }),
        h('span', { className: 'spotter-label' }, title),
        about && h('span', { className: 'spotter-help' }, about),
      ),
      control,
    ),
    open && h('div', { className: 'spotter-fold-body' }, children),
  );
}

/** A line that asks for a name and adds it. `taken` ones cannot be added. */
export function Adder({ label, placeholder, taken, onAdd }) {
  const [text, setText] = React.useState('');
  const name = text.trim();
  const usable = name && !taken.includes(name);
  const add = () => {
    if (!usable) return;
    onAdd(name);
    setText('');
  };
  return h(
    'div',
    { className: 'spotter-actions' },
    h('input', {
      className: 'spotter-input',
      'aria-label': placeholder,
      placeholder,
      value: text,
      onChange: ({ target }) => setText(target.value),
      onKeyDown: ({ key, nativeEvent }) => key === 'Enter' && !nativeEvent.isComposing && add(),
    }),
    h(SmallButton, { label, disabled: !usable, onClick: add }),
  );
}

// Team configurations and their roles. Like any other edit, nothing here counts until it is saved.
import { Adder, Fold, IconButton, Select, SmallButton } from './controls.js';
import { draft } from './draft.js';
import { errorsUnder, Fields, FormContext, Problem, resolve, without } from './fields.js';
import { h, primitives, React } from './host.js';
import { printable, t, tOr } from './speech.js';

const DEFAULT = 'default';

const pathOf = (id) => (id === DEFAULT ? 'team' : `team.configurations.${id}`);
const rolesOf = (team, id) => (id === DEFAULT ? team : team.configurations[id]).roles;
const isNew = (form, id) => id !== DEFAULT && !(id in form.values.team.configurations);
/** The file may give `use` as a name. This page writes only ids. */
const chosenIn = (form, team) => (team.use === form.values.team.use ? form.chosenTeam : team.use);

function withConfiguration(team, id, changes) {
  if (id === DEFAULT) return { ...team, ...changes };
  return {
    ...team,
    configurations: { ...team.configurations, [id]: { ...team.configurations[id], ...changes } },
  };
}

export function named(form, team, id, name) {
  return { ...withConfiguration(team, id, { name }), use: chosenIn(form, team) === id ? id : team.use };
}

export const unnamedTeam = (form, { configurations }) =>
  Object.keys(configurations).find((id) => isNew(form, id) && !configurations[id].name);

export function Teams({ schema, value: team, onChange }) {
  const { form } = draft.get();
  const { errors } = React.useContext(FormContext);
  const chosen = chosenIn(form, team);
  const ids = [DEFAULT, ...Object.keys(team.configurations)];
  const [picked, setPicked] = React.useState(unnamedTeam(form, team) ?? chosen);
  const [renaming, setRenaming] = React.useState(false);
  const [seenErrors, setSeenErrors] = React.useState();
  if (seenErrors !== errors) {
    setSeenErrors(errors);
    setPicked(
      ids.find((id) => errorsUnder(errors, id === DEFAULT ? 'team.roles' : pathOf(id)).length) ?? picked,
    );
  }
  const id = ids.includes(picked) ? picked : DEFAULT;
  const isDefault = (other) => team.enabled && other === chosen;
  const nameOf = (other) =>
    other === DEFAULT
      ? t('team.builtIn')
      : (team.configurations[other].name ?? (isNew(form, other) ? t('team.draft') : other));

  const setRoles = (roles) => onChange(withConfiguration(team, id, { roles }));
  const copy = () => {
    // Never one that an old session used, as an id made from the name could be.
    const fresh = Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) =>
      (10 + (byte % 26)).toString(36),
    ).join('');
    onChange(withConfiguration(team, fresh, { name: null, roles: rolesOf(team, id) }));
    setPicked(fresh);
  };
  const remove = () =>
    onChange({
      ...team,
      configurations: without(team.configurations, id),
      use: chosen === id ? DEFAULT : team.use,
    });
  const action = (name, disabled, onClick) => h(SmallButton, { label: t(name), disabled, onClick });

  return h(
    'div',
    { className: 'spotter-teams' },
    h(
      'div',
      { className: 'spotter-row' },
      h(
        'div',
        { className: 'spotter-row-text' },
        h(
          'div',
          { className: 'spotter-label' },
          t('team.configuration'),
          isDefault(id) && h(primitives.Tag, { tone: 'info' }, t('team.isDefault')),
        ),
        h('div', { className: 'spotter-help' }, t('team.about')),
      ),
      h(Select, {
        'aria-label': `${t('team.configuration')} ${nameOf(id)}`,
        value: id,
        options: ids.map((value) => ({ value, label: nameOf(value) })),
        onChange: setPicked,
      }),
      id !== DEFAULT && h(Problem, { path: pathOf(id) }),
      h(Problem, { path: `${pathOf(id)}.name` }),
      h(Problem, { path: 'team.use' }),
    ),
    h(
      'div',
      { className: 'spotter-actions' },
      action('team.copy', Boolean(unnamedTeam(form, team)), copy),
      action('team.rename', id === DEFAULT, () => setRenaming(true)),
      action('team.makeDefault', isDefault(id), () => onChange({ ...team, enabled: true, use: id })),
      action('team.restore', !Object.keys(rolesOf(team, id)).length, () => setRoles({})),
      action('team.delete', id === DEFAULT, remove),
    ),
    h(Roles, {
      key: id,
      schema: schema.properties.roles.additionalProperties,
      path: `${pathOf(id)}.roles`,
      value: rolesOf(team, id),
      servers: Object.keys(team.mcpServers),
      onChange: setRoles,
    }),
    renaming &&
      h(NameDialog, {
        title: t('team.rename'),
        action: t('team.rename'),
        initial: team.configurations[id].name ?? '',
        onName: (name) => onChange(named(form, team, id, name)),
        onClose: () => setRenaming(false),
      }),
  );
}

function Roles({ schema, path, value, servers, onChange }) {
  const { builtInRoles } = draft.get().form;
  const { definitions, errors } = React.useContext(FormContext);
  const names = Object.keys({ ...builtInRoles, ...value });

  const role = (name) => {
    const builtIn = Object.hasOwn(builtInRoles, name) ? builtInRoles[name] : undefined;
    const written = Object.hasOwn(value, name) ? value[name] : {};
    const set = (next) => onChange({ ...value, [name]: next });
    const control = h(
      React.Fragment,
      null,
      !builtIn &&
        h(IconButton, {
          icon: 'Trash',
          label: t('removeNamed', { name }),
          onClick: () => onChange(without(value, name)),
        }),
      h(primitives.Switch, {
        checked: written.enabled ?? true,
        label: name,
        onChange: (enabled) => set({ ...written, enabled }),
      }),
    );
    const about = printable(written.description ?? (builtIn && tOr(`role.${name}`, builtIn.description)));
    const own = `${path}.${name}`;
    return h(
      Fold,
      {
        key: name,
        title: printable(name),
        about,
        control,
        open: !builtIn && !written.prompt,
        fault: errorsUnder(errors, own).length > 0,
      },
      h(Fields, {
        schema: resolve(schema, definitions),
        path: own,
        word: 'team.roles',
        value: written,
        onChange: set,
        skip: ['enabled'],
        // A built-in role that has any servers has all of them.
        inherited: { ...builtIn, mcps: builtIn?.mcps.length ? servers : [] },
        choices: { mcps: [...new Set([...servers, ...(written.mcps ?? [])])] },
      }),
    );
  };
  const add = (name) => onChange({ ...value, [name]: {} });
  return h(
    'div',
    { className: 'spotter-roles' },
    names.map(role),
    h(Adder, { label: t('team.addRole'), placeholder: t('team.roleName'), taken: names, onAdd: add }),
  );
}

/** `onName` may answer with what is wrong with the name, and the dialog then stays. */
export function NameDialog({ title, action, initial = '', onName, onClose }) {
  const [text, setText] = React.useState(initial);
  const [problem, setProblem] = React.useState();
  const name = text.trim();
  const submit = async () => {
    if (!name) return;
    const refusal = await onName(name);
    if (refusal) setProblem(refusal);
    else onClose();
  };
  const footer = h(
    React.Fragment,
    null,
    h(primitives.Button, { variant: 'outline', onClick: onClose }, t('cancel')),
    h(primitives.Button, { variant: 'primary', disabled: !name, onClick: submit }, action),
  );
  return h(
    primitives.Modal,
    { open: true, title, closeLabel: t('cancel'), onClose, footer },
    h('input', {
      className: 'spotter-input spotter-name',
      'aria-label': t('name'),
      'aria-invalid': Boolean(problem),
      'data-modal-autofocus': true,
      placeholder: t('name'),
      value: text,
      onChange: ({ target }) => setText(target.value),
      onKeyDown: (event) => {
        if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
        // The focus returns to a button, which the same key would go on to press.
        event.preventDefault();
        submit();
      },
    }),
    problem && h('div', { className: 'spotter-problem', role: 'alert' }, printable(problem)),
  );
}

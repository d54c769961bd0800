// The settings page: every supervisor's section of the one config file.
import { Fold } from './controls.js';
import { change, discard, draft, follow, isDirty, save } from './draft.js';
import { errorsUnder, Fields, FormContext, helpOf, labelOf } from './fields.js';
import { h, primitives, React } from './host.js';
import { Banner, Boundary } from './parts.js';
import { bridgeState, useAnswer } from './remote.js';
import { printable, t } from './speech.js';
import { NameDialog, named, Teams, unnamedTeam } from './teams.js';

const SWITCHES = ['enabled', 'enableByDefault'];

export function SettingsPage({ titled }) {
  const { up, outage, offline } = bridgeState.useState();
  const file = useAnswer('form');
  const { form } = draft.useState();
  React.useEffect(() => {
    if (file.value) follow(file.value);
  }, [file.value]);

  const problem = offline ? t('health.offline') : up ? file.error : outage;
  return h(
    'div',
    { className: 'spotter-settings' },
    titled && h('h2', null, 'Spotter'),
    form &&
      h('p', { className: 'spotter-intro' }, t('settings.intro'), h('code', null, printable(form.path))),
    problem && h(Banner, { text: problem }),
    form?.error && h(Banner, { text: `${form.error}\n${t('settings.broken')}` }),
    form?.values && h(Form),
    !form && !problem && h('p', { className: 'spotter-quiet' }, t('health.starting')),
  );
}

function Form() {
  const state = draft.useState();
  const { form, values, errors } = state;
  const models = useAnswer('models').value;
  const [naming, setNaming] = React.useState();
  const root = React.useRef();
  React.useEffect(() => {
    if (Object.keys(errors).length && !naming) root.current.querySelector('.spotter-problem')?.focus();
  }, [errors, naming]);

  const { version: _, plugins, ...builtIn } = form.schema.properties;
  const section = (path, schema, value, onChange) =>
    h(Boundary, { key: path }, h(Section, { path, schema, value, onChange }));
  const sections = [
    ...Object.entries(builtIn).map(([key, schema]) =>
      section(key, schema, values[key], (next) => change({ ...values, [key]: next })),
    ),
    ...Object.entries(plugins.properties).map(([key, schema]) =>
      section(`plugins.${key}`, { ...schema, title: key }, values.plugins[key], (next) =>
        change({ ...values, plugins: { ...values.plugins, [key]: next } }),
      ),
    ),
  ];

  const onSave = () => {
    const id = unnamedTeam(form, values.team);
    if (id) setNaming(id);
    else save();
  };
  const saveAs = async (name) => {
    change({ ...values, team: named(form, values.team, naming, name) });
    await save();
    const { errors } = draft.get();
    const own = `team.configurations.${naming}`;
    return errors[own] ?? errors[`${own}.name`];
  };
  return h(
    FormContext.Provider,
    { value: { definitions: form.schema.$defs, errors, models, values } },
    h('div', { ref: root, className: 'spotter-sections' }, sections),
    h(SaveBar, { ...state, onSave }),
    naming &&
      h(NameDialog, {
        title: t('team.nameIt'),
        action: t('save'),
        onName: saveAs,
        onClose: () => setNaming(),
      }),
  );
}

function Section({ path, schema, value, onChange }) {
  const { errors } = React.useContext(FormContext);
  const title = labelOf(path, schema);
  const switched = SWITCHES.find((key) => schema.properties?.[key]?.type === 'boolean');
  const control =
    switched &&
    h(primitives.Switch, {
      checked: value[switched],
      label: title,
      title: t('settings.switch'),
      onChange: (on) => onChange({ ...value, [switched]: on }),
    });
  const common = { schema, path, word: path, value, onChange };
  const isTeam = path === 'team';
  return h(
    Fold,
    { title, about: helpOf(path, schema), control, fault: errorsUnder(errors, path).length > 0 },
    isTeam && h(Teams, common),
    h(Fields, { ...common, skip: isTeam ? [switched, 'use', 'roles', 'configurations'] : [switched] }),
  );
}

function SaveBar({ onSave, ...state }) {
  const { errors, failure, stale, saved } = state;
  const dirty = isDirty(state);
  const refusal = stale
    ? t('save.stale')
    : Object.keys(errors).length
      ? t('save.invalid')
      : printable(failure);
  const news = refusal || (dirty ? t('save.dirty') : saved ? t('save.done') : '');
  // Not `disabled`, which would drop the focus of someone who has just pressed it.
  const button = (variant, label, usable, onClick) =>
    h(primitives.Button, { variant, 'aria-disabled': !usable, onClick: usable ? onClick : undefined }, label);
  return h(
    'div',
    { className: 'spotter-save' },
    h('span', { role: 'status', 'data-refused': refusal ? '' : undefined }, news),
    button('outline', t(stale ? 'save.reload' : 'save.discard'), dirty || refusal, discard),
    button('primary', t('save'), dirty, onSave),
  );
}

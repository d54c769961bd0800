// Provider, model and effort fields: their choices are the host's, and each narrows the next.
import { t } from './speech.js';

const TRIOS = [
  ['provider', 'model', 'effort'],
  ['reviewerProvider', 'reviewerModel', 'reviewerEffort'],
];
// As a provider, each of these means the session's.
const INHERITING = ['fork', 'spawn'];

/** By key, `{options, consequences(value)}` for those of a settings object's fields that name a model. */
export function modelFields({ schema, word, value, models, values }) {
  const trio = TRIOS.find(([provider, model]) => schema.properties?.[provider] && schema.properties[model]);
  if (!trio || !models) return {};
  const [providerKey, modelKey, effortKey] = trio;
  const { usual, unset } = fallbackFor(word, values, models);
  const named = (id) => (id && !INHERITING.includes(id) ? id : undefined);
  const modelsOf = (provider) =>
    models.providers.find(({ id }) => id === (named(provider) ?? usual?.provider))?.models ?? [];
  const effortsOf = (provider, model) =>
    modelsOf(provider).find(({ id }) => id === (model || usual?.model))?.efforts ?? [];
  const empty = (key) => (schema.properties[key]?.default === '' ? '' : null);

  const field = (key, listed, label, consequences) => {
    const current = value[key];
    const options = [{ value: current ? empty(key) : (current ?? null), label }];
    options.push(...listed.map(({ id, name }) => ({ value: id, label: name })));
    // A value from the file stays in view, so that opening the page changes nothing.
    if (current && !listed.some(({ id }) => id === current)) {
      options.push({ value: current, label: t('unlisted', { name: current }) });
    }
    return { options, consequences };
  };
  const effortAfter = (provider, model) =>
    !value[effortKey] || effortsOf(provider, model).includes(value[effortKey])
      ? {}
      : { [effortKey]: empty(effortKey) };
  const modelAfter = (provider) => {
    const kept = !value[modelKey] || modelsOf(provider).some(({ id }) => id === value[modelKey]);
    const model = kept ? value[modelKey] : empty(modelKey);
    return { [modelKey]: model, ...effortAfter(provider, model) };
  };
  const [provider, model] = [value[providerKey], value[modelKey]];
  const efforts = effortsOf(provider, model).map((id) => ({ id, name: id }));
  return {
    [providerKey]: field(providerKey, models.providers, unset, modelAfter),
    [modelKey]: field(modelKey, modelsOf(provider), unset, (next) => effortAfter(provider, next)),
    [effortKey]: field(effortKey, efforts, t('unset.default'), () => ({})),
  };
}

/** The model that an empty field stands for. A session's own is not known here, so the host's default is used. */
function fallbackFor(word, values, models) {
  if (word === 'advisor') return { unset: t('unset.none') };
  if (word === 'advisor.roster') return { usual: values.advisor, unset: t('unset.advisor') };
  return { usual: models.usual, unset: t('unset.default') };
}

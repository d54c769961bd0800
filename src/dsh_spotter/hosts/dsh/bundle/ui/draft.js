// The settings being edited. They are kept outside the page, so that closing the dialog loses nothing.
import { same } from './controls.js';
import { ask } from './remote.js';
import { createStore } from './store.js';

const CLEAN = { errors: {}, failure: undefined, stale: false };

/** `form` is the file as it was read, and `values` is what the user has made of `form.values`. */
export const draft = createStore({
  form: undefined,
  values: undefined,
  saving: false,
  saved: false,
  ...CLEAN,
});

export const isDirty = ({ form, values }) => !same(form?.values, values);

export const startFrom = (form) => draft.set({ form, values: form.values, ...CLEAN });

export const change = (values) => draft.set({ values, saved: false });

/** Follows the file, unless that would take the user's edits away. */
export function follow(form) {
  if (!isDirty(draft.get())) startFrom(form);
}

export async function discard() {
  await attempt(async () => startFrom(await ask('form')));
}

export async function save() {
  const { form, values, saving } = draft.get();
  if (saving) return;
  draft.set({ saving: true, ...CLEAN });
  await attempt(async () => {
    const {
      saved,
      stale = false,
      error,
      fields = {},
    } = await ask('save', { revision: form.revision, values });
    if (!saved) return draft.set({ stale, errors: fields, failure: error });
    const fresh = await ask('form');
    // Whatever was typed meanwhile is still to be saved.
    if (draft.get().values === values) startFrom(fresh);
    draft.set({ form: fresh, saved: true });
  });
  draft.set({ saving: false });
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    draft.set({ failure: error.message });
  }
}

// The bridge between dsh and Spotter's sidecar. It forwards and applies; policy lives in Python.
import { existsSync, readFileSync } from 'node:fs';
import { Bridge } from './bridge.js';
import { mountChildren } from './children.js';
import { mountCommands } from './commands.js';
import { mountGates } from './gates.js';
import { mountModels } from './models.js';
import { mountPresets } from './presets.js';
import { mountSetup } from './setup.js';
import { mountTurns } from './turns.js';
import { mountWeb } from './web.js';

export const name = 'spotter';

const MOUNTED = Symbol.for('dsh-spotter.mounted');

/**
 * A launcher passes `{python, feed, required, overrides}` as the row's config. An installed copy
 * finds its interpreter in a file, because the web UI freezes a row's config when it edits it.
 */
export async function apply(ctx, config) {
  if (globalThis[MOUNTED]) return;
  ctx.effect(() => {
    globalThis[MOUNTED] = true;
    return () => delete globalThis[MOUNTED];
  });
  const marker = new URL('./spotter-install.json', import.meta.url);
  const options = { ...(existsSync(marker) && JSON.parse(readFileSync(marker, 'utf8'))), ...config };

  // Every listener is in place before anything is awaited: acp does not wait for `apply`.
  const bridge = new Bridge(ctx, options);
  for (const mount of [mountGates, mountTurns, mountModels, mountSetup, mountChildren, mountCommands])
    mount(bridge);
  // These wait for services that only the web profile has.
  for (const mount of [mountWeb, mountPresets]) mount(bridge);
  ctx.effect(() => bridge.start());

  // A launcher makes its run depend on this service, so that no task starts unsupervised.
  if (options.required) await bridge.link.whenUp();
  ctx.provide('spotter', bridge);
}

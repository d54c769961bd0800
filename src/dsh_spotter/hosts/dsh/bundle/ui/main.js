// Puts each of Spotter's parts into its slot in dsh's page.
import { CHAT_KIND, ChatNode, chatDefinition, NoticeDock } from './chat.js';
import { h } from './host.js';
import { HeaderButton, Panel } from './panel.js';
import { Boundary, Logo } from './parts.js';
import { bridgeState, listen } from './remote.js';
import { SettingsPage } from './settings.js';
import { NAMESPACE, speak, t } from './speech.js';

const NAME = 'dsh-spotter';
const TAB = 'spotter';
const SHEETS = ['session.css', 'settings.css'];

export async function mount(ctx) {
  await Promise.all(SHEETS.map((name) => addStyles(ctx, name)));
  ctx.effect(listen);

  // Nested, so that a service which this dsh lacks costs one part and not the page.
  ctx.inject(['slots', 'locale'], (ctx) => {
    ctx.effect(() => speak(ctx.locale));
    const fill = (scope, name, options, Part, own) =>
      scope.slots.inject(name, () =>
        scope.slots.register({ name, locale: NAMESPACE, ...options }, (props) =>
          h(Boundary, null, h(Part, { ...props, ...own })),
        ),
      );

    fill(ctx, 'settings.section', { id: TAB, order: 25, label: () => 'Spotter' }, SettingsPage, {
      titled: true,
    });
    fill(ctx, 'plugins.bundle.config', { key: NAME }, SettingsPage);
    fill(ctx, 'conversation.input.dock', { id: TAB, order: -10 }, NoticeDock);

    ctx.inject(['sidebarRight', 'sidebarRightTabs'], (scope) => {
      const title = () => 'Spotter';
      const guide = [{ id: TAB, order: 90, title, description: () => t('panel.about'), icon: Logo }];
      scope.effect(() => scope.sidebarRightTabs.register({ id: NAME, kind: TAB, title, guide }));
      fill(scope, 'sidebar.right.pane.tab', { key: NAME }, Panel);
      const open = () => scope.sidebarRight.openTab(TAB);
      fill(scope, 'conversation.session.header.actions', { id: TAB, order: 30 }, HeaderButton, { open });
    });

    ctx.inject(['uiConversation'], (scope) => {
      fill(scope, 'conversation.chat.node', { key: CHAT_KIND }, ChatNode);
      scope.effect(() => readChat(scope.uiConversation.events));
    });
  });
}

/** Reads the chat again when the sidecar names other supervisors, whose tags it could not know before. */
function readChat(events) {
  let known;
  let unregister;
  const update = () => {
    const { supervisors } = bridgeState.get();
    if (known === String(supervisors)) return;
    known = String(supervisors);
    unregister?.();
    unregister = events.register(chatDefinition(supervisors));
  };
  update();
  const unsubscribe = bridgeState.subscribe(update);
  return () => {
    unsubscribe();
    unregister();
  };
}

function addStyles(ctx, name) {
  const link = Object.assign(document.createElement('link'), {
    rel: 'stylesheet',
    href: new URL(name, import.meta.url),
  });
  ctx.effect(() => {
    document.head.append(link);
    return () => link.remove();
  });
  return new Promise((resolve, reject) => Object.assign(link, { onload: resolve, onerror: reject }));
}

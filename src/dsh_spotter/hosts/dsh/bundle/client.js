// What dsh loads into the page. A fault in here would take the whole UI down, so all it does is
// import the real thing from our routes, where a fault costs only Spotter's own parts.
window.__ModuleLoader__.load({
  id: 'dsh-spotter',
  factory: (require) => ({
    apply(ctx) {
      const load = (name) => import(new URL(`api/dsh-spotter/ui/${name}.js`, document.baseURI));
      load('host')
        .then(({ adopt }) => adopt(require))
        .then(() => load('main'))
        .then(({ mount }) => mount(ctx))
        .catch((error) =>
          console.error("Spotter's part of the page did not load. It still supervises.", error),
        );
    },
  }),
});

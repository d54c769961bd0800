// What dsh lends to the page's modules. `adopt` runs before any other of ours is imported.
export let React;
export let h;
export let primitives;

export function adopt(require) {
  React = require('react');
  h = React.createElement;
  primitives = require('@deepseek-ai/dsh-client-ui-primitives');
}

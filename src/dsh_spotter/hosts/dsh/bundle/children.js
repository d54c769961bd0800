// The host's subagents, lent to the sidecar.
export function mountChildren({ ctx, link, watches }) {
  link.handlers.waitForChildren = ({ session }) =>
    ctx.get('subagents').waitForChildren(watches.get(session).agent);
}

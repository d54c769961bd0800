// The host's models, lent to the sidecar. Credentials never leave the host.
export function mountModels({ ctx, link }) {
  const llm = () => ctx.get('llm');
  const efforts = async (provider, model, signal) =>
    (await llm().resolveModelInfo(provider, model, signal)).reasoning?.efforts.map(({ id }) => id) ?? [];

  link.handlers.efforts = ({ provider, model }, signal) => efforts(provider, model, signal);

  // A failed request does not throw: it finishes with the failure as its reason.
  link.handlers.complete = async (options, signal) => {
    const answer = { blocks: [] };
    for await (const chunk of llm().stream({ ...options, signal })) {
      if (chunk.type === 'block-end') answer.blocks.push(chunk.block);
      else if (chunk.type === 'usage') answer.usage = chunk.usage;
      else if (chunk.type === 'finish') answer.finish = chunk.reason;
    }
    return answer;
  };

  link.handlers.catalogue = (_, signal) => {
    const describe = async (provider, { id, name }) => ({
      id,
      name: name ?? id,
      efforts: await efforts(provider, id, signal).catch(() => []),
    });
    const list = async ({ id, name }) => {
      const models = await llm()
        .listModels(id)
        .catch(() => []);
      return { id, name: name ?? id, models: await Promise.all(models.map((model) => describe(id, model))) };
    };
    return Promise.all(llm().listProviders().map(list));
  };
}

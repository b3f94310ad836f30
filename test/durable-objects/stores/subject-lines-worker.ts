export { RunKeys } from '../../../durable-objects/stores/run-keys/run-keys.ts';

export default {
  async fetch(request, env) {
    const [method, ...given] = await request.json();
    return Response.json((await env.RUN_KEYS.getByName('shard')[method]('line', ...given)) ?? null);
  },
};

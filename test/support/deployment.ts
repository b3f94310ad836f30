import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { launch, writeProject } from './command.ts';
import { until } from './until.ts';

const randomSecret = () => randomBytes(24).toString('hex');

/** Writes a temporary project and serves it with the built `sluice dev` on a free loopback port. */
export async function startDeployment({ files, env: given } = {}) {
  const folder = writeProject(files);
  const env = { SLUICE_ADMIN_TOKEN: randomSecret(), SLUICE_SECRET: randomSecret(), ...given };
  const admin = env.SLUICE_ADMIN_TOKEN;
  const removeFolder = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  let earlierOutput = '';
  let tokens = 0;
  let server = launch(['dev', folder, '--port', '0'], { env });
  const url = await server.address().catch((error) => {
    removeFolder();
    throw error;
  });

  /** `token: null` sends no credential. A body that is neither text nor bytes is sent as JSON. */
  async function rest(method, path, { body, token = admin, headers } = {}) {
    const isJson = body !== undefined && typeof body !== 'string' && !(body instanceof Uint8Array);
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(isJson && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: isJson ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const parses = text && response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: parses ? JSON.parse(text) : text };
  }

  async function create(path, body) {
    const reply = await rest('POST', path, { body });
    if (reply.status !== 201) throw new Error(`${path} gave ${reply.status}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  async function end(crash) {
    if (crash) server.crash();
    else server.child.kill('SIGTERM');
    await server.exited;
  }

  return {
    url,
    admin,
    folder,
    rest,
    output: () => earlierOutput + server.output(),

    async token(roles, { name = `token-${++tokens}`, ...scope } = {}) {
      return (await create('/v1/tokens', { name, roles, ...scope })).token;
    },

    async tool(name, args = {}, token = admin) {
      const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } };
      const { status, body } = await rest('POST', '/mcp', { body: call, token });
      if (!body.result) throw new Error(`${name} gave ${status}: ${JSON.stringify(body)}`);
      return body.result.structuredContent;
    },

    register: (workflow) =>
      create('/v1/workflows', typeof workflow === 'string' ? workflow : JSON.stringify(workflow, null, 2)),

    /** Starts again on the same data and port. `downFor` is the milliseconds to stay down. */
    async restart({ crash = false, downFor = 0 } = {}) {
      await end(crash);
      await until(async () => {
        if (await fetch(`${url}/healthz`).catch(() => undefined)) throw new Error('The port is still held.');
      });
      await new Promise((resolve) => setTimeout(resolve, downFor));
      earlierOutput += server.output();
      server = launch(['dev', folder, '--port', new URL(url).port], { env });
      await server.address();
    },

    async stop() {
      await end(false);
      removeFolder();
    },
  };
}

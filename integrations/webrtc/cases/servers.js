// The servers that the cases share: `../serve`, a matchbox_server, and coturn as `../deploy` sets it up.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { HAS_ROUTERS, INTERNET, ROOT, SCRATCH, TARGET, file, run, start, until } from './processes.js';

/** @typedef {import('./processes.js').Test} Test */

/** @param {import('node:net').Server} server */
export async function listen(server) {
  await once(server.listen(0, INTERNET), 'listening');
  return /** @type {import('node:net').AddressInfo} */ (server.address()).port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/**
 * @param {import('./processes.js').Player} server
 * @param {number} port
 */
export async function untilListening(server, port, address = INTERNET) {
  const facts = async () => {
    const socket = connect(port, address);
    const listens = await once(socket, 'connect').then(() => true, () => false);
    socket.destroy();
    return { ...(await server.facts()), listens };
  };
  await until({ facts }, (it) => it.listens, 120);
}

/**
 * @param {Test | null} test
 * @param {number} port
 */
export async function startSignalling(test, port) {
  const server = start(test, [join(TARGET, 'tools/bin/matchbox_server'), `${INTERNET}:${port}`]);
  await untilListening(server, port);
  return server;
}

/**
 * A file of `../deploy`, with the changes that its reader would make.
 * @param {string} name
 * @param {Record<string, string>} changes
 */
export function deployed(name, changes) {
  const text = readFileSync(join(ROOT, 'deploy', name), 'utf8');
  return Object.entries(changes).reduce((changed, [from, to]) => {
    if (!changed.includes(from)) throw new Error(`${name} has no ${from}`);
    return changed.replace(from, to);
  }, text);
}

/** @type {string} */
const TURN_SECRET = crypto.randomUUID();
export const PORTS = { page: await freePort(), signalling: await freePort(), turn: await freePort() };
export const PAGE = `http://127.0.0.1:${PORTS.page}/`;
export const STUN = { url: `stun:${INTERNET}:${PORTS.turn}` };

export function turn({ secret = TURN_SECRET, port = PORTS.turn, query = '' } = {}) {
  const command = [join(ROOT, 'deploy/turn-credentials'), `turn:${INTERNET}:${port}${query}`, crypto.randomUUID()];
  return JSON.parse(run(command, { env: { TURN_SECRET: secret } }));
}

/**
 * A player's `Settings`.
 * @param {object[]} ice_servers
 */
export const settings = (ice_servers = [], more = {}) => ({
  signalling_url: `ws://${INTERNET}:${PORTS.signalling}`,
  ice_servers,
  ...more,
});

/** The `Settings` that `../serve` gives its page. */
export const servedSettings = async () => (await fetch(`${PAGE}servers.json`)).json();

export async function startServers() {
  const configuration = deployed('turnserver.conf', { 'CHANGE-ME': TURN_SECRET, '=3478': `=${PORTS.turn}` });
  const coturn = start(null, [
    ...['turnserver', '-c', file(configuration), `--listening-ip=${INTERNET}`, `--relay-ip=${INTERNET}`],
    ...[`--pidfile=${SCRATCH}/turn.pid`, `--db=${SCRATCH}/turn.db`],
    ...(HAS_ROUTERS ? [] : ['--allow-loopback-peers', `--allowed-peer-ip=${INTERNET}`]),
  ]);
  const serve = start(null, [join(ROOT, 'serve')], { env: { PORT: PORTS.page, SIGNALLING_PORT: await freePort() } });
  await startSignalling(null, PORTS.signalling);
  await untilListening(coturn, PORTS.turn);
  await untilListening(serve, PORTS.page, '127.0.0.1');
}

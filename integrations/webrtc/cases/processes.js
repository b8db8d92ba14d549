// Starts programs, on the "internet" or in one of the homes that `network` builds, and reads their lines of JSON.

import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

/** @typedef {import('node:test').TestContext} Test */
/** @typedef {Record<string, any>} Facts */
/** @typedef {{ facts: () => Promise<Facts> }} Player */

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const TARGET = join(ROOT, '../target');
export const BUILT = join(TARGET, (process.env.PROFILE ?? 'dev').replace(/^dev$/, 'debug'));
export const HAS_ROUTERS = process.env.INTERNET !== undefined;
export const INTERNET = process.env.INTERNET ?? '127.0.0.1';
export const NEEDS_ROUTERS = { skip: !HAS_ROUTERS && 'it needs network namespaces' };
export const SCRATCH = mkdtempSync(join(tmpdir(), 'retick-webrtc-'));

/** @type {Set<import('node:child_process').ChildProcess>} */
const running = new Set();

export function cleanUp() {
  for (const child of running) child.kill();
  rmSync(SCRATCH, { recursive: true, force: true });
}
process.on('exit', cleanUp);

/** @param {string} text */
export function file(text) {
  const path = join(SCRATCH, randomUUID());
  writeFileSync(path, text);
  return path;
}

/**
 * @param {string[]} command
 * @param {string} [home]
 */
const within = (command, home) => (home ? ['ip', 'netns', 'exec', home, ...command] : command);

/**
 * Runs a command to its end, and gives its output.
 * @param {string[]} command
 * @param {{ home?: string, env?: Facts }} options
 */
export function run(command, { home, env } = {}) {
  const [program, ...rest] = within(command, home);
  return execFileSync(program, rest, { encoding: 'utf8', stdio: 'pipe', env: { ...process.env, ...env } });
}

/**
 * Starts a program that lasts until the test ends. Its facts are the newest value of each field that it has printed.
 * @param {Test | null} test
 * @param {string[]} command
 * @param {{ home?: string, env?: Facts }} options
 */
export function start(test, command, { home, env } = {}) {
  const [program, ...rest] = within(command, home);
  const child = spawn(program, rest, { stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, ...env } });
  /** @type {Facts} */
  const facts = { stderr: '' };
  running.add(child);
  createInterface(child.stdout).on('line', (line) => line.startsWith('{') && Object.assign(facts, JSON.parse(line)));
  child.stderr.on('data', (text) => (facts.stderr = `${facts.stderr}${text}`.slice(-2000)));
  child.on('close', (status, signal) => {
    facts.exit = status ?? signal;
    running.delete(child);
  });
  test?.after(() => child.kill());
  return { facts: async () => ({ ...facts }), kill: () => child.kill('SIGKILL') };
}

/**
 * Waits for facts that pass, and gives them. It fails at once if the player does.
 * @param {Player} player
 * @param {(facts: Facts) => unknown} passes
 */
export async function until(player, passes, seconds = 30) {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const facts = await player.facts();
    if (passes(facts)) return facts;
    if (facts.error || 'exit' in facts || performance.now() > deadline) {
      throw new Error(`waited for ${passes}, and got ${JSON.stringify(facts, null, 1)}`);
    }
    await sleep(100);
  }
}

/**
 * @param {Player[]} players
 * @param {(facts: Facts) => unknown} passes
 * @param {number} [seconds]
 */
export const untilAll = (players, passes, seconds) => Promise.all(players.map((it) => until(it, passes, seconds)));

/**
 * A native player.
 * @param {Test} test
 * @param {'host' | 'peer' | 'join'} role
 * @param {Facts} servers
 * @param {{ room?: string, players?: number, ticks?: number, home?: string, env?: Facts }} options
 */
export function bot(test, role, servers, { home, env, ...flags } = {}) {
  const settings = file(JSON.stringify(HAS_ROUTERS ? servers : { ...servers, local_addresses: [INTERNET] }));
  const rest = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)]);
  return start(test, [join(BUILT, 'brawler-bot'), role, '--servers', settings, ...rest], { home, env });
}

/**
 * The code of a player's room, once the signalling server has it.
 * @param {Player} host
 * @returns {Promise<string>}
 */
export const roomOf = async (host) => (await until(host, (it) => it.has_signalling)).code;

/**
 * What the script comes to with no network.
 * @param {Test} test
 * @param {number} players
 * @param {number} ticks
 */
export async function offlineHash(test, players, ticks) {
  const command = [join(BUILT, 'brawler-bot'), 'offline', '--players', `${players}`, '--ticks', `${ticks}`];
  return (await until(start(test, command), (it) => it.hash, 120)).hash;
}

// Players in Chromium, on the page that `../serve` serves.

import assert from 'node:assert/strict';
import puppeteer from 'puppeteer-core';
import { HAS_ROUTERS, INTERNET, run } from './processes.js';
import { PAGE } from './servers.js';

/** @typedef {import('./processes.js').Facts} Facts */

/** They replace Puppeteer's own, which keep a hidden tab at full speed. */
const FLAGS = [
  ...['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking'],
  ...['--disable-component-update', '--disable-sync', '--disable-extensions', '--disable-dev-shm-usage'],
  '--disable-features=MediaRouter,Translate' + (HAS_ROUTERS ? '' : ',WebRtcHideLocalIpsWithMdns'),
  `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE ${INTERNET}, EXCLUDE *.local`,
  ...(HAS_ROUTERS ? [] : ['--allow-loopback-in-peer-connection']),
  // Chromium refuses to start its sandbox as root.
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  'about:blank',
];

/** @type {Promise<import('puppeteer-core').Browser>[]} */
const browsers = [];

/** @param {number} number */
function browser(number) {
  const executablePath = run(['which', process.env.CHROMIUM ?? 'chromium']).trim();
  const defaultViewport = { width: 1280, height: 720 };
  const options = { executablePath, defaultViewport, ignoreDefaultArgs: true, args: FLAGS, timeout: 120_000 };
  return (browsers[number] ??= puppeteer.launch(options));
}

export const closeBrowsers = () => Promise.all(browsers.map(async (it) => (await it).close()));

/**
 * Runs in the page, and keeps what the cases look at in `globalThis.spied`.
 * @param {boolean} wakes whether datagrams may wake a hidden tab
 */
async function spy(wakes) {
  const { Game } = await import(`${location.origin}/brawler.js`);
  /** @type {Facts} */
  const spied = { updates: 0, channels: [] };
  const { update } = Game.prototype;
  const { createDataChannel } = RTCPeerConnection.prototype;
  Game.prototype.update = function (/** @type {number[]} */ ...rest) {
    Object.assign(spied, { game: this, updates: spied.updates + 1 });
    update.apply(this, rest);
  };
  RTCPeerConnection.prototype.createDataChannel = function (/** @type {[string, RTCDataChannelInit?]} */ ...rest) {
    const channel = createDataChannel.apply(this, rest);
    spied.channels.push({ ordered: channel.ordered, maxRetransmits: channel.maxRetransmits });
    return channel;
  };
  if (!wakes) Game.prototype.on_arrival = () => {};
  Object.assign(globalThis, { spied });
}

/** Runs in the page. `shown` is what a player can read. */
function look() {
  const { game, updates, channels } = /** @type {Facts} */ (globalThis).spied ?? {};
  const visible = [...document.querySelectorAll('[id]')].filter((it) => it.checkVisibility());
  const shown = Object.fromEntries(visible.map((it) => [it.id, it instanceof HTMLInputElement ? it.value : it.textContent]));
  const facts = game && { ...JSON.parse(game.report()), scene: JSON.parse(game.scene()), code: game.code() };
  return { ...facts, shown, updates, channels, isHidden: document.hidden };
}

/**
 * Opens the page in a tab of one of several Chromium processes, and goes in.
 * @param {import('./processes.js').Test} test
 * @param {number} number
 * @param {{ link?: string, role?: string, name?: string, servers?: Facts, wakes?: boolean }} options
 */
export async function visit(test, number, { link = PAGE, role = 'host', name = 'Bot', servers, wakes = true } = {}) {
  const page = await (await browser(number)).newPage();
  /** @type {string[]} */
  const faults = [];
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('console', (line) => line.text().includes('panicked') && faults.push(line.text()));
  test.after(async () => {
    if (!page.isClosed()) await page.close();
    assert.deepEqual(faults, []);
  });
  if (servers) {
    await page.evaluateOnNewDocument((given) => {
      const real = fetch;
      globalThis.fetch = async (url, rest) => (url === 'servers.json' ? Response.json(given) : real(url, rest));
    }, servers);
  }
  await page.goto(link, { timeout: 120_000 });
  await page.waitForFunction(() => document.getElementById('door')?.checkVisibility(), { polling: 100, timeout: 120_000 });
  await page.evaluate(spy, wakes);
  await page.$eval('input#name', (input, value) => (input.value = value), name);
  await page.$eval('select#role', (select, value) => (select.value = value), role);
  await page.$eval('button#enter', (button) => button.click());
  return {
    page,
    /** @returns {Promise<Facts>} */
    facts: () => page.evaluate(look),
    /** Opens another tab in front of it. */
    async hide() {
      const cover = await page.browser().newPage();
      test.after(() => cover.close());
      await cover.bringToFront();
    },
  };
}

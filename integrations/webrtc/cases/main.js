// Runs the named files of cases, or all of them, on one set of servers. `../check` starts it.

import { after, before } from 'node:test';
import { closeBrowsers } from './browser.js';
import { cleanUp } from './processes.js';
import { startServers } from './servers.js';

const ALL = ['page', 'hidden', 'routers', 'signalling', 'errors', 'cost'];

const named = process.argv.slice(2);
const unknown = named.find((name) => !ALL.includes(name));
if (unknown) throw new Error(`there are no cases called ${unknown}: choose from ${ALL.join(', ')}`);

before(startServers);
after(async () => {
  await closeBrowsers();
  cleanUp();
});
for (const name of named.length > 0 ? named : ALL) await import(`./${name}.js`);

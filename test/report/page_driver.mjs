// Opens reports in a browser, and reads and works their controls, for page.test.mjs.
import assert from 'node:assert/strict';
import {Buffer} from 'node:buffer';
import {readFileSync} from 'node:fs';
import {after, test} from 'node:test';
import {fileURLToPath, pathToFileURL} from 'node:url';
import {gunzipSync} from 'node:zlib';
import {launchBrowser} from './browser.mjs';

export const browser = await launchBrowser();
after(() => browser.close());

/** Runs `use` on a file or a server's address. It must neither raise an error nor fetch anything
 * from elsewhere. */
export function pageTest(title, file, use) {
  test(title, async () => {
    const [name, hash = ''] = file.split('#');
    const address = name.startsWith('http:') ? name : pathToFileURL(name).href;
    const page = await browser.newPage({viewport: {width: 1400, height: 900}});
    const problems = [];
    page.setDefaultTimeout(60000);
    page.on('pageerror', (error) => problems.push(error));
    page.on('console', (message) => problems.push(message.text()));
    page.on('request', (request) => {
      const url = request.url();
      if (!url.startsWith(address) && !url.startsWith('data:')) problems.push(url);
    });
    await page.goto(`${address}#${hash}`);
    await page.locator('.view').waitFor();
    await use(page);
    assert.deepEqual(problems, []);
    await page.close();
  });
}

// A busy machine can stall the recorded program anywhere. So order, and which branches start open,
// go by calls, and what follows from times is compared with the report's own data.
export const BY_CALLS = 'weight=1';

export const shown = (page) => page.locator('.view:not([hidden])');
export const selection = (page) => page.locator('footer .name').textContent();

export async function go(page, label) {
  await page.getByRole('tab', {name: label}).click();
  await page.getByRole('tab', {name: label, selected: true}).waitFor();
}

/** The table on screen, top to bottom, each row by its columns' labels. */
export async function rowsOf(page) {
  const [labels, ...rows] = await shown(page).getByRole('row').evaluateAll((all) =>
    all.map((row) => [...row.children].map((cell) =>
      (cell.querySelector('.name') ?? cell).textContent)));
  return rows.map((cells) => Object.fromEntries(labels.map((label, i) => [label, cells[i]])));
}

export async function callsOf(page) {
  await go(page, 'Statistics');
  return Object.fromEntries((await rowsOf(page)).map((row) => [row.Function, row.Calls]));
}

export function assertTime(text, ns) {
  const [number, unit] = text.replace('~', '').split(' ');
  const read = number * {'ns': 1, 'µs': 1e3, 'ms': 1e6, 's': 1e9}[unit];
  assert.ok(Math.abs(read - ns) <= 0.006 * ns + 5, `${text} is not ${ns} ns`);
}

/** What the page was given: its 'report' or its 'timeline'. */
export function dataOf(page, name) {
  const text = readFileSync(fileURLToPath(page.url()), 'utf8');
  const [, block] = text.match(`id="${name}-data">([^<]*)<`);
  return JSON.parse(gunzipSync(Buffer.from(block, 'base64')));
}

export const follow = (page, hash) => page.goto(`${page.url().split('#')[0]}#${hash}`);

/** Clicks the two markers, by zooming so that they are a quarter from each edge. */
export async function selectBetweenMarkers(page, shares = [0.25, 0.75]) {
  const [first, second] = dataOf(page, 'timeline').markers.map(({at}) => at);
  const half = (second - first) / 2;
  await follow(page, `view=timeline&zoom=${first - half}_${second + half}`);
  const canvas = page.getByRole('img', {name: 'Timeline'});
  const {width} = await canvas.boundingBox();
  for (const share of shares) await canvas.click({position: {x: share * width + 3, y: 35}});
}

// node bench/view.mjs TRACE: serves a trace of frame_loop to Chromium, and prints timings as JSON.
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {launchChromium} from '../test/report/browser.mjs';

const browser = await launchChromium();
const page = await browser.newPage({viewport: {width: 1600, height: 900}});
page.setDefaultTimeout(600000);

async function timed(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Until the server's new picture has been drawn, and not just the old one stretched. */
const zoom = (clientX, deltaY) => page.evaluate(async (wheel) => {
  const start = performance.now();
  const footnote = document.querySelector('#timeline .footnote');
  document.querySelector('#timeline > .surface canvas')
      .dispatchEvent(new WheelEvent('wheel', wheel));
  const before = footnote.lastChild;
  while (footnote.lastChild === before) await new Promise(requestAnimationFrame);
  return {ms: performance.now() - start, isWhole: footnote.textContent.includes('Every call')};
}, {clientX, deltaY});

const started = performance.now();
const server = spawn('ticktree', ['view', '--no-open', process.argv[2]]);
try {
  const address = String(await once(server.stdout, 'data')).trim();
  await page.goto(`${address}#view=timeline`);
  await page.getByText('Zoom in for every one').waitFor();
  const result = {first: performance.now() - started, zooms: []};

  // By a factor of three at a time, until every call is drawn, and as far out again.
  for (const x of [200, 800, 1400]) {
    let steps = 0;
    for (let step; !step?.isWhole; steps++) {
      step = await zoom(x, -385);
      result.zooms.push(step.ms);
    }
    while (steps--) result.zooms.push((await zoom(x, 385)).ms);
  }

  const {functions, end} = await (await page.request.get(`${address}report`)).json();
  const tenth = `range=${Math.round(0.45 * end)}_${Math.round(0.55 * end)}`;
  const chart = (name, range) => timed(async () => {
    const func = functions.findIndex((each) => each.name === name);
    await page.goto(`${address}#view=timeline&chart=${func}&${range}`);
    await page.locator('.calls', {hasText: name}).getByText('over it').waitFor();
  });
  result.frames = await chart('frame', '');
  result.range = await timed(async () => {
    await page.goto(`${address}#view=statistics&${tenth}`);
    await page.locator('#statistics').getByText('leaf').waitFor();
  });
  result.leaves = await chart('leaf', tenth);
  result.kilobytes = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`))[1]);
  console.log(JSON.stringify(result));
} finally {
  server.kill();
  await browser.close();
}

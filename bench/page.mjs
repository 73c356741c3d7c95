// node bench/page.mjs REPORT.html: opens a report in Chromium, and prints its timings as JSON.
import {pathToFileURL} from 'node:url';
import {launchChromium} from '../test/report/browser.mjs';

const browser = await launchChromium();
const page = await browser.newPage({viewport: {width: 1600, height: 900}});
await page.goto(pathToFileURL(process.argv[2]).href);

const timings = await page.evaluate(async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const painted = async (selector) => {
    while (!document.querySelector(selector)) await frame();
    await frame();
    await frame();
    return performance.now();
  };
  const result = {open: await painted('#overview h1'), views: {}, frames: []};
  for (const label of [...document.querySelectorAll('nav button')].map((b) => b.textContent)) {
    const tabs = [...document.querySelectorAll('nav button')];
    const index = tabs.findIndex((tab) => tab.textContent === label);
    const start = performance.now();
    tabs[index].click();
    result.views[label] = await painted(`nav :nth-child(${index + 1})[aria-selected=true]`) - start;
  }

  [...document.querySelectorAll('nav button')].find((b) => b.textContent === 'Timeline').click();
  const canvas = document.querySelector('#timeline canvas');
  // In to a millionth of the run and out again, at four places.
  for (const clientX of [200, 600, 1000, 1400]) {
    for (let step = 0; step < 80; step++) {
      const start = performance.now();
      canvas.dispatchEvent(new WheelEvent('wheel', {clientX, deltaY: step < 40 ? -120 : 120}));
      await frame();
      result.frames.push(performance.now() - start);
    }
  }
  return result;
});
console.log(JSON.stringify(timings));
await browser.close();

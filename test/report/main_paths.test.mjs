// What a reader does most, from a file and from a server, in each browser. test_page.py records
// programs/frames.cpp in the current folder, and starts the server.
import assert from 'node:assert/strict';
import {callsOf, follow, go, pageTest, selection, shown} from './page_driver.mjs';

async function select(page, search) {
  await page.getByLabel('Search').fill(search);
  await page.keyboard.press('Enter');
  await page.getByLabel('Search').fill('');
}

for (const [name, address] of [['file', 'frames.html'], ['server', process.env.VIEWER]]) {
  pageTest(`every view opens, and crashes name their signal and function: ${name}`, address,
      async (page) => {
        const endings = await page.locator('.notice', {hasText: '(process'}).allTextContents();
        assert.equal(endings.length, 3);
        assert.match(endings[0], /killed by SIGSEGV, in poison.*from crash ← main/s);
        assert.match(endings[1], /killed by SIGABRT, in free_twice/);
        assert.match(endings[2], /ended with status 3/);
        for (const label of await page.getByRole('tab').allTextContents()) await go(page, label);
        assert.equal((await callsOf(page)).tiny, '701,000');

        await go(page, 'Overview');
        await page.getByRole('button', {name: 'Show its last calls'}).first().click();
        await page.getByText(/Every call in view|each thread's last/).waitFor();
        await page.keyboard.press('r');
        await page.locator('.drawer', {hasText: 'Time in this range'}).waitFor();
        assert.equal((await callsOf(page)).poison, '1');
      });

  pageTest(`a late frame is charted, counted, found and explained: ${name}`, address,
      async (page) => {
        await page.locator('.card', {hasText: 'Unusually slow'})
            .getByRole('button', {name: /^frame/}).click();
        await page.getByLabel('Budget').selectText();
        await page.keyboard.type('390 ms');
        await page.keyboard.press('Enter');
        await page.getByText('1 of 100 calls over it').waitFor();
        const chart = page.getByRole('img', {name: 'Each call'});
        // The slowest call is the highest point.
        const position = await chart.evaluate((canvas) => {
          const {data} = canvas.getContext('2d').getImageData(0, 45, canvas.width, 1);
          const at = data.findIndex((red, i) => i % 4 === 0 && red > 150 && data[i + 2] < 50);
          return {x: at / 4, y: 45};
        });
        await chart.click({position});
        const why = page.locator('.why', {hasText: 'frame took'});
        assert.match(await why.textContent(), /number = 40.*frame > load_level/s);
        assert.match(page.url(), /zoom=/);
        await page.goBack();
        await why.waitFor({state: 'hidden'});
      });

  pageTest(`pointing at a call shows its values, as text: ${name}`, address, async (page) => {
    const canvas = page.getByRole('img', {name: 'Timeline'});
    const tooltip = page.locator('#tooltip:visible');
    const isOver = async () => await tooltip.count() &&
        (await tooltip.textContent()).startsWith('load_level');
    await follow(page, `view=timeline&zoom=${process.env.LATE_FRAME}`);
    const {x, y, width} = await canvas.boundingBox();
    for (let step = 0; step < 600 && !await isOver(); step++) {
      await page.mouse.move(x + width / 2, y + 30 + step % 30 * 12);
    }
    await tooltip.getByText('level = "<b>cave</b>"').waitFor();
  });

  pageTest(`memory has the peak's holder, and a double free's line: ${name}`,
      `${address}#view=memory`, async (page) => {
        const card = (title) => page.locator('.card', {hasText: title});
        assert.match(await shown(page).textContent(), /peak50.0 MiBat \d.* in frames \d+/);
        assert.match(await card('Held at the peak').textContent(), /hoard50.0 MiB/);
        await card('Double free of 24 bytes').getByTitle('Show this line').first().click();
        assert.match(await page.locator('.excerpt:visible .selected').textContent(),
            /The second time/);
      });

  pageTest(`each instance of a template has its own lines: ${name}`, `${address}#view=source`,
      async (page) => {
        for (const [instance, calls] of [['repeat<10>', '1,000'], ['repeat<700000>', '700,000']]) {
          await select(page, instance);
          assert.equal(await selection(page), instance);
          const cells = await page.locator('tr', {hasText: 'tiny()'}).locator('td')
              .allTextContents();
          assert.ok(cells.includes(calls), String(cells));
        }
      });

  pageTest(`a reload keeps the row of the call tree: ${name}`, address, async (page) => {
    await follow(page, 'view=tree&weight=1&search=tiny');
    await shown(page).getByRole('row').filter({hasText: 'tiny'}).last().click();
    await page.waitForURL(/row=/);
    await page.reload();
    assert.match(await shown(page).locator('.selected').textContent(), /^tiny.*1,000/);
  });
}

// Uses the page as a reader would. test_page.py makes the reports, in the current folder.
import assert from 'node:assert/strict';
import {readFileSync, writeFileSync} from 'node:fs';
import {test} from 'node:test';
import {URLSearchParams, pathToFileURL} from 'node:url';
import {BY_CALLS, assertTime, browser, callsOf, dataOf, follow, go, pageTest, rowsOf,
  selectBetweenMarkers, selection, shown} from './page_driver.mjs';

for (const name of ['small', 'summary']) {
  pageTest(`the ${name} table equals the JSON report`, `${name}.html#view=statistics`,
      async (page) => {
        const {functions} = JSON.parse(readFileSync(`${name}.json`, 'utf8'));
        const rows = await rowsOf(page);
        assert.equal(rows.length, functions.length);
        for (const {name: func, calls, self_ns: self, total_ns: total} of functions) {
          if (func.startsWith('std::')) continue;  // Shown by a shorter name.
          const row = rows.find((each) => each.Function === func);
          assert.equal(row.Calls, String(calls));
          assertTime(row.Self, self);
          assertTime(row.Total, total);
        }
        await go(page, 'Overview');
        const [heaviest] = functions.sort((a, b) => b.self_ns - a.self_ns);
        assert.equal(await page.locator('h1 code').textContent(), heaviest.name);
        const timelines = await page.getByRole('tab', {name: 'Timeline'}).count();
        assert.equal(timelines, name === 'summary' ? 0 : 1);
        assert.equal(await page.getByText('there is no timeline').count(), 1 - timelines);
      });
}

pageTest('names and source stay text in every view', 'small.html', async (page) => {
  await page.getByLabel('Search').fill('</script>');
  await page.keyboard.press('Enter');
  for (const label of await page.getByRole('tab').allTextContents()) {
    await go(page, label);
    assert.match(await selection(page), /^<\/script><img src=x/);
    assert.equal(await page.locator('img').count(), 0);
  }
  await page.getByLabel('Search').fill('load');
  await page.keyboard.press('Enter');
  assert.match(await shown(page).textContent(), /\/\/ <\/script><img src=x/);
  assert.equal(await page.title(), 'stages · Ticktree');
});

pageTest('the table sorts, searches and follows keys', `small.html#${BY_CALLS}`, async (page) => {
  await page.keyboard.press('2');
  await page.keyboard.press('ArrowDown');
  assert.equal(await selection(page), 'spin');
  await page.getByRole('columnheader').getByText('Total').click();
  assert.deepEqual((await rowsOf(page)).slice(0, 2).map((row) => row.Total), ['122', '116']);
  await page.keyboard.press('/');
  await page.keyboard.type('DESC');
  assert.deepEqual((await rowsOf(page)).map((row) => row.Function), ['descend']);
});

pageTest('the URL restores view, selection, search, threads and theme', 'small.html',
    async (page) => {
      await page.locator('#threads').click();
      await page.getByLabel('<b>helper').check();
      await page.getByLabel('Search').fill('spi');
      await page.keyboard.press('Enter');
      await page.keyboard.press('t');
      await go(page, 'Statistics');
      await page.reload();
      assert.equal(await selection(page), 'spin');
      assert.deepEqual((await rowsOf(page)).map((row) => [row.Function, row.Calls]),
          [['spin', '3']]);
      assert.equal(await page.locator('html').getAttribute('data-theme'), 'dark');
    });

pageTest('a link made for another report still opens', 'small.html#view=x&func=999&threads=9_x' +
    '&weight=9&range=5&zoom=x_y&focus=77', async (page) => {
  assert.equal((await callsOf(page)).spin, '116');
});

const SMALL_TREE = `small.html#view=tree&${BY_CALLS}`;
const namesOf = async (page) => (await rowsOf(page)).map((row) => row.Function);

pageTest('the tree shows values in place, and inverts', SMALL_TREE, async (page) => {
  assert.match(await shown(page).textContent(), /free memoryvalue700 \(700 to 1000, 2 times\)/);
  await page.getByRole('button', {name: 'Inverted'}).click();
  assert.deepEqual((await rowsOf(page)).slice(0, 2).map((row) =>
    [row.Function[0], row['Callee\'s self']]),
      [['s', '116'], ['<', '100']]);
});

pageTest('arrows pass a value that is logged in two places', 'capped.html',
    async (page) => {
      const quiet = dataOf(page, 'report').threads.findIndex(({notes}) => notes.length);
      await follow(page, `threads=${quiet}&${BY_CALLS}`);
      await go(page, 'Call tree');
      const names = await namesOf(page);
      assert.equal(names.filter((name) => name === 'queue').length, 2);
      const cursor = () => shown(page).locator('.rows .row').evaluateAll((rows) =>
        rows.findIndex((row) => row.ariaSelected === 'true'));
      for (const index of names.keys()) {
        await page.keyboard.press('ArrowDown');
        assert.equal(await cursor(), index);
      }
      await shown(page).getByText('queue').last().click();
      await page.keyboard.press('ArrowLeft');
      assert.equal(await cursor(), names.lastIndexOf('queue') - 1);
      await page.keyboard.press('ArrowLeft');
      assert.equal((await namesOf(page)).length, names.length - 1);
    });

pageTest('a branch stays closed over the selection', SMALL_TREE, async (page) => {
  const row = (name) => shown(page).getByRole('row').filter({has: page.getByText(name,
      {exact: true})});
  await row('load').click();
  await row('main').locator('.twist').click();
  await page.keyboard.press('t');  // Anything that draws the page again.
  assert.ok(!(await namesOf(page)).includes('load'));
  assert.equal(await selection(page), 'load');
  await page.getByLabel('Search').fill('descend');
  await page.keyboard.press('Enter');
  assert.equal(await shown(page).locator('.selected .name').textContent(), 'descend');
});

pageTest('relations are walked, and Back returns', `small.html#${BY_CALLS}`, async (page) => {
  await go(page, 'Relations');
  await page.getByRole('button', {name: 'load 7 calls'}).click();
  assert.equal(await page.locator('.focus code').textContent(), 'load()');
  await page.goBack();
  assert.equal(await page.locator('.focus code').textContent(), 'spin(int)');
});

pageTest('a double click in Relations walks one step', `small.html#view=relations&${BY_CALLS}`,
    async (page) => {
      await page.getByRole('button', {name: 'load 7 calls'}).dblclick();
      assert.equal(await page.locator('.focus code').textContent(), 'load()');
    });

pageTest('keys work after a reload or a button, and as capitals', 'small.html#view=timeline',
    async (page) => {
      await page.keyboard.press('W');
      await page.waitForURL(/zoom=/);
      await page.getByRole('button', {name: 'Fit'}).click();
      await page.keyboard.press('R');
      await page.locator('button.range').waitFor();
    });

pageTest('Esc cancels a marker, and Back undoes a choice of thread', 'small.html', async (page) => {
  await selectBetweenMarkers(page, [0.25]);
  await page.getByText('Now click a second marker.').waitFor();
  await page.keyboard.press('Escape');
  await page.getByText('Scroll to zoom').waitFor();
  await page.locator('#threads').click();
  await page.getByLabel('<b>helper').check();
  await page.goBack();
  assert.equal(await page.locator('#threads').textContent(), 'All threads');
  assert.match(page.url(), /view=timeline/);
});

pageTest('the graph labels edges, and no boxes overlap', 'small.html#view=graph', async (page) => {
  await shown(page).getByRole('button', {name: 'Calls', exact: true}).click();
  assert.ok((await page.locator('.edge text').allTextContents()).includes('100×'));
  const boxes = await page.locator('.node .box').evaluateAll((all) =>
    all.map((box) => box.getBoundingClientRect().toJSON()));
  for (const a of boxes) {
    assert.equal(boxes.filter((b) => a.top === b.top && a.left < b.right && b.left < a.right)
        .length, 1);
  }
  await page.locator('.node', {hasText: 'descend'}).click();
  assert.equal(await selection(page), 'descend');
});

pageTest('the flame graph changes weight and zooms', 'small.html#view=flame', async (page) => {
  const canvas = page.getByRole('img', {name: 'Flame graph'});
  await shown(page).getByRole('button', {name: 'Calls'}).click();
  const {width} = await canvas.boundingBox();
  await canvas.click({position: {x: 0.97 * width, y: 30}});  // The helper's thread.
  await canvas.hover({position: {x: 20, y: 70}});
  assert.match(await page.locator('#tooltip').textContent(), /^spin3, .* 3 calls/);
});

pageTest('source lines carry their calls, beside machine code', 'small.html', async (page) => {
  await page.getByLabel('Search').fill('load');
  await page.keyboard.press('Enter');
  await go(page, 'Source');
  const cells = await page.locator('tr', {hasText: 'spin(10000)'}).locator('td').allTextContents();
  assert.equal(cells[1], '7');
  assert.equal(await page.locator('.listing .text').last().textContent(), '}');
  await page.getByRole('button', {name: 'With machine code'}).click();
  assert.match(await page.locator('.machine').textContent(), /malloc/);
});

pageTest('the timeline zooms to one call', 'small.html#view=timeline', async (page) => {
  await page.getByLabel('Search').fill('load');
  await page.keyboard.press('Enter');
  await page.getByRole('button', {name: 'Slowest call'}).click();
  await page.getByRole('img', {name: 'Timeline'}).press('r');
  const {begin, end, functions} = dataOf(page, 'report');
  const {tracks, slice} = dataOf(page, 'timeline');
  const calls = tracks.flatMap(({spans}) => {
    let at = 0;
    return spans.func.map((func, i) =>
      ({name: functions[func].name, at: at += spans.begin[i], length: spans.length[i]}));
  });
  const given = new URLSearchParams(page.url().split('#')[1]);
  const ends = (key) => given.get(key)?.split('_').map(Number);
  const zoom = ends('zoom') ?? [begin, end];
  const range = ends('range');
  const {at, length} = calls.find(({name}) => name === 'load');
  assert.ok(zoom[0] <= at && at + length <= zoom[1]);
  assert.ok(Math.abs(zoom[1] - zoom[0] - Math.min(1.2 * length, end - begin)) < 1);
  assert.ok(range.every((edge, i) => Math.abs(edge - zoom[i]) <= slice + 1));

  await page.getByLabel('Search').fill('');
  const counted = await callsOf(page);
  assert.ok('load' in counted);
  for (const name of ['load', 'spin', 'helper', 'descend']) {
    const inside = calls.filter((call) =>
      call.name === name && range[0] <= call.at && call.at < range[1]);
    assert.equal(Number(counted[name] ?? 0), inside.length, name);
  }
});

pageTest('a gap is drawn and named, and a range over it warns', 'capped.html#view=timeline',
    async (page) => {
      const {tracks} = dataOf(page, 'timeline');
      const busy = tracks.findIndex(({gaps}) => gaps.length);
      const [from, to] = tracks[busy].gaps[0];
      assert.match(await shown(page).locator('.footnote').textContent(),
          /calls were not kept from \d/);
      assert.equal((await callsOf(page)).leaf, '1,000,000');
      await go(page, 'Timeline');
      await page.getByRole('img', {name: 'Timeline'}).press('r');
      assert.match((await callsOf(page)).leaf, /^\d+,\d+\+$/);
      assert.match(await page.getByRole('alert').textContent(), /lies in a gap/);

      const inside = `${from + 0.4 * (to - from)}_${from + 0.6 * (to - from)}`;
      await follow(page, `threads=${busy}&range=${inside}`);
      await page.getByText('The calls made here were not kept.').waitFor();
      assert.match(await page.getByRole('alert').textContent(), /\(100.0%\)/);
      const {slice} = dataOf(page, 'timeline');
      for (const whole of [`threads=${1 - busy}&range=${inside}`,
        `range=0_${from - from % slice}`]) {
        await follow(page, `view=statistics&${whole}`);
        await page.getByRole('tab', {name: 'Statistics', selected: true}).waitFor();
        assert.equal(await page.getByText('lies in a gap').count(), 0);
        await go(page, 'Overview');
      }

      // Nothing but the gap's hatching and label is redder than it is blue.
      await follow(page, `view=timeline&threads=${busy}&zoom=${inside}`);
      assert.ok(await page.getByRole('img', {name: 'Timeline'}).evaluate((canvas) =>
        canvas.getContext('2d').getImageData(0, 0, canvas.width, 300).data
            .some((red, i, all) => i % 4 === 0 && red > all[i + 2] + 100 && all[i + 3] > 40)));
    });

for (const name of ['small', 'large']) {
  pageTest(`two markers select exactly the calls between them in the ${name} report`,
      `${name}.html`, async (page) => {
        await selectBetweenMarkers(page);
        assert.match(await page.locator('.drawer').textContent(), /spin8 calls/);
        assert.deepEqual(await callsOf(page), {spin: '8', load: '1', main: '0'});
      });
}

pageTest('a large, deep report says what it left out, and counts it all', 'large.html',
    async (page) => {
      assert.match(await shown(page).textContent(), /flattened under \(small calls\)/);
      for (const label of await page.getByRole('tab').allTextContents()) await go(page, label);
      await go(page, 'Timeline');
      assert.match(await shown(page).locator('.footnote').textContent(),
          /^Showing [\d,]+ of 1,120,0/);
      await page.getByRole('img', {name: 'Timeline'}).press('r');
      await page.locator('button.range').waitFor();
      assert.equal((await callsOf(page)).descend, '60,001');
    });

pageTest('hiding system code removes it alone', 'unfolded.html', async (page) => {
  await page.getByLabel('Search').fill('thread::thread');
  await go(page, 'Statistics');
  assert.equal((await rowsOf(page)).length, 1);
  await page.getByLabel('Hide system code').check();
  assert.equal((await rowsOf(page)).length, 0);
  await page.getByLabel('Search').fill('');
  assert.equal((await callsOf(page)).spin, '116');
});

for (const name of ['nothing', 'collected']) {
  pageTest(`every view opens when rules leave ${name}`, `${name}.html`, async (page) => {
    for (const label of await page.getByRole('tab').allTextContents()) await go(page, label);
    assert.equal((await callsOf(page)).spin, name === 'nothing' ? undefined : '7');
  });
}

pageTest('memory shows leaks, tags, and the lines that allocate', 'heap.html#view=memory',
    async (page) => {
      assert.match(await page.locator('h1').textContent(), /^10,000 bytes in 10 blocks lost/);
      assert.match(await shown(page).textContent(), /<i>level<\/i>109.77 KiB/);
      await page.locator('details[open]').getByRole('button', {name: 'load'}).click();
      await go(page, 'Source');
      assert.match(await shown(page).locator('tr', {hasText: 'malloc(1000)'}).textContent(),
          /^10(9.77 KiB){4}/);
      await go(page, 'Statistics');
      await shown(page).locator('.tools').getByRole('button', {name: 'Allocated'}).click();
      assert.equal((await rowsOf(page)).find((row) => row.Function === 'load').Lost, '9.77 KiB');
    });

pageTest('two markers select the allocations between them', 'heap.html', async (page) => {
  await selectBetweenMarkers(page);
  await go(page, 'Statistics');
  const rows = (await rowsOf(page)).filter((row) => row.Allocations !== '0');
  assert.deepEqual(rows.map((row) => [row.Function, row.Allocations, row.Allocated]),
      [['load', '10', '9.77 KiB']]);
});

pageTest('a muted function is marked, and its count is exact', 'muted.html',
    async (page) => {
      const calls = await callsOf(page);
      assert.equal(calls.main, '1');
      assert.equal(calls.leaf, '1,000,000');
      assert.equal(await shown(page).locator('.function', {hasText: 'leaf'}).locator('.badge')
          .textContent(), 'muted');
    });

if (process.arch === 'x64') {
  pageTest('samples give intervals and hot lines, and shared-out counts are marked',
      'sampled.html#view=statistics', async (page) => {
        const burn = JSON.parse(readFileSync('sampled.json', 'utf8')).functions
            .find(({name}) => name === 'burn');
        const row = (await rowsOf(page)).find((each) => each.Function === 'burn');
        assert.equal(row.Samples, burn.samples.toLocaleString('en-US'));
        const [low, high] = row['Likely self'].split(' to ');
        assertTime(low, burn.self_low_ns);
        assertTime(high, burn.self_high_ns);

        await shown(page).getByText('burn').click();
        await go(page, 'Source');
        const heat = await page.locator('tr', {hasText: 'The hot line'})
            .evaluate((line) => line.style.getPropertyValue('--share'));
        assert.equal(heat, '45%');

        await follow(page, `view=tree&${BY_CALLS}`);
        await shown(page).getByText('inner').first().waitFor();
        const counts = (await rowsOf(page)).filter((each) => each.Function === 'inner')
            .map((each) => each.Self);
        const inTerminal = readFileSync('sampled.txt', 'utf8').split('\n')
            .filter((line) => / inner\b/.test(line)).map((line) => /~?[\d,]{7,}/.exec(line)[0]);
        assert.match(counts[0], /^~/);
        assert.deepEqual(counts.sort(), inTerminal.sort());
      });

  pageTest('the overview names a lock\'s holder, and files by their own names', 'waits.html',
      async (page) => {
        const card = (title) => page.locator('.card', {hasText: title}).textContent();
        const [{holder}] = JSON.parse(readFileSync('waits.json', 'utf8')).contention;
        assert.match(await card('Contended locks'),
            new RegExp(`doing${holder.name}.*held a lock in hog.*kept victim waiting once`));
        assert.match(await card('main callers'),
            /a <b>\.txt \/.*2 opens, 2 reads \(30 B\), 3 writes \(30 B\), 1 sync/);
        assert.match(await card('main callers'), /missing .*1 open, 1 failed/);
      });

  // By calls a wait comes first, whatever the times were.
  pageTest('source opens on a function, and a wait is not blamed on the build',
      `waits.html#view=statistics&${BY_CALLS}`, async (page) => {
        const [heaviest] = await namesOf(page);
        assert.match(heaviest, /^\(.*\)$/);
        await go(page, 'Source');
        assert.equal(await shown(page).locator('.listing').count(), 1);
        await page.getByLabel('Search').fill(heaviest);
        await page.keyboard.press('Enter');
        assert.match(await shown(page).locator('.empty').textContent(), /is not a function/);
      });
}

test('a file that was cut short says so', async () => {
  const text = readFileSync('small.html', 'utf8');
  writeFileSync('cut.html', text.slice(0, text.indexOf('id="report-data">') + 100));
  const page = await browser.newPage();
  await page.goto(pathToFileURL('cut.html').href);
  assert.match(await page.locator('.empty').textContent(), /cut short/);
});

test('a damaged file says so', async () => {
  const text = readFileSync('small.html', 'utf8');
  writeFileSync('damaged.html', text.replace(/(id="report-data">.{40}).{40}/, '$1'));
  const page = await browser.newPage();
  await page.goto(pathToFileURL('damaged.html').href);
  assert.match(await page.locator('.empty').textContent(), /could not be opened/);
});

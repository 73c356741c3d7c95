// Starts the system's browser. Chromium is $CHROMIUM, or else the first on PATH.
import {existsSync} from 'node:fs';
import path from 'node:path';
import {chromium} from 'playwright-core';
// An earlier Playwright: the later ones send a command that Firefox ESR does not know.
import {firefox} from 'playwright-for-firefox';

export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(path.delimiter)
      .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome']
          .map((name) => path.join(folder, name)))
      .find(existsSync);
  if (!executablePath) throw new Error('Chromium was not found. Install it, or set CHROMIUM.');
  return chromium.launch({executablePath, args: ['--disable-gpu', '--disable-quic']});
}

/** $FIREFOX if that is set. Playwright drives an unmodified Firefox through WebDriver BiDi. */
export function launchBrowser() {
  const executablePath = process.env.FIREFOX;
  return executablePath ? firefox.launch({executablePath, channel: 'moz-firefox'}) :
                          launchChromium();
}

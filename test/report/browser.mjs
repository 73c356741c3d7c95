// Starts the system's Chromium: $CHROMIUM, or else the first on PATH.
import {existsSync} from 'node:fs';
import path from 'node:path';
import {chromium} from 'playwright-core';

export function launchChromium() {
  const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(path.delimiter)
      .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome']
          .map((name) => path.join(folder, name)))
      .find(existsSync);
  if (!executablePath) throw new Error('Chromium was not found. Install it, or set CHROMIUM.');
  return chromium.launch({executablePath, args: ['--disable-gpu', '--disable-quic']});
}

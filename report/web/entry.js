// Starts the page, on the data in its own file or on that of the server that sent it.

import {embeddedSource} from './data/embedded.js';
import {servedSource} from './data/served.js';
import {start} from './main.js';

// Drawing the page takes these out of the document.
const scripts = new Map([...document.scripts].map((script) => [script.id, script]));
start(scripts.has('served') ? servedSource(location.href) :
                              embeddedSource((id) => scripts.get(id)?.textContent ?? ''));

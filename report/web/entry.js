// Starts the page that stands alone. A page with another source has another entry.

import {embeddedSource} from './data/embedded.js';
import {start} from './main.js';

// Drawing the page takes these out of the document.
const scripts = new Map([...document.scripts].map((script) => [script.id, script]));
start(embeddedSource((id) => scripts.get(id)?.textContent ?? ''));

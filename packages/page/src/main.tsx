import { render } from 'preact';
import { App } from './app.js';
import type { Report } from './data.js';

const report = JSON.parse(document.getElementById('report')?.textContent ?? '') as Report;
render(<App report={report} />, document.body.appendChild(document.createElement('div')));

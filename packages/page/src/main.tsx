import { render } from 'preact';
import { App } from './app.js';
import type { Report } from './data.js';
import { LiveApp } from './live.js';

const report = JSON.parse(document.getElementById('report')?.textContent ?? '') as Report;
const page = 'live' in document.body.dataset ? <LiveApp first={report} /> : <App report={report} />;
render(page, document.body.appendChild(document.createElement('div')));

import { pathToFileURL } from 'node:url';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { findChromium } from '../../tools/test/chromium.js';

export interface Visit {
  page: Page;
  /** Console errors, exceptions, dialogs, and every request but that for the file itself. */
  faults: string[];
}

export function launch(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('This test needs Chromium or Chrome on PATH, or its path in CHROME_BIN.');
  // Playwright itself turns off the browser's background traffic.
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'], timeout: 0 });
}

export async function visit(browser: Browser, file: string, options: BrowserContextOptions = {}): Promise<Visit> {
  const url = pathToFileURL(file).href;
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true, ...options });
  const faults: string[] = [];
  page.setDefaultTimeout(120_000);
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(String(error)));
  page.on('request', (request) => request.url().split('#')[0] === url || faults.push(`requested ${request.url()}`));
  page.on('dialog', (dialog) => {
    faults.push(`opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  await page.goto(url);
  return { page, faults };
}

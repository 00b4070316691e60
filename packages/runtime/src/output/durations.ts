import prettyMs from 'pretty-ms';

/** `0.4s`, `12s`, `3m 5s`, `1h 20m`. */
export function duration(ms: number): string {
  return ms < 9950 ? `${(ms / 1000).toFixed(1)}s` : seconds(Math.round(ms / 1000));
}

export function seconds(whole: number): string {
  return whole < 1 ? '0s' : prettyMs(whole * 1000, { unitCount: 2 });
}

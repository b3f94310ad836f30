import { expect, test } from 'vitest';
import { tokenFigures } from '../../cli/run/inspect/driven.ts';

test('inspect adds up cache writes under either name, as the console and the API do', () => {
  const requests = [
    { prompt_tokens: 10, cache_creation_input_tokens: 3 },
    { prompt_tokens: 20, cache_write_tokens: 4 },
  ];
  expect(tokenFigures({ diagnostics: { cache: { requests } } })).toBe(
    '30 prompt, 7 written to cache tokens in 2 requests',
  );
});

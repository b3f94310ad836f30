import { markHidden } from '../../../engine/base/hidden-characters.ts';
import { type Json, type JsonObject, utf8Length } from '../../../engine/base/json.ts';
import { clip } from '../../../engine/base/wording.ts';
import { readableJson, utcMinute } from '../../../engine/views/notices/gate-wording.ts';

// Block Kit, within the limits of https://docs.slack.dev/reference/block-kit. Slack refuses a message that is over one.

export const TEXT_CHARACTERS = 3000;
/** Of a button, or an option in a menu. */
export const LABEL_CHARACTERS = 75;
const BUTTONS = 25;
/** `chat.update` refuses a longer `text`. Slack's docs say characters, but it counts bytes. */
const FALLBACK_BYTES = 4000;

const FENCE = '```';
const CUT = ' (cut short; Sluice has the rest)';

/** A block, and its words for notifications and screen readers. */
export interface Part {
  block: JsonObject;
  text?: string;
}

export type Message = { text: string; blocks: JsonObject[] };

/** Every mention and labelled link is written between angle brackets, so escaped text can make neither. */
const escaped = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export const unescaped = (text: string): string =>
  text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');

/** Marks hidden characters, escapes, and keeps the result to `length` without splitting an escape. */
function fitted(text: string, length: number, mark = ''): string {
  const whole = escaped(markHidden(text.slice(0, length + 1)));
  if (whole.length <= length) return whole;
  return clip(whole, length - mark.length - 1).replace(/&[a-z]*…$/, '…') + mark;
}

/** A name or a sentence from a workflow or a run, fit to stand inside markup. */
export const inline = (text: string, length = 300): string => fitted(text, length);

export const plainText = (text: string) => ({ type: 'plain_text', text, emoji: false });

/** `verbatim` stops Slack from making a mention of a bare `@channel`. */
const mrkdwn = (text: string) => ({ type: 'mrkdwn', text, verbatim: true });

export const markup = (text: string): Part => ({ block: { type: 'section', text: mrkdwn(text) }, text });

export const footnote = (text: string): Part => ({
  block: { type: 'context', elements: [mrkdwn(text)] },
  text,
});

/** Untrusted text, shown with no formatting. Slack refuses an empty block. */
export function quotation(words = ''): Part | undefined {
  const text = fitted(words, TEXT_CHARACTERS, CUT);
  return text.trim() ? { block: { type: 'section', text: plainText(text) }, text } : undefined;
}

/** A backtick would end the block early, so it is written as a `\u` escape. */
export const code = (text: string): Part =>
  markup(FENCE + fitted(text.replaceAll('`', '\\u0060'), TEXT_CHARACTERS - 2 * FENCE.length, CUT) + FENCE);

export const data = (value: Json): Part => code(readableJson(value));

export function buttons(choices: string[], valueFor: (index: number) => string): Part {
  const elements = choices.slice(0, BUTTONS).map((choice, index) => ({
    type: 'button',
    action_id: `choice-${index}`,
    text: plainText(fitted(choice, LABEL_CHARACTERS)),
    value: valueFor(index),
  }));
  return { block: { type: 'actions', elements } };
}

export const link = (url: string, label: string): string => `<${escaped(url)}|${label}>`;

/** Shown in each reader's own time zone. */
export const time = (iso: string): string =>
  `<!date^${Math.floor(Date.parse(iso) / 1000)}^{date_short_pretty} at {time}|${utcMinute(iso)}>`;

/** A mention, if the name is a Slack user's. Groups and channels are never mentioned. */
export function person(name: string): string {
  const [, asIdentity, asMention] = /^(?:slack:([UW][A-Z0-9]+)|<@([UW][A-Z0-9]+)>)$/.exec(clip(name)) ?? [];
  const user = asIdentity ?? asMention;
  return user ? `<@${user}>` : inline(name, 100);
}

export function message(...given: (Part | undefined)[]): Message {
  const parts = given.filter((part) => part !== undefined);
  const text = parts
    .flatMap((part) => part.text ?? [])
    .reduce((sum, next) => (utf8Length(sum) + utf8Length(next) < FALLBACK_BYTES ? `${sum}\n${next}` : sum));
  return { text, blocks: parts.map(({ block }) => block) };
}

import { fault } from '../../engine/base/errors/workflow-error.ts';
import { withinTime } from '../../integrations/time-limit.ts';

const LONGEST_WAIT_MS = 45_000;
/** The runtime may drop a request without running its `finally`, so a claim also ends by itself. */
const LONGEST_CLAIM_MS = 60_000;

interface Claim {
  sender: string;
  bytes: number;
  grant?(granted: true): void;
}

/** Limits the bytes of request bodies that an isolate works on at once. The others wait in order, unread. */
export class BodyBudget {
  readonly #waiting = new Set<Claim>();
  /** With the time at which each expires. */
  readonly #granted = new Map<Claim, number>();

  /** `share` is the most that one sender may hold. No claim may be larger. */
  constructor(
    readonly capacity: number,
    readonly share = capacity,
  ) {}

  /** Resolves to the function that gives the room back. */
  async claim(sender: string, bytes: number): Promise<() => void> {
    const claim: Claim = { sender, bytes };
    const release = () => {
      this.#waiting.delete(claim);
      this.#granted.delete(claim);
      this.#grantWhatFits();
    };
    const granted = new Promise<true>((resolve) => {
      claim.grant = resolve;
    });
    this.#waiting.add(claim);
    this.#grantWhatFits();
    if (await withinTime(LONGEST_WAIT_MS, undefined, () => granted)) return release;
    release();
    throw fault('STATE_RUN_BUSY', 'Too many large requests are queued. Send this one again shortly.', {
      agentAction: 'wait_and_proceed',
    });
  }

  #grantWhatFits(): void {
    const now = Date.now();
    const held = new Map<string, number>();
    let free = this.capacity;
    const count = ({ sender, bytes }: Claim) => {
      held.set(sender, (held.get(sender) ?? 0) + bytes);
      free -= bytes;
    };
    for (const [claim, expiresAt] of this.#granted) {
      if (now < expiresAt) count(claim);
      else this.#granted.delete(claim);
    }
    for (const claim of this.#waiting) {
      // A sender that has its share is passed over, and holds up nobody else.
      if ((held.get(claim.sender) ?? 0) + claim.bytes > this.share) continue;
      if (claim.bytes > free) return;
      count(claim);
      this.#waiting.delete(claim);
      this.#granted.set(claim, now + LONGEST_CLAIM_MS);
      claim.grant?.(true);
    }
  }
}

export const SUBJECT_TABLES = `
  CREATE TABLE places (
    line TEXT NOT NULL, position INTEGER NOT NULL, ticket TEXT NOT NULL UNIQUE, run_id TEXT NOT NULL,
    PRIMARY KEY (line, position)
  ) WITHOUT ROWID;
  CREATE TABLE routed_events (hash TEXT PRIMARY KEY, run_id TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE INDEX routed_events_by_expiry ON routed_events (expires_at)`;

/** A ticket is made for one try at joining a line, so a place that a crash left behind is never taken up again. */
export type Place = { ticket: string; runId: string };

/** An event whose repeats must reach the run that it first reached. */
export type RepeatableEvent = { hash: string; rememberMs: number };

const MOST_AHEAD = 100;

/**
 * For each subject, its runs in order of arrival. A line does not know whether a run has ended, or was ever created:
 * whoever finds that out by asking the run takes its place away.
 */
export class SubjectLines {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  join(line: string, { ticket, runId }: Place): Place[] {
    this.#sql.exec(
      'INSERT OR IGNORE INTO places SELECT ?1, coalesce(max(position), 0) + 1, ?2, ?3 FROM places WHERE line = ?1',
      line,
      ticket,
      runId,
    );
    return this.ahead(line, ticket);
  }

  /**
   * The first few places before `ticket`, and behind `after` if that is still before it. A place that has left can
   * come back at the end of the line, when a repeat of its join arrives late.
   */
  ahead(line: string, ticket: string, after = ''): Place[] {
    return this.#sql
      .exec<Place>(
        `WITH own (position) AS (SELECT position FROM places WHERE ticket = ?2)
         SELECT ticket, run_id AS runId FROM places
         WHERE line = ?1 AND position < (SELECT position FROM own) AND position > coalesce(
           (SELECT position FROM places WHERE ticket = ?3 AND position < (SELECT position FROM own)), 0)
         ORDER BY position LIMIT ${MOST_AHEAD}`,
        line,
        ticket,
        after,
      )
      .toArray();
  }

  /** Takes away a place, if one is named, and gives the first that is left. */
  leave(line: string, ticket?: string): Place | undefined {
    if (ticket !== undefined) this.#sql.exec('DELETE FROM places WHERE ticket = ?', ticket);
    return this.#first(line, []);
  }

  /** The run that an event should go to, other than those that have `passed` on it. */
  recipient(line: string, passed: string[], event?: RepeatableEvent): string | undefined {
    if (!event) return this.#first(line, passed)?.runId;
    const now = Date.now();
    this.#sql.exec('DELETE FROM routed_events WHERE expires_at <= ?', now);
    const [earlier] = this.#sql.exec<{ runId: string }>(
      'SELECT run_id AS runId FROM routed_events WHERE hash = ?',
      event.hash,
    );
    if (earlier && !passed.includes(earlier.runId)) return earlier.runId;
    const runId = this.#first(line, passed)?.runId;
    if (runId !== undefined)
      this.#sql.exec(
        'REPLACE INTO routed_events VALUES (?, ?, ?)',
        event.hash,
        runId,
        now + event.rememberMs,
      );
    return runId;
  }

  #first(line: string, passed: string[]): Place | undefined {
    const [place] = this.#sql.exec<Place>(
      `SELECT ticket, run_id AS runId FROM places
       WHERE line = ? AND run_id NOT IN (SELECT value FROM json_each(?)) ORDER BY position LIMIT 1`,
      line,
      JSON.stringify(passed),
    );
    return place;
  }
}

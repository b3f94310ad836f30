import { hasAttemptInFlight } from '../../../engine/run/state.ts';
import { reportOf } from '../../../engine/views/summary.ts';
import { onceDurable } from '../../base/report-pool.ts';
import { leaveReport } from '../../run-index/client.ts';
import type { Job } from '../job.ts';
import type { RunStore } from '../storage/run-store.ts';

/** An ended run's summary may reach the index early with another run's. Any earlier one would only cost more rows. */
export const lastReportJob = (storage: DurableObjectStorage, store: RunStore): Job => ({
  startDue(run) {
    if (!run.state.ending || hasAttemptInFlight(run.state)) return;
    const summary = reportOf(run, () => store.refusals().records, Date.now());
    onceDurable(storage, () => leaveReport(summary));
  },
});

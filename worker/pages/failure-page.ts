import type { ErrorHandler } from 'hono';
import { httpStatus } from '../http/respond.ts';
import { failure } from '../operations/failure.ts';
import { problemPage } from './shell.tsx';

/** After a fault of the server's, the request may still have taken effect. */
export const failureTitle = (status: number) =>
  status >= 500 ? 'Something went wrong' : 'That did not go through';

/** Answers whatever a page threw. `what` names the page in the log. */
export const failurePage =
  (what: string, ...advice: string[]): ErrorHandler =>
  (error, c) => {
    const result = failure(what, error);
    const text = [...result.reply.errors, ...advice].join(' ');
    const status = httpStatus(result);
    return problemPage(c, status, failureTitle(status), text);
  };

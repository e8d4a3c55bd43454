/* Work in a child process, with a deadline. Graphviz cannot be cancelled, may call exit and may
 * crash, so all layout happens in one. */
#pragma once

#include "base/error.h"
#include <stdio.h>

typedef struct Job Job;

/* Runs in the child, on a copy of the parent's memory. What it writes is the result. */
typedef bool (*JobWork)(const void *data, FILE *out);

/* The deadline is in CPU time, so that a busy machine draws the same picture as an idle one. */
Job *job_start(JobWork work, const void *data, int deadline_ms, GError **error);
/* Ends the child, if it still runs. */
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Becomes readable when job_advance has something to do. */
int job_descriptor(const Job *job);
/* Takes what has arrived, without waiting. True once the child has ended. */
bool job_advance(Job *job);
/* Waits for the result, which the caller unrefs. Declines if the deadline passed. */
GBytes *job_finish(Job *job, GError **error);

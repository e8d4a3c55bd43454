/* What the readers of profiles share: times as they come, a run after another. */
#pragma once

#include "analysis/cost/profile.h"

typedef struct Samples Samples;

Samples *samples_new(void);
void samples_free(Samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Samples, samples_free)

/* Events with one `key` are one Timing, and add up within a run, as in a loop. */
void samples_add(Samples *samples, const char *key, Timing timing);
/* `ms` is the whole run's time; if it is negative, that of the events outside delegates. */
void samples_end_run(Samples *samples, double ms);
/* Makes their medians the model's profile. False if no run has ended. */
bool samples_finish(Samples *samples, Program *program, const char *path);

bool etdump_read(Model *model, Source *source, GError **error);
bool onnxruntime_profile_read(Model *model, Source *source, GError **error);
bool etrecord_read(Model *model, const char *path, GError **error);

#include "support/support.h"

#include "base/progress.h"
#include "draw/job.h"
#include <signal.h>
#include <unistd.h>

enum { MORE_THAN_A_PIPE = 300000, AMPLE_MS = 600000 };

static bool write_much(G_GNUC_UNUSED const void *data, FILE *out) {
    return fprintf(out, "%*s", MORE_THAN_A_PIPE, "") > 0;
}

static bool crash(G_GNUC_UNUSED const void *data, G_GNUC_UNUSED FILE *out) {
    return raise(SIGSEGV) == 0;
}

static bool call_exit(G_GNUC_UNUSED const void *data, G_GNUC_UNUSED FILE *out) {
    exit(EXIT_SUCCESS);
}

static bool hang(G_GNUC_UNUSED const void *data, G_GNUC_UNUSED FILE *out) {
    return pause() == 0;
}

static GError *failure_of(JobWork work, int deadline_ms) {
    GError *error = NULL;
    g_autoptr(Job) job = job_start(work, NULL, deadline_ms, &error);
    assert_no_error(error);
    assert_null(job_finish(job, &error));
    return error;
}

TEST(the_whole_result_arrives) {
    g_autoptr(Job) job = job_start(write_much, NULL, AMPLE_MS, NULL);
    g_autoptr(GBytes) result = job_finish(job, NULL);
    assert_int_equal(g_bytes_get_size(result), MORE_THAN_A_PIPE);
}

TEST(a_crash_or_an_exit_is_an_error) {
    g_autoptr(GError) crashed = failure_of(crash, AMPLE_MS);
    assert_contains(crashed->message, "Graphviz crashed");
    g_autoptr(GError) left = failure_of(call_exit, AMPLE_MS);
    assert_contains(left->message, "could not make this drawing");
}

TEST(a_missed_deadline_declines) {
    g_autoptr(GError) error = failure_of(hang, 20);
    assert_int_equal(error->code, ERROR_DECLINED);
}

TEST(ctrl_c_ends_the_wait) {
    progress_interrupt();
    g_autoptr(GError) error = failure_of(hang, AMPLE_MS);
    progress_reset();
    assert_int_equal(error->code, ERROR_INTERRUPTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_result_arrives),
        cmocka_unit_test(a_crash_or_an_exit_is_an_error),
        cmocka_unit_test(a_missed_deadline_declines),
        cmocka_unit_test(ctrl_c_ends_the_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

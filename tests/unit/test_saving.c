/* Nothing is lost: whatever happens during a save, the original stays whole. */
#include "support/support.h"

#include "base/progress.h"
#include "format/format.h"
#include "format/output.h"
#include "format/text/text.h"
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

/* A folder with one model in it, which is open and has an edit that removes weights. */
static char *folder, *path;
static GBytes *original;
static Model *model;

static GBytes *read_file(const char *name) {
    char *bytes = NULL;
    gsize length = 0;
    assert_true(g_file_get_contents(name, &bytes, &length, NULL));
    return g_bytes_new_take(bytes, length);
}

static int set_up(G_GNUC_UNUSED void **state) {
    g_autofree char *fixture = fixture_path("pt2/empty_subgraph.pt2");
    folder = g_dir_make_tmp("dimscope-XXXXXX", NULL);
    path = g_build_filename(folder, "model.pt2", NULL);
    original = read_file(fixture);
    g_file_set_contents(path, g_bytes_get_data(original, NULL), (gssize)g_bytes_get_size(original),
                        NULL);
    model = format_open(path, NULL);
    g_autoptr(PassResult) result = run_pass(model, "replace-empty-with-full");
    return !result->changed;
}

static int tear_down(G_GNUC_UNUSED void **state) {
    progress_reset();
    g_chmod(folder, 0700);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        g_unlink(file);
    }
    g_rmdir(folder);
    model_free(model);
    g_bytes_unref(original);
    g_free(folder);
    g_free(path);
    return 0;
}

static int count_files(void) {
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    int count = 0;
    while (g_dir_read_name(dir))
        count++;
    return count;
}

static bool original_is_whole(void) {
    g_autoptr(GBytes) now = read_file(path);
    return g_bytes_equal(now, original);
}

static bool save_fails_with(const char *destination, const char *why) {
    g_autoptr(GError) error = NULL;
    return !format_save(model, destination, &error) && strstr(error->message, why);
}

static void save(const char *destination) {
    g_autoptr(GError) error = NULL;
    format_save(model, destination, &error);
    assert_no_error(error);
}

/* Returns the wait status of a process that exits with 0 if `body` returns true. */
static int in_child(bool (*body)(void)) {
    pid_t child = fork();
    if (child == 0)
        _exit(!body());
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static bool save_without_room(void) {
    return setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000}) == 0 &&
           save_fails_with(path, "make room");
}

TEST(a_full_disk_leaves_the_original_and_nothing_else) {
    assert_int_equal(in_child(save_without_room), 0);
    assert_true(original_is_whole());
    assert_int_equal(count_files(), 1);
}

static bool save_without_permission(void) {
    return (geteuid() != 0 || setuid(NOBODY) == 0) && save_fails_with(path, "Permission denied");
}

TEST(a_read_only_folder_is_reported) {
    g_chmod(path, 0666);
    g_chmod(folder, 0555);
    assert_int_equal(in_child(save_without_permission), 0);
    assert_true(original_is_whole());
    assert_int_equal(count_files(), 1);
}

TEST(a_read_only_file_is_not_replaced) {
    g_chmod(path, 0444);
    g_chmod(folder, 0777);
    assert_int_equal(in_child(save_without_permission), 0);
    assert_true(original_is_whole());
}

TEST(ctrl_c_leaves_the_original_and_nothing_else) {
    g_autoptr(GError) error = NULL;
    progress_interrupt();
    assert_false(format_save(model, path, &error));
    assert_int_equal(error->code, ERROR_INTERRUPTED);
    assert_true(original_is_whole());
    assert_int_equal(count_files(), 1);
}

static bool die_while_writing(void) {
    Output *output = output_open(path, NULL);
    output_write(output, "half", 4, NULL);
    (void)fflush(output_stream(output));
    return raise(SIGKILL);
}

TEST(a_kill_leaves_the_original) {
    assert_true(WIFSIGNALED(in_child(die_while_writing)));
    assert_true(original_is_whole());
}

TEST(saving_over_the_open_file_keeps_undo_and_its_weights) {
    g_autofree char *edited = text_print(model);
    save(path);
    g_autoptr(Model) saved = format_open(path, NULL);
    assert_int_equal(count_op(saved, "aten.linear.default"), 0);

    history_go_to(model, 0);
    save(path);
    g_autoptr(Model) restored = format_open(path, NULL);
    g_autoptr(Model) fixture = open_fixture("pt2/empty_subgraph.pt2");
    g_autofree char *got = text_print(restored);
    g_autofree char *wanted = text_print(fixture);
    assert_string_equal(got, wanted);
    assert_string_not_equal(got, edited);
    assert_int_equal(count_files(), 1);
}

static void assert_no_mixture_is_saved(void) {
    g_autofree char *other = g_build_filename(folder, "other.pt2", NULL);
    g_autoptr(GError) error = NULL;
    assert_false(format_save(model, other, &error));
    assert_int_equal(error->code, ERROR_FILE_CHANGED);
    assert_int_equal(count_files(), 1);
}

TEST(a_shortened_file_is_noticed) {
    assert_int_equal(truncate(path, 100), 0);
    assert_no_mixture_is_saved();
}

TEST(a_rewritten_file_is_noticed) {
    int descriptor = open(path, O_WRONLY);
    assert_int_equal(pwrite(descriptor, "new", 3, 200), 3);
    /* The clock may not have ticked since the file was made. */
    futimens(descriptor, (struct timespec[]){{1, 0}, {1, 0}});
    close(descriptor);
    assert_no_mixture_is_saved();
}

TEST(a_link_and_the_mode_are_kept) {
    g_autofree char *link = g_build_filename(folder, "link.pt2", NULL);
    assert_int_equal(symlink("model.pt2", link), 0);
    g_chmod(path, 0640);
    save(link);
    GStatBuf status;
    g_stat(path, &status);
    assert_int_equal(status.st_mode & 0777, 0640);
    assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    assert_false(original_is_whole());
}

TEST(only_a_regular_file_is_replaced) {
    g_autofree char *fifo = g_build_filename(folder, "pipe", NULL);
    assert_int_equal(mkfifo(fifo, 0600), 0);
    assert_true(save_fails_with(fifo, "a pipe"));
    assert_true(save_fails_with(folder, "a folder"));
    assert_int_equal(count_files(), 2);
}

#define SAVING_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        SAVING_TEST(a_full_disk_leaves_the_original_and_nothing_else),
        SAVING_TEST(a_read_only_folder_is_reported),
        SAVING_TEST(a_read_only_file_is_not_replaced),
        SAVING_TEST(ctrl_c_leaves_the_original_and_nothing_else),
        SAVING_TEST(a_kill_leaves_the_original),
        SAVING_TEST(saving_over_the_open_file_keeps_undo_and_its_weights),
        SAVING_TEST(a_shortened_file_is_noticed),
        SAVING_TEST(a_rewritten_file_is_noticed),
        SAVING_TEST(a_link_and_the_mode_are_kept),
        SAVING_TEST(only_a_regular_file_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

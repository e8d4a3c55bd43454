/* The JSON reader under the .pt2 reader. */
#include "support/support.h"

#include "format/pt2/read/pull.h"
#include <math.h>

static Pull *pull_all(const char *text) {
    return pull_from_text(text, (Span){0, (uint32_t)strlen(text)});
}

static void assert_copies(const char *text) {
    g_autoptr(Pull) pull = pull_all(text);
    g_autoptr(GString) copy = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    pull_copy(pull, copy);
    pull_finish(pull, &error);
    assert_no_error(error);
    assert_string_equal(copy->str, text);
}

static void assert_refused(const char *text, const char *why) {
    g_autoptr(Pull) pull = pull_all(text);
    g_autoptr(GError) error = NULL;
    pull_skip(pull);
    assert_false(pull_finish(pull, &error));
    assert_contains(error->message, why);
}

TEST(pythons_words_are_numbers) {
    g_autoptr(Pull) pull = pull_all("[Infinity, -Infinity, NaN, \"-Infinity\", 1e-05]");
    pull_open(pull, PULL_ARRAY);
    assert_true(pull_double(pull) == INFINITY);
    assert_true(pull_bound(pull) == INT64_MIN);
    assert_true(isnan(pull_double(pull)));
    assert_true(pull_double(pull) == -INFINITY);
    assert_true(pull_double(pull) == 1e-05);
    assert_true(pull_finish(pull, NULL));
}

TEST(pythons_words_survive_wherever_a_block_ends) {
    for (int padding = 32700; padding < 32780; padding++) {
        g_autofree char *filler = g_strnfill(padding, 'x');
        g_autofree char *text = g_strdup_printf(
            "[\"%s NaN \\\" Infinity\", -Infinity, NaN, {\"NaN\": Infinity}]", filler);
        assert_copies(text);
    }
}

TEST(spans_are_exact_across_blocks) {
    g_autoptr(GString) text = g_string_new("[");
    for (int i = 0; i < 9000; i++)
        g_string_append_printf(text, "%s {\"n\":\r\n%d}", i ? "," : "", i);
    g_autoptr(Pull) pull = pull_all(g_string_append_c(text, ']')->str);
    int count = 0;
    PULL_ITEMS(pull) {
        uint32_t start = pull_start(pull);
        pull_skip(pull);
        g_autofree char *found = g_strndup(text->str + start, pull_end(pull) - start);
        g_autofree char *wanted = g_strdup_printf("{\"n\":\r\n%d}", count++);
        assert_string_equal(found, wanted);
    }
    assert_int_equal(count, 9000);
}

TEST(bad_text_is_refused) {
    g_autofree char *deep = g_strnfill(PULL_MAX_DEPTH + 1, '[');
    assert_refused(deep, "limit of 512");
    assert_refused("{\"a\": [1, 2", "cut off");
    assert_refused("{} {}", "malformed");
    assert_refused("", "cut off");
}

TEST(an_integer_must_fit) {
    g_autoptr(Pull) pull = pull_all("[9223372036854775807, 9223372036854775808]");
    pull_open(pull, PULL_ARRAY);
    assert_true(pull_int(pull) == INT64_MAX && !pull_failed(pull));
    pull_int(pull);
    assert_true(pull_failed(pull));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pythons_words_are_numbers),
        cmocka_unit_test(pythons_words_survive_wherever_a_block_ends),
        cmocka_unit_test(spans_are_exact_across_blocks),
        cmocka_unit_test(bad_text_is_refused),
        cmocka_unit_test(an_integer_must_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

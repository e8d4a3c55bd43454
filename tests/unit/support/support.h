/* cmocka, and what most unit tests need. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's macro would hide the function in base/error.h. */
#undef fail

#include "as_text.h"
#include "pass/runner.h"

/* Each of these fails the test, with the error's message, rather than return NULL. */
Model *parse_model(const char *text);
/* `name` is relative to tests/fixtures. */
Model *open_fixture(const char *name);
Value *value_named(const Model *model, const char *name);
PassResult *run_pass(Model *model, const char *spec);

char *fixture_path(const char *name);
/* Live nodes with this operator, in every graph. */
int count_op(const Model *model, const char *op);

#define assert_no_error(error) assert_string_equal((error) ? (error)->message : "", "")
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

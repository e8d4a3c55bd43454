#include "support/support.h"

static Sym parse(const char *text) {
    Sym size = sym_parse(text, NULL);
    assert_string_equal(size ? text : "(not parsed)", text);
    return size;
}

TEST(prints_a_canonical_form) {
    static const char *const cases[][2] = {
        {"Add(FloorDiv(Add(Symbol('s16', positive=True), Integer(-1)), Integer(2)), Integer(1))",
         "1 + (s16 - 1)//2"},
        {"(s + 1)//2", "1 + (s - 1)//2"},
        {"Mul(Integer(4), Pow(Symbol('s'), Integer(2)))", "4*s**2"},
        {"(a + b)*(a - b)", "a**2 - b**2"},
        {"(6*a*b + 3*a)//(2*b + 1)", "3*a"},
        {"(s//2)//3", "s//6"},
        {"2*(s//2)", "2*(s//2)"},
        {"-(s//2)", "-(s//2)"},
        {"(4*s + 5) % 4", "1"},
        {"floor(height/2 - 1/2) + 1", "1 + (height - 1)//2"},
        {"TruncToInt(Mul(Float('2.0', precision=53), ToFloat(s)))", "2*s"},
        {"int(s*0.5)", "math.trunc(0.5*s)"},
        {"GreaterThan(Symbol('u0'), Integer(0))", "0 <= u0"},
        {"Max(Integer(1), s)", "max(1, s)"},
        {"Symbol('batch size')", "'batch size'"},
        {"-7//2", "-4"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = sym_to_string(parse(cases[i][0]));
        assert_string_equal(text, cases[i][1]);
    }
}

TEST(refuses_what_it_cannot_hold) {
    g_autofree char *deep = g_strnfill(100000, '(');
    const char *const wrong[] = {
        "",       "s +", "1//0", "s % 0", "(s", "9223372036854775807 + 1", "(a + b + c + d)**30",
        "int_oo", deep};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        assert_null(sym_parse(wrong[i], NULL));
}

/* Builds an expression, and works out its value at a = `at[0]`, b = `at[1]` with plain integers. */
static Sym random_size(GRand *random, int depth, const int64_t *at, int64_t *value) {
    int choice = g_rand_int_range(random, 0, depth > 0 ? 10 : 3);
    if (choice < 3) {
        *value = choice < 2 ? at[choice] : g_rand_int_range(random, -6, 13);
        return choice < 2 ? sym_symbol(choice ? "b" : "a") : sym_int(*value);
    }
    int64_t x, y;
    Sym left = random_size(random, depth - 1, at, &x),
        right = random_size(random, depth - 1, at, &y);
    choice = y == 0 && (choice == 6 || choice == 7) ? 3 : choice;
    int64_t quotient = y == 0 ? 0 : x / y - (x % y != 0 && (x < 0) != (y < 0));
    *value = (int64_t[]){
        x + y, x - y, x * y, quotient, x - quotient * y, MIN(x, y), MAX(x, y)}[choice - 3];
    Sym (*const operations[])(Sym, Sym) = {sym_add, sym_sub, sym_mul, sym_floor_div,
                                           sym_mod, sym_min, sym_max};
    return operations[choice - 3](left, right);
}

TEST(random_expressions_keep_their_value) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        int64_t at[] = {g_rand_int_range(random, 0, 20), g_rand_int_range(random, 2, 200)}, wanted,
                got;
        g_autoptr(Ranges) ranges = ranges_new();
        ranges_set(ranges, sym_symbol("a"), &(Range){0, 19, true, at[0]});
        ranges_set(ranges, sym_symbol("b"), &(Range){2, RANGE_NO_MAX, true, at[1]});
        Sym size = random_size(random, 3, at, &wanted);
        g_autofree char *text = sym_to_string(size);
        assert_true(range_example(ranges, size, &got));
        assert_int_equal(got, wanted);
        assert_true(range_example(ranges, range_simplify(ranges, size), &got));
        assert_int_equal(got, wanted);
        assert_ptr_equal(parse(text), size);
        assert_true(range_of(ranges, size).min <= wanted && wanted <= range_of(ranges, size).max);
        Truth truth = range_decide(ranges, sym_le(size, sym_symbol("b")));
        assert_int_not_equal(truth, wanted <= at[1] ? TRUTH_NEVER : TRUTH_ALWAYS);
    }
}

TEST(ranges_decide_conditions) {
    static const struct {
        const char *condition;
        Truth truth;
    } cases[] = {
        {"s <= s*s", TRUTH_ALWAYS},
        {"s//2 < s", TRUTH_ALWAYS},
        {"min(s, t) <= s", TRUTH_ALWAYS},
        {"max(1, s) == s", TRUTH_ALWAYS},
        {"s == 1", TRUTH_NEVER},
        {"2*(s//2) == s", TRUTH_MAYBE},
        {"t <= 9223372036854775807", TRUTH_ALWAYS},
        {"t == 0", TRUTH_MAYBE},
        {"int(s*0.5) > 0", TRUTH_ALWAYS},
    };
    g_autoptr(Ranges) ranges = ranges_new();
    ranges_set(ranges, sym_symbol("s"), &(Range){2, RANGE_NO_MAX});
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(range_decide(ranges, parse(cases[i].condition)) == cases[i].truth
                                ? ""
                                : cases[i].condition,
                            "");
    assert_true(range_same(ranges, parse("s//2 + (s + 1)//2"), parse("s")));
    assert_false(range_same(ranges, parse("min(s, 64)"), parse("s")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prints_a_canonical_form),
        cmocka_unit_test(refuses_what_it_cannot_hold),
        cmocka_unit_test(random_expressions_keep_their_value),
        cmocka_unit_test(ranges_decide_conditions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

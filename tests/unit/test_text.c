#include "support/support.h"

#include "format/text/text.h"
#include "ir/edit.h"
#include "ir/weights/tensor.h"

static char *read_everything(void) {
    g_autofree char *path = fixture_path("text/everything.dsg");
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static char *reprint(const char *text) {
    g_autoptr(Model) model = parse_model(text);
    return text_print(model);
}

TEST(every_form_prints_as_it_was_written) {
    g_autofree char *text = read_everything();
    g_autofree char *printed = reprint(text);
    assert_string_equal(printed, text);
}

TEST(every_form_means_what_it_says) {
    g_autofree char *text = read_everything();
    g_autoptr(Model) model = parse_model(text);
    const Value *w = value_named(model, "w"), *cache = value_named(model, "cache");
    float stored[4];
    int64_t counts[2];
    assert_true(storage_read(w->storage, 0, sizeof stored, stored, NULL));
    assert_true(stored[0] == 1.0F && stored[2] == 0.1F);
    assert_ptr_equal(value_named(model, "tied")->storage, w->storage);
    assert_true(tensor_read_ints(cache->type, cache->storage, 0, 2, counts, NULL));
    assert_true(counts[0] == INT64_MIN && counts[1] == 7 && value_is_written_back(cache));
    assert_contains(value_named(model, "big")->storage->unreadable, "leaves its values out");

    const Node *pair = value_named(model, "z")->producer;
    assert_ptr_equal(pair->args[0].arg.use.value->producer->graph, pair->graph);
    assert_ptr_equal(pair->args[1].arg.use.value->producer->graph, pair->graph->parent);
    assert_true(sym_is(value_named(model, "0")->type->content[0], -1));
    assert_non_null(value_named(model, "c")->storage);
    assert_ptr_equal(value_named(model, "/in/x:0\x1b[2J\xff")->type->sizes[0],
                     sym_symbol("batch size"));
}

TEST(what_is_left_out_is_filled_in) {
    g_autofree char *printed = reprint("input x: f32[s0, 3, 2, 2]{channels_last}\n"
                                       "constant half: f16[2, 2] = 0.5\n"
                                       "constant grid: i8[2, 2] = [[1, 2], [3, 4]]\n"
                                       "y = aten.permute.default(x, [0, 2, 3, 1]) @module(a.b)\n"
                                       "stated: ? = aten.relu.default(y)\n"
                                       "output y\n");
    assert_contains(printed, "module a\nmodule a.b in a\n\nprogram model aten\n");
    assert_contains(printed, "x: f32[s0, 3, 2, 2]{12, 1, 6, 3}\n");
    assert_contains(printed, "half: f16[2, 2]{2, 1} = [0.5, 0.5, 0.5, 0.5]\n");
    assert_contains(printed, "grid: i8[2, 2]{2, 1} = [1, 2, 3, 4]\n");
    assert_contains(printed, "y: f32[s0, 2, 2, 3]{12, 6, 3, 1} = aten.permute.default(x, dims=[");
    assert_contains(printed, "stated: ? =");
}

TEST(variadic_inputs_need_no_brackets) {
    g_autofree char *printed =
        reprint("program m onnx\ninput a: f32[2]\nc = onnx.Concat(a, a, axis=0)\noutput c");
    assert_contains(printed, "c: f32[4] = onnx.Concat([a, a], axis=0)\n");
}

TEST(a_file_as_editors_save_it_reads_the_same) {
    const char *messy = "\xef\xbb\xbf# a note\r\n\r\ndimscope 1\r\n\tinput x : f32[ 2 ,3 ]  # x\r\n"
                        "\r\noutput x";
    g_autofree char *printed = reprint(messy);
    g_autofree char *clean = reprint("input x: f32[2, 3]\noutput x\n");
    assert_string_equal(printed, clean);
    assert_true(text_recognize((const uint8_t *)messy, strlen(messy)));
    assert_false(text_recognize((const uint8_t *)"dimscope is a tool", 18));
    assert_false(text_recognize((const uint8_t *)"dimscope 1", 8));
}

TEST(errors_give_line_column_and_cause) {
    static const char *const cases[][2] = {
        {"dimscope 2", "1:10: text graphs of version 2 need a newer"},
        {"input x: f33[2]", "1:10: 'f33' is not a dtype"},
        {"input x: f32[2\n", "1:15: expected ',' or ']', found the end of the line"},
        {"input x: f32[-1]", "1:14: a size cannot be negative"},
        {"input x: f32[2 +]", "1:14: expected a size"},
        {"input x: f32[2, 3]{1}", "1:19: expected one stride for each dim"},
        {"input x: f32[2, 3]{order=[1, 1]}", "1:26: a dim order names each"},
        {"input x: f32[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "1:46: this list holds at most 16"},
        {"input `é`: ?\ninput `é`: ?", "2:7: 'é' is already defined"},
        {"input `é`: ? oops", "1:14: expected the end of the line, found 'oops'"},
        {"\n\ny = aten.relu.default(x)", "3:23: no value named 'x'"},
        {"input x: f32[2]\ny = aten.clamp.default(x, mn=0)",
         "2:27: aten.clamp.default has no argument 'mn' (self, min, max)"},
        {"input x: ?\ny = f.g(f.h(x))", "2:9: calls do not nest"},
        {"constant c: u8[2] = [1, 256]", "1:25: this number does not fit in uint8"},
        {"constant c: f32[2] = [1]", "1:22: expected 2 values, found 1"},
        {"constant c: f32[999, 999] = 0", "1:29: values need a static shape of at most 65536"},
        {"f.g(\"open)", "1:5: this \" is not closed"},
        {"f.g(99999999999999999999)", "1:5: this integer does not fit"},
        {"f.g(graph(b))\noutput", "2:1: expected the body: a line 'graph b {'"},
        {"y = f.g(graph(b))\ngraph b {\noutput y\n}", "3:8: no value named 'y'"},
        {"f.g(graph(b))\ngraph b {\noutput", "3:7: expected '}'"},
        {"}", "1:1: this '}' ends no graph"},
        {"dimscope 1\ninput x: f32[2]\n", "3:1: the graph 'model' ends without an 'output' line"},
        {"output\ninput x", "2:1: the graph 'model' has already ended"},
        {"symbol s: 4..2", "1:8: this range is empty"},
        {"# caf\xe9\n", "1:6: this is not UTF-8"},
        {"f.g([[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "brackets nest deeper than 32"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(text_parse(cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

TEST(bodies_nest_only_so_deep) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < 2 * MAX_NESTING; i++)
        g_string_append(text, "f.g(graph(b))\ngraph b {\n");
    g_autoptr(GError) error = NULL;
    assert_null(text_parse(text->str, &error));
    assert_contains(error->message, "graphs nest deeper than 64");
}

TEST(any_name_survives_and_prints_harmlessly) {
    static const char *const pieces[] = {"a", "0",    ".", " ",    "`",   "\"",   "\\", "\n",
                                         "#", "\x1b", "é", "\xff", "min", "none", "_",  "\u202e",
                                         "-", ")",    ",", ":",    "oo",  "inf",  "\r", "bounded"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (int i = g_rand_int_range(random, 1, 4); i > 0; i--)
            g_string_append(name, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(Model) model = parse_model("input x: ?\noutput x");
        Value *x = value_named(model, "x");
        Sym sizes[] = {sym_add(sym_symbol(name->str), sym_symbol("b")), sym_symbol(name->str)};
        journal_begin(model);
        assert_true(edit_rename(x, name->str, NULL));
        edit_set_type(x, type_with_order(type_tensor(DTYPE_INT8, 2, sizes), NULL, NULL), false);
        journal_commit(model, "rename");

        g_autofree char *printed = text_print(model);
        assert_true(g_utf8_validate(printed, -1, NULL));
        assert_null(strpbrk(printed, "\x1b\r"));
        assert_null(strstr(printed, "\u202e"));
        g_autoptr(Model) again = parse_model(printed);
        assert_ptr_equal(value_named(again, name->str)->type, x->type);
    }
}

TEST(damaged_text_fails_cleanly_or_prints_stably) {
    g_autofree char *whole = read_everything();
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int length = (int)strlen(whole);
    for (int round = 0; round < 1000; round++) {
        g_autoptr(GString) text = g_string_new(whole);
        int at = g_rand_int_range(random, 0, length - 8);
        if (round % 2)
            g_string_erase(text, at, g_rand_int_range(random, 1, 8));
        else
            text->str[at] = whole[g_rand_int_range(random, 0, length)];
        g_autoptr(GError) error = NULL;
        g_autoptr(Model) model = text_parse(text->str, &error);
        if (!model) {
            assert_true(g_regex_match_simple("^\\d+:\\d+: .", error->message, G_REGEX_RAW, 0));
            continue;
        }
        g_autofree char *first = text_print(model);
        g_autofree char *second = reprint(first);
        assert_string_equal(first, second);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_prints_as_it_was_written),
        cmocka_unit_test(every_form_means_what_it_says),
        cmocka_unit_test(what_is_left_out_is_filled_in),
        cmocka_unit_test(variadic_inputs_need_no_brackets),
        cmocka_unit_test(a_file_as_editors_save_it_reads_the_same),
        cmocka_unit_test(errors_give_line_column_and_cause),
        cmocka_unit_test(bodies_nest_only_so_deep),
        cmocka_unit_test(any_name_survives_and_prints_harmlessly),
        cmocka_unit_test(damaged_text_fails_cleanly_or_prints_stably),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

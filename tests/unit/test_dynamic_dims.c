#include "support/support.h"
#include "support/table.h"

#include "format/text/text.h"

static void assert_type(const Model *model, const char *name, const char *wanted) {
    g_autofree char *text = type_to_string(value_named(model, name)->type);
    assert_string_equal(text, wanted);
}

static Model *after(const char *text, const char *spec) {
    Model *model = parse_model(text);
    pass_result_free(run_pass(model, spec));
    return model;
}

static void assert_refused(const char *text, const char *spec, const char *reason) {
    g_autoptr(Model) model = parse_model(text);
    g_autoptr(GError) error = NULL;
    g_autofree char *before = text_print(model);
    assert_null(pass_run(model, spec, &error));
    assert_contains(error->message, reason);
    g_autofree char *now = text_print(model);
    assert_string_equal(now, before);
}

TEST(the_vote_agrees_with_the_table) {
    g_autoptr(GPtrArray) rows = read_table("batch_dims.tsv");
    assert_int_equal(rows->len, 400);
    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        g_auto(GStrv) shapes = g_strsplit(g_strdelimit(row[0], "x", ','), " ", -1);
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) got = g_string_new(NULL);
        for (int k = 0; shapes[k]; k++)
            g_string_append_printf(text, "input x%d: f32[%s]\n", k, shapes[k]);
        g_autofree char *spec = g_strdup_printf(
            "detect-dynamic-dims can_non_first_dim_be_dynamic=%s can_value_one_be_dynamic=%s",
            row[1], row[2]);
        g_autoptr(Model) model = after(g_string_append(text, "output x0\n")->str, spec);
        for (const Node *node = model_program(model, 0)->graph->first; node->n_results;
             node = node->next) {
            int dim = node_result(node)->type->rank - 1;
            while (dim >= 0 && !sym_is_dynamic(node_result(node)->type->sizes[dim]))
                dim--;
            g_string_append_printf(got, "%s%d", got->len ? "," : "", dim);
        }
        assert_string_equal(g_str_equal(got->str, row[3]) ? row[0] : got->str, row[0]);
    }
}

TEST(the_last_dim_can_be_ruled_out) {
    static const char text[] = "input a: f32[2, 6]\ninput b: f32[3, 6]\noutput a, b\n";
    g_autoptr(Model) any = after(text, "detect-dynamic-dims");
    g_autoptr(Model) not_last =
        after(text, "detect-dynamic-dims can_last_dim_be_dynamic=false name=n");
    g_autoptr(Model) dry = after(text, "detect-dynamic-dims dry_run");
    assert_type(any, "b", "f32[3, batch]");
    assert_type(not_last, "a", "f32[n, 6]");
    assert_int_equal(history_length(dry), 0);
}

TEST(a_dim_is_followed_by_place_and_not_by_value) {
    g_autoptr(Model) model = after("input x: f32[4, 4, 3]\n"
                                   "t = aten.permute.default(x, [1, 0, 2])\n"
                                   "m = aten.reshape.default(t, [16, 3])\n"
                                   "r = aten.relu.default(m)\n"
                                   "s = aten.view.default(r, [4, 4, 3])\n"
                                   "z = aten.zeros.default([4, 4, 3])\n"
                                   "y = aten.add.Tensor(s, z)\n"
                                   "output y\n",
                                   "detect-dynamic-dims");
    assert_type(model, "m", "f32[4*batch, 3]");
    assert_type(model, "s", "f32[4, batch, 3]");
    assert_type(model, "z", "f32[4, batch, 3]");
}

TEST(equal_parts_stay_equal) {
    g_autoptr(Model) model = after("input x: f32[4, 6]\n"
                                   "c = aten.cat.default([x, x])\n"
                                   "[a, b] = aten.split_with_sizes.default(c, [4, 4])\n"
                                   "[d, e] = aten.split.Tensor(c, 4)\n"
                                   "output b, e\n",
                                   "detect-dynamic-dims");
    assert_type(model, "b", "f32[batch, 6]");
    assert_type(model, "e", "f32[batch, 6]");
    assert_refused("input x: f32[4, 6]\n[a, b] = aten.split.Tensor(x, 2)\noutput a\n",
                   "detect-dynamic-dims", "aten.split.Tensor");
}

TEST(interleaved_copies_are_the_inner_factor) {
    g_autoptr(Model) model = after("input x: f32[2, 3]\n"
                                   "r = aten.repeat_interleave.self_int(x, 2, 0, output_size=4)\n"
                                   "v = aten.view.default(r, [2, 2, 3])\n"
                                   "output v\n",
                                   "detect-dynamic-dims");
    assert_type(model, "r", "f32[2*batch, 3]");
    assert_type(model, "v", "f32[batch, 2, 3]");
}

TEST(grids_and_identities_follow) {
    g_autoptr(Model) model =
        after("input x: f32[4, 3, 5, 6]\n"
              "input theta: f32[4, 2, 3]\n"
              "input scores: f32[4, 3]\n"
              "g = aten.affine_grid_generator.default(theta, [4, 3, 5, 6], false)\n"
              "y = aten.grid_sampler_2d.default(x, g, 0, 0, false)\n"
              "t = aten.t.default(scores)\n"
              "m = aten.mm.default(scores, t)\n"
              "e = aten.eye.default(4)\n"
              "d = aten.sub.Tensor(m, e)\n"
              "output y, d\n",
              "detect-dynamic-dims mix_rows");
    assert_type(model, "g", "f32[batch, 5, 6, 2]");
    assert_type(model, "e", "f32[batch, batch]");
}

TEST(a_bare_squeeze_starts_the_range_at_two) {
    static const char text[] = "input x: f32[4, 1]\ny = aten.squeeze.default(x)\noutput y\n";
    g_autoptr(Model) model = after(text, "detect-dynamic-dims");
    assert_type(model, "y", "f32[batch]");
    assert_int_equal(range_of(model_program(model, 0)->ranges, sym_symbol("batch")).min, 2);
    assert_refused(text, "detect-dynamic-dims min=1", "batch != 1");
    assert_refused(text, "detect-dynamic-dims min=-1", "negative");
    assert_refused(text, "detect-dynamic-dims name=", "empty");
}

TEST(onnx_slices_of_several_axes_and_equal_splits_follow) {
    g_autoptr(Model) model = after("program model onnx opset 13\n"
                                   "input x: f32[4, 6]\n"
                                   "constant starts: i64[2] = [0, 0]\n"
                                   "constant ends: i64[2] = [4, 3]\n"
                                   "constant halves: i64[2] = [4, 4]\n"
                                   "s = onnx.Slice(x, starts, ends)\n"
                                   "c = onnx.Concat(x, x, axis=0)\n"
                                   "a, b = onnx.Split(c, halves)\n"
                                   "output s, b\n",
                                   "detect-dynamic-dims");
    assert_type(model, "s", "f32[batch, 3]");
    assert_type(model, "b", "f32[batch, 6]");
}

TEST(onnx_sizes_in_attributes_follow) {
    g_autoptr(Model) model = after("program model onnx opset 9\n"
                                   "input x: f32[4, 6]\n"
                                   "s = onnx.Slice(x, starts=[0, 0], ends=[4, 3])\n"
                                   "c = onnx.Concat(x, x, axis=0)\n"
                                   "a, b = onnx.Split(c, split=[4, 4])\n"
                                   "output s, b\n",
                                   "detect-dynamic-dims");
    assert_type(model, "s", "f32[batch, 3]");
    assert_type(model, "b", "f32[batch, 6]");
}

TEST(onnx_image_sizes_follow) {
    g_autoptr(Model) model =
        after("program model onnx opset 20\n"
              "input x: f32[4, 3, 2, 2]\n"
              "input places: i64[4, 3, 2, 2]\n"
              "input theta: f32[4, 2, 3]\n"
              "constant some: i64[3] = [4, 8, 8]\n"
              "constant all: i64[4] = [4, 3, 4, 4]\n"
              "r = onnx.Resize(x, sizes=some, axes=[0, 2, 3])\n"
              "u = onnx.MaxUnpool(x, places, all, kernel_shape=[2, 2], strides=[2, 2])\n"
              "g = onnx.AffineGrid(theta, all)\n"
              "y = onnx.GridSample(x, g)\n"
              "output r, u, y\n",
              "detect-dynamic-dims");
    assert_type(model, "r", "f32[batch, 3, 8, 8]");
    assert_type(model, "u", "f32[batch, 3, 4, 4]");
    assert_type(model, "g", "f32[batch, 4, 4, 2]");
}

TEST(an_index_that_counts_through_the_batch_follows) {
    g_autoptr(Model) model = after("input x: f32[1, 5, 3]\n"
                                   "input last: i64[1]\n"
                                   "rows = aten.arange.default(1)\n"
                                   "y = aten.index.Tensor(x, [rows, last])\n"
                                   "column = aten.unsqueeze.default(rows, 1)\n"
                                   "steps = aten.arange.default(5)\n"
                                   "z = aten.index.Tensor(x, [column, steps])\n"
                                   "output y, z\n",
                                   "detect-dynamic-dims");
    assert_type(model, "rows", "i64[batch]");
    assert_type(model, "z", "f32[batch, 5, 3]");
}

TEST(an_instance_norm_exported_at_one_keeps_its_items_apart) {
    g_autoptr(Model) model = after(
        "input x: f32[1, 3, 5]\n"
        "parameter w: f32[3]\n"
        "r = aten.repeat.default(w, [1])\n"
        "v = aten.view.default(x, [1, 3, 5])\n"
        "n, mean, spread = aten._native_batch_norm_legit.no_stats(v, r, r, true, 0.1, 1e-05)\n"
        "y = aten.view.default(n, [1, 3, 5])\n"
        "output y\n",
        "detect-dynamic-dims");
    assert_type(model, "v", "f32[1, 3*batch, 5]");
    assert_type(model, "r", "f32[3*batch]");
    assert_type(model, "y", "f32[batch, 3, 5]");
}

TEST(a_batch_of_one_is_not_guessed_into_a_sum) {
    assert_refused("input x: f32[1, 4, 6]\n"
                   "p = aten.permute.default(x, [1, 2, 0])\n"
                   "a = aten.reshape.default(p, [1, 4, 6])\n"
                   "b = aten.permute.default(a, [0, 2, 1])\n"
                   "y = aten.bmm.default(a, b)\n"
                   "output y\n",
                   "detect-dynamic-dims", "export at a larger size");
}

TEST(stated_sizes_follow_through_splits_tiles_and_gathers) {
    g_autoptr(Model) model = parse_model("input x: i64[2, 3]\n"
                                         "parameter row: i64[3]\n"
                                         "flat = aten.arange.default(6)\n"
                                         "grid = aten.view.default(flat, [2, 3])\n"
                                         "a = aten.add.Tensor(x, grid)\n"
                                         "line = aten.view.default(a, [6])\n"
                                         "rows = aten.repeat.default(row, [2])\n"
                                         "b = aten.add.Tensor(line, rows)\n"
                                         "table = aten.expand.default(row, [2, 3])\n"
                                         "c = aten.gather.default(table, 1, x)\n"
                                         "loose = aten.zeros.default([2])\n"
                                         "output b, c, loose\n");
    g_autoptr(PassResult) result = run_pass(model, "detect-dynamic-dims mix_rows=true");
    assert_type(model, "flat", "i64[3*batch]");
    assert_type(model, "rows", "i64[3*batch]");
    assert_type(model, "table", "i64[batch, 3]");
    assert_contains(result->notes->pdata[1], "left the first size of loose");
}

TEST(a_state_is_followed_through_slice_and_squeeze) {
    g_autoptr(Model) model = after("input x: f32[2, 6]\n"
                                   "states = aten.zeros.default([4, 2, 6])\n"
                                   "layer = aten.slice.Tensor(states, 0, 2, 3)\n"
                                   "state = aten.squeeze.dims(layer, [0])\n"
                                   "y = aten.add.Tensor(x, state)\n"
                                   "output y\n",
                                   "detect-dynamic-dims");
    assert_type(model, "states", "f32[4, batch, 6]");
}

TEST(a_size_of_one_that_broadcasts_stays) {
    g_autoptr(Model) model = after("input x: f32[1, 3]\n"
                                   "bias = aten.ones.default([1, 3])\n"
                                   "edge = aten.ones.default([1, 1])\n"
                                   "a = aten.add.Tensor(x, bias)\n"
                                   "y = aten.cat.default([a, edge], 1)\n"
                                   "output y\n",
                                   "detect-dynamic-dims");
    assert_type(model, "bias", "f32[1, 3]");
    assert_type(model, "edge", "f32[batch, 1]");
}

TEST(samples_share_symbols_where_dims_vary_together) {
    static const char text[] = "input a: f32[2, 5]\ninput b: f32[5, 2, 2]\noutput a, b\n";
    static const char *const spellings[] = {"8x9,9x8x2", "'8,9;9,8,2'", "'b=[9, 8, 2] a=[8, 9]'",
                                            "'8x9 9x8x2'"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *spec = g_strconcat("detect-dynamic-dims samples=", spellings[i], NULL);
        g_autoptr(Model) model = after(text, spec);
        assert_type(model, "b", "f32[dim1, dim, 2]");
        Range range = range_of(model_program(model, 0)->ranges, sym_symbol("dim1"));
        assert_true(range.min == 5 && range.max == 9);
    }
    assert_refused(text, "detect-dynamic-dims samples=8x9", "1 shapes are given for 2 inputs");
    assert_refused(text, "detect-dynamic-dims samples=8x9,9x8", "does not fit b");
}

TEST(what_blocks_a_dim_is_named) {
    assert_refused(
        "input x: f32[4, 3]\nparameter w: f32[4, 3]\ny = aten.add.Tensor(x, w)\noutput y\n",
        "detect-dynamic-dims", "y (aten.add.Tensor) would work only where batch == 4");
    assert_refused("input x: f32[4, 3]\ny = aten.view.default(x, [2, 2, 3])\noutput y\n",
                   "detect-dynamic-dims", "y (aten.view.default)");
    assert_refused("input x: f32[4, 3]\ny: f32[4] = my.op.default(x)\noutput y\n",
                   "detect-dynamic-dims", "y (my.op.default) has no inference rule");
    assert_refused("input x: f32[4, 3]\ny = aten.select.int(x, 0, 2)\noutput y\n",
                   "detect-dynamic-dims", "y (aten.select.int)");
    assert_refused("input x: f32[4, 3]\ny = aten.as_strided.default(x, [2], [5])\noutput y\n",
                   "detect-dynamic-dims", "storage at fixed places");
    assert_refused("input x: f32[4, 3]\noutput x\n", "detect-dynamic-dims max=3",
                   "has to hold that");
}

TEST(an_unstated_range_is_fitted_to_the_graph) {
    g_autoptr(Model) model = after("input x: f32[1, 9]\n"
                                   "parameter table: f32[1, 77]\n"
                                   "rows = aten.slice.Tensor(table, 1, 0, 9)\n"
                                   "a = aten.add.Tensor(x, rows)\n"
                                   "y = aten.select.int(a, 1, 4)\n"
                                   "output y\n",
                                   "set-dim dim=1 name=steps");
    Range range = range_of(model_program(model, 0)->ranges, sym_symbol("steps"));
    assert_true(range.min == 5 && range.max == 77);
}

static const char bounded[] = "symbol s: 2..16 example 4\n"
                              "guard \"not eighteen\" means s != 18\n"
                              "input x: f32[s, 3]\n"
                              "parameter table: f32[17, 3]\n"
                              "n = aten.sym_size.int(x, 0)\n"
                              "rows = aten.slice.Tensor(table, 0, 0, n)\n"
                              "y: f32[s, 3] = my.op.default(x, rows)\n"
                              "output y\n";

TEST(a_symbol_is_renamed_even_through_unknown_operators) {
    g_autoptr(Model) model = after(bounded, "set-dim input=x dim=0 name=rows max=17");
    g_autofree char *text = text_print(model);
    assert_type(model, "y", "f32[rows, 3]");
    assert_contains(text, "symbol rows: 2..17 example 4");
    assert_contains(text, "rows != 18");
}

TEST(a_fixed_symbol_leaves_no_size_arithmetic) {
    g_autoptr(Model) model = after(bounded, "set-dim symbol=s value=5");
    assert_type(model, "rows", "f32[5, 3]");
    assert_int_equal(count_op(model, "aten.sym_size.int"), 0);
    assert_refused(bounded, "set-dim symbol=s value=17", "s lies in 2..16");
}

TEST(a_range_is_widened_only_as_far_as_the_graph_works) {
    assert_refused(bounded, "set-dim symbol=s max=18", "guard not eighteen");
    assert_refused(bounded, "set-dim symbol=s min=19 max=40",
                   "rows (aten.slice.Tensor) works only where");
    assert_refused(bounded, "set-dim symbol=t max=4", "there is no symbol 't'");
}

TEST(an_assertion_on_data_bounds_a_size) {
    static const char text[] = "symbol s: 2..15 example 3\n"
                               "symbol u0: 0..30\n"
                               "input x: f32[s]\n"
                               "input at: i64[]\n"
                               "n = aten.sym_size.int(x, 0)\n"
                               "start: int(u0) = aten.item.default(at)\n"
                               "end = operator.add(start, n)\n"
                               "fits = operator.le(end, 32)\n"
                               "aten._assert_scalar.default(fits, \"too long\")\n"
                               "output x\n";
    model_free(after(text, "set-dim symbol=s max=32"));
    assert_refused(text, "set-dim symbol=s max=33", "asserts s + u0 <= 32, so s is at most 32");
    assert_refused(text, "set-dim symbol=s max=none", "at most 32");
    assert_refused(text, "set-dim symbol=s value=40", "asserts s + u0 <= 32");
}

TEST(the_node_that_mixes_rows_is_named) {
    static const char *const mixers[] = {
        "m = aten.softmax.int(x, 0)",
        "m = aten.cumsum.default(x, 0)",
        "m = aten.flip.default(x, [0])",
        "m = aten.mean.dim(x, [0], true)",
        "m = aten.constant_pad_nd.default(x, [0, 0, 1, -1])",
        "m = aten.linear.default(x, x)",
        "m = aten.einsum.default(\"ab,ac->bc\", [x, x])",
        "m = aten.batch_norm.default(x, none, none, none, none, true, 0.1, 0.1, false)",
        "m = aten.layer_norm.default(x, [4, 3])",
        ("t = aten.t.default(x)\nf = aten.reshape.default(t, [12])\n"
         "g = aten.reshape.default(x, [12])\nm = aten.add.Tensor(f, g)"),
        "r = aten.arange.default(4)\ns = aten.add.Tensor(r, -1)\nm = aten.index.Tensor(x, [s])",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mixers); i++) {
        g_autofree char *text = g_strdup_printf(
            "input x: f32[4, 3]\n%s\ny = aten.relu.default(m)\noutput y\n", mixers[i]);
        assert_refused(text, "detect-dynamic-dims", "dynamic: m (aten.");
    }
    model_free(after("input x: f32[4, 3]\nunused = aten.sum.default(x)\noutput x\n",
                     "detect-dynamic-dims"));
}

TEST(a_flat_gather_has_to_count_through_the_rows) {
    static const char head[] = "program model onnx opset 18\n"
                               "constant zero: i64[] = [0]\n"
                               "constant one: i64[] = [1]\n"
                               "constant four: i64[] = [4]\n"
                               "constant last: i64[1] = [-1]\n"
                               "constant at: i64[1, 4] = [0, 1, 2, 3]\n"
                               "input x: f32[1, 4]\n"
                               "flat = onnx.Reshape(x, last)\n";
    g_autofree char *baked = g_strconcat(head, "y = onnx.Gather(flat, at)\noutput y\n", NULL);
    g_autofree char *counted = g_strconcat(head,
                                           "s = onnx.Shape(x)\n"
                                           "n = onnx.Gather(s, zero)\n"
                                           "rows = onnx.Range(zero, n, one)\n"
                                           "column = onnx.Unsqueeze(rows, last)\n"
                                           "starts = onnx.Mul(column, four)\n"
                                           "places = onnx.Add(at, starts)\n"
                                           "y = onnx.Gather(flat, places)\noutput y\n",
                                           NULL);
    assert_refused(baked, "detect-dynamic-dims", "y (onnx.Gather) indexes the rows");
    assert_refused(baked, "detect-dynamic-dims samples=2x4", "y (onnx.Gather) indexes the rows");
    g_autoptr(Model) model = after(counted, "detect-dynamic-dims");
    assert_type(model, "y", "f32[batch, 4]");
}

TEST(a_size_given_at_run_time_is_not_overwritten) {
    static const char text[] = "program model onnx opset 18\n"
                               "input x: f32[2, 1]\n"
                               "input size: i64[2]\n"
                               "y: f32[2, 5] = onnx.Expand(x, size)\n"
                               "output y\n";
    assert_refused(text, "detect-dynamic-dims", "y (onnx.Expand)");
    g_autoptr(Model) model = after(text, "set-dim input=x");
    assert_int_equal(value_named(model, "size")->n_uses, 1);
}

TEST(a_batch_that_is_baked_into_a_dynamic_model_is_repaired) {
    static const char head[] = "program model onnx opset 18\n"
                               "constant s: i64[2] = [4, -1]\n"
                               "constant w: f32[6, 5] = ...\n"
                               "input x: f32[n, 2, 3]\n"
                               "r = onnx.Reshape(x, s)\n";
    g_autofree char *pinned = g_strconcat(head, "y = onnx.MatMul(r, w)\noutput y\n", NULL);
    g_autofree char *loose = g_strconcat(head, "output r\n", NULL);
    g_autoptr(Model) repaired = after(pinned, "detect-dynamic-dims");
    g_autoptr(Model) left = after(loose, "detect-dynamic-dims");
    g_autoptr(Model) told = after(loose, "detect-dynamic-dims baked=4");
    assert_type(repaired, "y", "f32[n, 5]");
    assert_int_equal(history_length(left), 0);
    assert_type(told, "r", "f32[n, 6]");
}

TEST(a_scalar_that_equals_the_size_gets_a_note) {
    g_autoptr(Model) model = parse_model("input x: f32[4, 3]\n"
                                         "a = aten.div.Tensor(x, 4)\n"
                                         "b = aten.mul.Tensor(a, 0.25)\n"
                                         "c = aten.mul.Tensor(b, 3)\n"
                                         "output c\n");
    g_autoptr(PassResult) result = run_pass(model, "detect-dynamic-dims");
    assert_contains(result->notes->pdata[1], "left the scalar in a, b as it is");
}

TEST(a_static_batch_becomes_another_in_one_step) {
    g_autoptr(Model) model = after("input x: f32[1, 6]\n"
                                   "input mask: f32[1, 6]\n"
                                   "m = aten.mul.Tensor(x, mask)\n"
                                   "y = aten.view.default(m, [1, 2, 3])\n"
                                   "output y\n",
                                   "set-dim value=4");
    assert_type(model, "mask", "f32[4, 6]");
    assert_type(model, "y", "f32[4, 2, 3]");
    assert_null(ranges_find(model_program(model, 0)->ranges, sym_symbol("batch")));
    assert_refused("input x: f32[1, 6]\ny = aten.softmax.int(x, 0)\noutput y\n", "set-dim value=4",
                   "y (aten.softmax.int) works across the rows");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vote_agrees_with_the_table),
        cmocka_unit_test(the_last_dim_can_be_ruled_out),
        cmocka_unit_test(a_dim_is_followed_by_place_and_not_by_value),
        cmocka_unit_test(equal_parts_stay_equal),
        cmocka_unit_test(interleaved_copies_are_the_inner_factor),
        cmocka_unit_test(grids_and_identities_follow),
        cmocka_unit_test(a_bare_squeeze_starts_the_range_at_two),
        cmocka_unit_test(onnx_slices_of_several_axes_and_equal_splits_follow),
        cmocka_unit_test(onnx_sizes_in_attributes_follow),
        cmocka_unit_test(onnx_image_sizes_follow),
        cmocka_unit_test(an_index_that_counts_through_the_batch_follows),
        cmocka_unit_test(an_instance_norm_exported_at_one_keeps_its_items_apart),
        cmocka_unit_test(a_batch_of_one_is_not_guessed_into_a_sum),
        cmocka_unit_test(stated_sizes_follow_through_splits_tiles_and_gathers),
        cmocka_unit_test(a_state_is_followed_through_slice_and_squeeze),
        cmocka_unit_test(a_size_of_one_that_broadcasts_stays),
        cmocka_unit_test(samples_share_symbols_where_dims_vary_together),
        cmocka_unit_test(an_unstated_range_is_fitted_to_the_graph),
        cmocka_unit_test(what_blocks_a_dim_is_named),
        cmocka_unit_test(a_symbol_is_renamed_even_through_unknown_operators),
        cmocka_unit_test(a_fixed_symbol_leaves_no_size_arithmetic),
        cmocka_unit_test(a_range_is_widened_only_as_far_as_the_graph_works),
        cmocka_unit_test(an_assertion_on_data_bounds_a_size),
        cmocka_unit_test(the_node_that_mixes_rows_is_named),
        cmocka_unit_test(a_flat_gather_has_to_count_through_the_rows),
        cmocka_unit_test(a_size_given_at_run_time_is_not_overwritten),
        cmocka_unit_test(a_batch_that_is_baked_into_a_dynamic_model_is_repaired),
        cmocka_unit_test(a_scalar_that_equals_the_size_gets_a_note),
        cmocka_unit_test(a_static_batch_becomes_another_in_one_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

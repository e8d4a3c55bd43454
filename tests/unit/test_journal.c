#include "support/support.h"

#include "format/text/text.h"
#include "ir/changes.h"
#include "ir/edit.h"
#include "ir/verify.h"

static const char sample[] = "symbol s: 1..8\n"
                             "input x: f32[s, 4]\n"
                             "input p: bool[]\n"
                             "constant k: f32[4] = 2\n"
                             "a = aten.add.Tensor(x, k)\n"
                             "b = aten.mul.Tensor(a, a)\n"
                             "r: f32[s, 4] = higher_order.cond(p, graph(yes), graph(no), [b])\n"
                             "graph yes {\n input t\n u = aten.add.Tensor(t, a)\n output u\n}\n"
                             "graph no {\n input t\n u = aten.sub.Tensor(a, t)\n output u\n}\n"
                             "c = aten.cat.default([r, a, b, a])\n"
                             "output c, b\n";

/* The text form, and all that it does not show: the order of uses, the counters, the indexes. */
static char *fingerprint(const Model *model) {
    g_autofree char *text = text_print(model);
    GString *out = g_string_new(text);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++) {
        const Graph *graph = graphs->pdata[i];
        g_autofree char *fresh = graph_fresh_name(graph, "u");
        g_string_append_printf(out, "%u %u %u %s\n", graph->n_nodes, graph->n_owners,
                               g_hash_table_size(graph->values_by_name), fresh);
        FOR_EACH_NODE(node, graph) {
            assert_true(node->live && (!node->next || node->order < node->next->order));
            g_string_append_printf(out, "%u edits %d:", node->id, node->edits);
            for (int k = 0; k < node->n_results; k++)
                FOR_EACH_USE(use, node->results[k])
                    g_string_append_printf(out, " %p", (void *)use);
        }
    }
    return g_string_free(out, FALSE);
}

static Node *random_node(GRand *random, const Graph *graph) {
    Node *node = graph->first;
    for (int steps = g_rand_int_range(random, 0, (int)graph->n_nodes); steps > 0; steps--)
        node = node->next;
    return node;
}

/* Edits of every kind, with no care for whether the graph stays valid. */
static void edit_at_random(GRand *random, Model *model) {
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    Graph *graph = graphs->pdata[g_rand_int_range(random, 0, (int)graphs->len)];
    Node *node = random_node(random, graph), *other = random_node(random, graph);
    Value *value = model_value(model, g_rand_int_range(random, 0, (int)model_value_limit(model)));
    Value *result = node_result(node);
    g_autofree char *name = graph_fresh_name(graph, "u");
    int choice = g_rand_int_range(random, 0, 11);
    if (choice < 2) {
        Node *added = node_new(graph, NODE_OPERATOR, "aten.add.Tensor");
        node_set_args(added, 2,
                      (NamedArg[]){{"self", arg_value(value)}, {"other", arg_value(result)}});
        node_add_result(added, name, NULL);
        assert_true(edit_insert(added, other, NULL));
    } else if (choice == 2) {
        edit_erase(node);
    } else if (choice == 3) {
        edit_move(node, other);
    } else if (choice == 4 && node->kind == NODE_OPERATOR) {
        edit_set_op(node, "aten.sub.Tensor");
        edit_set_arg(node, "alpha", arg_values(model, 1, &value));
    } else if (choice == 5 && node->n_args > 0) {
        edit_remove_arg(node, g_rand_int_range(random, 0, node->n_args));
    } else if (choice == 6 && node->operands) {
        edit_set_use(node->operands, value);
    } else if (choice == 7 && result) {
        edit_replace_uses(result, value);
    } else if (choice == 8 && result) {
        assert_true(edit_rename(result, name, NULL));
    } else if (choice == 9 && result) {
        edit_set_type(result, value->type, true);
        edit_set_storage(result, value->storage);
    } else {
        edit_set_range(graph->program, sym_symbol("s"),
                       choice % 2 ? NULL : &(Range){2, 2 + node->id});
        edit_set_guards(graph->program, 1, (const char *[]){name}, NULL);
    }
}

TEST(random_edits_undo_and_redo_exactly) {
    for (guint seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Model) model = parse_model(sample);
        g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(states, fingerprint(model));
        while (states->len < 6) {
            guint mark = journal_begin(model);
            for (int i = 0; i < 5; i++)
                edit_at_random(random, model);
            if (g_rand_boolean(random))
                journal_rollback(model, mark);
            else if (journal_commit(model, "random"))
                g_ptr_array_add(states, fingerprint(model));
            g_autofree char *now = fingerprint(model);
            assert_string_equal(now, states->pdata[states->len - 1]);
        }
        for (int jump = 0; jump < 8; jump++) {
            guint position = jump == 7 ? 0 : g_rand_int_range(random, 0, (int)states->len);
            history_go_to(model, position);
            g_autofree char *now = fingerprint(model);
            assert_string_equal(now, states->pdata[position]);
        }
        assert_true(verify_model(model, NULL));
    }
}

TEST(verifying_the_change_finds_what_verifying_all_does) {
    guint n_valid = 0;
    for (guint seed = 0; seed < 2000; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Model) model = parse_model(sample);
        guint mark = journal_begin(model);
        edit_at_random(random, model);
        edit_at_random(random, model);
        bool valid = verify_model(model, NULL);
        assert_int_equal(verify_edits(model, mark, NULL), valid);
        n_valid += valid;
        journal_rollback(model, mark);
    }
    assert_in_range(n_valid, 200, 1800);
}

TEST(a_preview_keeps_what_can_be_redone) {
    g_autoptr(Model) model = parse_model(sample);
    journal_begin(model);
    assert_true(edit_rename(value_named(model, "a"), "first", NULL));
    assert_non_null(journal_commit(model, "rename"));
    history_go_to(model, 0);
    guint mark = journal_begin(model);
    edit_erase(value_named(model, "c")->producer);
    journal_rollback(model, mark);
    history_go_to(model, 1);
    assert_non_null(value_named(model, "first"));
}

TEST(changes_leave_out_what_was_set_back) {
    g_autoptr(Model) model = parse_model(sample);
    Value *a = value_named(model, "a"), *b = value_named(model, "b");
    const Type *type = a->type;
    journal_begin(model);
    edit_set_type(a, type_unknown(), a->derived);
    edit_set_type(a, type, a->derived);
    edit_erase(
        edit_add_placeholder(a->producer->graph, VALUE_INPUT, "brief", type, NULL, NULL)->producer);
    edit_set_op(b->producer, "aten.div.Tensor");
    const Step *step = journal_commit(model, "edit");
    g_autoptr(Changes) changes = changes_new(step->edits, 0, step->edits->len);
    assert_int_equal(step->added + step->removed, 0);
    assert_int_equal(step->modified, 1);
    assert_int_equal(changes_kind(changes, b->producer), CHANGE_MODIFIED);
}

TEST(order_survives_insertions_at_one_place) {
    g_autoptr(Model) model = parse_model(sample);
    Node *before = value_named(model, "b")->producer;
    journal_begin(model);
    for (int i = 0; i < 20000; i++) {
        Node *node = node_new(before->graph, NODE_OPERATOR, "test.mark");
        assert_true(edit_insert(node, before, NULL));
        before = i % 3 ? before : node;
    }
    FOR_EACH_NODE(node, before->graph)
        assert_true(!node->next || node_compare(node, node->next) < 0);
    journal_commit(model, "insert");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_edits_undo_and_redo_exactly),
        cmocka_unit_test(verifying_the_change_finds_what_verifying_all_does),
        cmocka_unit_test(a_preview_keeps_what_can_be_redone),
        cmocka_unit_test(changes_leave_out_what_was_set_back),
        cmocka_unit_test(order_survives_insertions_at_one_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

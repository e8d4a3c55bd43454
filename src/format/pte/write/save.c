#include "base/file.h"
#include "format/format.h"
#include "format/pte/pte.h"
#include "format/pte/reader.h"
#include "format/pte/write/writer.h"
#include "ir/journal.h"
#include "ops/runtime.h"
#include "target/executorch/memory/overlap.h"

#include <string.h>

enum {
    USUAL_ALIGNMENT = 128,
    MOST_ALIGNMENT = 1 << 16,
    LOAD_WORK_PER_BYTE = 8,
    LOAD_ALLOWANCE = 1 << 20
};

/* What is refused when it is made */

static bool holds_arg(const Arg *arg) {
    for (int i = 0; arg->kind == ARG_LIST && i < arg->list.count; i++)
        if (arg->list.items[i].kind == ARG_LIST || !holds_arg(&arg->list.items[i]))
            return false;
    if (arg->kind == ARG_DTYPE)
        return pte_dtype_code(arg->dtype) >= 0;
    return arg->kind != ARG_LAYOUT && arg->kind != ARG_DEVICE && arg->kind != ARG_GRAPH &&
           arg->kind != ARG_TENSOR && arg->kind != ARG_RAW;
}

/* Only the file's own call says how such a node is written. */
static bool check_own_call(const Edit *edit, GError **error) {
    const Node *node = edit->node;
    bool is_same = !node->created && edit->kind != EDIT_OP &&
                   (edit->kind != EDIT_ARGS || edit->args.n_args == node->n_args);

    for (int i = 0; is_same && edit->kind == EDIT_ARGS && i < node->n_args; i++)
        is_same = g_str_equal(node->args[i].name, edit->args.args[i].name);
    return is_same ||
           fail(error, "%s cannot be saved in a .pte: dimscope does not know how %s is called",
                node_name(node), node->op);
}

static bool check_node(const Edit *edit, GError **error) {
    const Node *node = edit->node;

    for (int i = 0; i < node->n_results; i++) {
        const Type *type = node->results[i]->type;
        int64_t size = 0;

        for (int k = 0; type_is_tensor(type) && k < type->rank && size <= G_MAXINT32; k++)
            sym_as_int(type->sizes[k], &size);
        if (type_is_tensor(type) && (pte_dtype_code(type->dtype) < 0 || size > G_MAXINT32))
            return fail(error, "a .pte cannot hold the dtype or the sizes of %s",
                        node->results[i]->name);
    }
    for (int i = 0; i < node->n_args && !runtime_is_delegate(node); i++)
        if (!holds_arg(&node->args[i].arg) ||
            (node->kind == NODE_OUTPUT && node->args[i].role != ROLE_USER_OUTPUT))
            return fail(error, "a .pte cannot hold the argument '%s' of %s", node->args[i].name,
                        node_name(node));
    if (g_str_equal(node->op, OP_JUMP) && runtime_destination(node) < 0)
        return fail(error, "a jump needs a destination such as \"0:7\"");
    bool is_view = g_str_equal(node->op, OP_PLANNED_VIEW) && runtime_viewed(node);
    return node->kind != NODE_OPERATOR || is_view || runtime_call_signature(node) ||
           check_own_call(edit, error);
}

bool pte_can_save(Model *model, guint mark, GError **error) {
    const GArray *edits = journal_pending(model);
    bool only_renames = edits->len > mark;

    for (guint i = mark; i < edits->len; i++) {
        const Edit *edit = &g_array_index(edits, Edit, i);
        const Program *program = edit->node ? edit->node->graph->program : NULL;
        const char *mystery = program ? ((const MethodRecord *)program->origin)->mystery : NULL;

        only_renames = only_renames && edit->kind == EDIT_NAME;
        if (mystery)
            return fail(
                error,
                "%s %s, so it can only be saved as it is; edit the .pt2 that it was made from",
                program->graph->name, mystery);
        if (edit->kind == EDIT_RANGE || edit->kind == EDIT_GUARDS)
            return fail(error,
                        "a .pte has no symbols: it holds only the upper bounds of its sizes");
        if (program && edit->node->live && edit->kind != EDIT_PLACEMENT &&
            edit->kind != EDIT_INSTRUCTION && !check_node(edit, error))
            return false;
    }
    return !only_renames || fail(error, "a .pte has no names for its tensors, only their numbers");
}

/* The program */

void save_layout(Tree *tree, TreeTable *table, const int *fields, const Type *type) {
    int64_t sizes[MAX_RANK], order[MAX_RANK];
    int rank = MAX(type->rank, 0);

    for (int i = 0; i < rank; i++) {
        sizes[i] = type->sizes[i]->number;
        order[i] = type->order[i];
    }
    tree_set_number(table, fields[0], (uint64_t)pte_dtype_code(type->dtype));
    tree_set_numbers(tree, table, fields[1], (size_t)rank, sizes);
    tree_set_numbers(tree, table, fields[2], (size_t)rank, order);
}

Rope *save_segments(Tree *tree, TreeTable *root, int field, const GPtrArray *segments) {
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    Rope *data = tree_rope(tree, 1);

    for (guint i = 0; i < segments->len; i++) {
        const Rope *segment = segments->pdata[i];
        TreeTable *table = tree_new_item(tree, root, field);

        tree_set_number(table, SEGMENT_OFFSET, rope_join(data, segment));
        tree_set_number(table, SEGMENT_SIZE, segment->size);
        g_ptr_array_add(tables, table);
    }
    if (tables->len || root->fields[field].present)
        tree_set_items(tree, root, field, tables);
    return data;
}

GPtrArray *save_list_delegates(const TreeTable *root) {
    GPtrArray *delegates = g_ptr_array_new();

    for (uint32_t i = 0; i < tree_count(root, PROGRAM_PLANS); i++)
        for (uint32_t k = 0; k < tree_count(tree_item(root, PROGRAM_PLANS, i), PLAN_DELEGATES); k++)
            g_ptr_array_add(delegates,
                            tree_item(tree_item(root, PROGRAM_PLANS, i), PLAN_DELEGATES, k));
    return delegates;
}

static TreeTable *load(Writer *writer, uint64_t start, uint64_t size, const TreeType *type,
                       GError **error) {
    uint64_t budget = LOAD_WORK_PER_BYTE * size + LOAD_ALLOWANCE;
    g_autoptr(Flat) flat = flat_open(writer->model->source, start, size, &budget);

    return tree_load(writer->tree, flat, type, error);
}

/* Each keeps the alignment that its place in the file shows. */
static bool load_segments(Writer *writer, GError **error) {
    const PteFile *file = writer->file;
    uint64_t base = file->segment_base ? file->segment_base - file->start : USUAL_ALIGNMENT;

    for (uint32_t i = 0; i < tree_count(writer->root, PROGRAM_SEGMENTS); i++) {
        const TreeTable *table = tree_item(writer->root, PROGRAM_SEGMENTS, i);
        uint64_t offset = tree_number(table, SEGMENT_OFFSET),
                 size = tree_number(table, SEGMENT_SIZE);
        uint64_t room = source_size(writer->model->source);
        Rope *segment = tree_rope(writer->tree, rope_alignment_of(base | offset, MOST_ALIGNMENT));

        if (size && (file->segment_base > room || offset > room - file->segment_base ||
                     size > room - file->segment_base - offset))
            return fail(error, "cannot save: segment %u of the original ends after the file does",
                        i);
        rope_add(segment,
                 (Run){.source = writer->model->source,
                       .start = file->segment_base + offset,
                       .size = size},
                 1);
        g_ptr_array_add(writer->segments, segment);
    }
    return true;
}

static void write_arenas(Writer *writer, const Program *program, TreeTable *plan) {
    g_autofree int64_t *sizes = g_new(int64_t, program->n_arenas + 1);

    /* The first is reserved. */
    for (int i = 0; i < program->n_arenas; i++)
        sizes[i] = i ? (int64_t)program->arena_sizes[i] : tree_int_item(plan, PLAN_ARENA_SIZES, 0);
    if (program->n_arenas)
        tree_set_numbers(writer->tree, plan, PLAN_ARENA_SIZES, (size_t)program->n_arenas, sizes);
}

static bool write_methods(Writer *writer, GError **error) {
    const Model *model = writer->model;
    g_autoptr(GPtrArray) plans = g_ptr_array_new();

    writer->is_edited = model->programs->len != tree_count(writer->root, PROGRAM_PLANS);
    for (guint i = 0; i < model->programs->len; i++)
        writer->is_edited |=
            model_program(model, i)->edits || model_program(model, i)->delegate_data;
    for (guint i = 0; i < model->programs->len; i++) {
        const Program *program = model_program(model, i);
        TreeTable *plan =
            tree_item(writer->root, PROGRAM_PLANS, ((const MethodRecord *)program->origin)->index);
        g_autoptr(GError) fault = NULL;

        if (!overlap_check(program, &fault))
            return fail(
                error,
                "cannot save a memory plan that is wrong: %s; the pass plan-memory makes a new one",
                fault->message);
        if (!(program->edits ? method_write : weights_keep)(writer, program, plan, error))
            return false;
        tree_set_string(writer->tree, plan, PLAN_NAME, program->graph->name);
        write_arenas(writer, program, plan);
        g_ptr_array_add(plans, plan);
    }
    tree_set_items(writer->tree, writer->root, PROGRAM_PLANS, plans);
    return true;
}

static Rope *lay_out_program(Writer *writer, GError **error) {
    const Rope *data =
        save_segments(writer->tree, writer->root, PROGRAM_SEGMENTS, writer->segments);
    uint8_t *header;
    Rope *file = tree_lay_out(writer->tree, writer->root, "ET12", data->size ? HEADER_LENGTH : 0,
                              &header, error);

    if (file && data->size) {
        memcpy(header + HEADER_START, (const char[]){'e', 'h', '0', '0'}, 4);
        tree_put_number(header + HEADER_START + 4, HEADER_LENGTH, 4);
        tree_put_number(header + HEADER_PROGRAM_SIZE, file->size, 8);
        tree_put_number(header + HEADER_SEGMENT_BASE, rope_join(file, data), 8);
        tree_put_number(header + HEADER_SEGMENTS_SIZE, data->size, 8);
    }
    return file;
}

/* The bundle */

static bool is_as_listed(const Value *value, const MethodRecord *method, const TreeTable *plan,
                         int field, guint index) {
    return type_same_shape(value->type, method->slots[tree_int_item(plan, field, index)].type,
                           NULL);
}

static bool fits_cases(const Program *program, const TreeTable *old_plan) {
    g_autoptr(GPtrArray) inputs = graph_inputs(program->graph);
    const Node *output = program->graph->output;
    bool fits = inputs->len == tree_count(old_plan, PLAN_INPUTS) &&
                (uint32_t)output->n_args == tree_count(old_plan, PLAN_OUTPUTS);

    for (guint i = 0; fits && i < inputs->len; i++)
        fits = !((Value *)inputs->pdata[i])->producer->created &&
               is_as_listed(inputs->pdata[i], program->origin, old_plan, PLAN_INPUTS, i);
    for (guint i = 0; fits && i < (guint)output->n_args; i++)
        fits =
            output->args[i].arg.kind != ARG_VALUE ||
            is_as_listed(output->args[i].arg.use.value, program->origin, old_plan, PLAN_OUTPUTS, i);
    return fits;
}

/* A method's test cases follow it when it is renamed or dropped. */
static Rope *lay_out_bundle(Writer *writer, Rope *program, const GPtrArray *old_plans,
                            GError **error) {
    TreeTable *bundle = load(writer, 0, source_size(writer->model->source), &bundle_type, error);
    g_autoptr(GPtrArray) suites = g_ptr_array_new();

    for (uint32_t i = 0; i < tree_count(bundle, BUNDLE_SUITES); i++) {
        TreeTable *suite = tree_item(bundle, BUNDLE_SUITES, i);

        for (guint k = 0; k < writer->model->programs->len; k++) {
            const Program *method = model_program(writer->model, k);
            const TreeTable *old = old_plans->pdata[((const MethodRecord *)method->origin)->index];

            if (!g_str_equal(tree_string(old, PLAN_NAME), tree_string(suite, SUITE_METHOD)))
                continue;
            if (method->edits && !fits_cases(method, old)) {
                fail(error,
                     "cannot save: the test cases no longer fit the inputs and outputs of %s; "
                     "save the program alone, as a .pte",
                     method->graph->name);
                return NULL;
            }
            tree_set_string(writer->tree, suite, SUITE_METHOD, method->graph->name);
            g_ptr_array_add(suites, suite);
            break;
        }
    }
    if (!bundle)
        return NULL;
    program->alignment = MAX(program->alignment, bundle->fields[BUNDLE_PROGRAM].blob->alignment);
    tree_set_items(writer->tree, bundle, BUNDLE_SUITES, suites);
    tree_set_blob(bundle, BUNDLE_PROGRAM, program);
    return tree_lay_out(writer->tree, bundle, "BP08", 0, NULL, error);
}

/* A damaged file may open, and yet hold what the writer cannot say again. */
static bool reads_back(Output *output, GError **error) {
    const char *path = output_draft_path(output, error);
    g_autoptr(Model) model = path ? format_open(path, error) : NULL;
    bool is_sound = model != NULL;

    for (guint i = 0; is_sound && i < model->programs->len; i++)
        is_sound = overlap_check(model_program(model, i), error);
    if (path && !is_sound && !g_error_matches(*error, DIMSCOPE_ERROR, ERROR_INTERRUPTED)) {
        g_clear_error(error);
        fail(error, "the result would not load, so nothing was saved; the file that was opened "
                    "may be damaged: copy or lower it again");
    }
    return is_sound;
}

static bool write_files(Writer *writer, const char *path, const Rope *program, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path), *name = data_file_name(path);
    g_autofree char *data_path = g_build_filename(folder, name, NULL);
    g_autoptr(Output) output = NULL, data_output = NULL;
    Rope *data;

    if (!weights_data_file(writer, data_path, &data, error))
        return false;
    if (data && file_has_ending(path, ".ptd"))
        return fail(error, "that is the name of its data file; save the program as a .pte");
    if (!(output = output_open(path, error)) || !rope_write(program, output, error) ||
        !reads_back(output, error))
        return false;
    if (!data)
        return output_commit(&output, 1, error);
    if (!(data_output = output_open(data_path, error)) || !rope_write(data, data_output, error)) {
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    return output_commit((Output *[]){data_output, output}, 2, error);
}

static bool save(Writer *writer, const char *path, GError **error) {
    g_autoptr(GPtrArray) old_delegates = save_list_delegates(writer->root),
                         old_plans = g_ptr_array_new();
    bool is_bundle = writer->file->start > 0;

    if (!is_bundle && file_has_ending(path, ".bpte") &&
        !file_has_ending(writer->model->path, ".bpte"))
        return fail(error,
                    "a .bpte holds test cases, and this program has none; save it as a .pte");
    for (uint32_t i = 0; i < tree_count(writer->root, PROGRAM_PLANS); i++)
        g_ptr_array_add(old_plans,
                        tree_copy(writer->tree, tree_item(writer->root, PROGRAM_PLANS, i)));
    if (!load_segments(writer, error) || !write_methods(writer, error) ||
        !weights_finish(writer, old_delegates, error))
        return false;
    Rope *bytes = lay_out_program(writer, error);
    if (bytes && is_bundle &&
        (!file_has_ending(path, ".pte") || file_has_ending(writer->model->path, ".pte")))
        bytes = lay_out_bundle(writer, bytes, old_plans, error);
    return bytes && write_files(writer, path, bytes, error);
}

bool pte_save(Model *model, const char *path, GError **error) {
    g_autoptr(Tree) tree = tree_new();
    g_autoptr(GPtrArray) segments = g_ptr_array_new();
    Writer writer = {model, model->origin, tree, .segments = segments};

    writer.root = load(&writer, writer.file->start, writer.file->size, &program_type, error);
    if (!writer.root)
        return false;
    weights_begin(&writer);
    bool saved = save(&writer, path, error);
    weights_end(&writer);
    return saved;
}

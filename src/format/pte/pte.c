#include "format/pte/pte.h"

#include "format/pte/reader.h"
#include "ops/dialect.h"
#include "ops/runtime.h"

#include <string.h>

enum { WORK_PER_BYTE = 4, WORK_ALLOWANCE = 1 << 20 };

bool pte_recognize(const uint8_t *head, size_t length) {
    return length >= 8 && (memcmp(head + 4, "ET", 2) == 0 || memcmp(head + 4, "BP", 2) == 0) &&
           g_ascii_isdigit(head[6]) && g_ascii_isdigit(head[7]);
}

static void read_arenas(Program *program, FlatVector sizes) {
    uint64_t *arenas = MODEL_NEW(program->model, uint64_t, sizes.count);

    for (uint32_t i = 0; i < sizes.count; i++) {
        int64_t size = flat_int_item(sizes, i);

        /* The first entry is reserved, and old files have the constants' size there. */
        arenas[i] = i > 0 && size > 0 ? (uint64_t)size : 0;
    }
    program->n_arenas = (int)sizes.count;
    program->arena_sizes = arenas;
}

static void read_outputs(Method *method, FlatVector outputs) {
    g_autofree NamedArg *args = g_new0(NamedArg, outputs.count + 1);

    for (uint32_t i = 0; i < outputs.count; i++)
        args[i] =
            (NamedArg){"", values_read(method, flat_int_item(outputs, i)), ROLE_USER_OUTPUT, NULL};
    edit_set_args(method->graph->output, (int)outputs.count, args);
}

/* A result that the plan has no room for, and that is no view, is written to the caller's memory.
 */
static void find_lent(Program *program) {
    FOR_EACH_PLACEHOLDER(value, program->graph)
        program->lends_inputs |=
            value->kind == VALUE_INPUT && type_is_tensor(value->type) && !value->placement;
    FOR_EACH_OPERAND(use, program->graph->output) {
        const Value *value = use->value;

        program->lends_outputs |= value->kind == VALUE_RESULT && type_is_tensor(value->type) &&
                                  !value->placement && !runtime_viewed(value->producer) &&
                                  !runtime_overwritten(value);
    }
}

static bool read_method(Reader *reader, FlatTable plan, GError **error) {
    Program *program =
        model_add_program(reader->model, flat_string(plan, PLAN_NAME), &executorch_dialect);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(g_free);
    Method method = {
        .reader = reader,
        .flat = reader->flat,
        .graph = program->graph,
        .record = program->origin = MODEL_NEW(reader->model, MethodRecord, 1),
        .lists = lists,
        .operators = flat_vector(plan, PLAN_OPERATORS, FLAT_OFFSET),
        .delegates = flat_vector(plan, PLAN_DELEGATES, FLAT_OFFSET),
    };

    method.record->index = (uint32_t)program->index;
    read_arenas(program, flat_vector(plan, PLAN_ARENA_SIZES, 8));
    values_load(&method, flat_vector(plan, PLAN_VALUES, FLAT_OFFSET));
    g_autofree G_GNUC_UNUSED Slot *slots = method.slots;
    if (!flat_check(reader->flat, error))
        return false;
    values_add_placeholders(&method, flat_vector(plan, PLAN_INPUTS, 4));
    if (!instructions_read(&method, flat_vector(plan, PLAN_CHAINS, FLAT_OFFSET), error))
        return false;
    read_outputs(&method, flat_vector(plan, PLAN_OUTPUTS, 4));
    values_add_leftovers(&method);
    find_lent(program);
    return flat_check(reader->flat, error);
}

static bool read_methods(Reader *reader, GError **error) {
    FlatVector plans = flat_vector(reader->root, PROGRAM_PLANS, FLAT_OFFSET);

    if (!plans.count)
        flat_fault(reader->flat, "it holds no method");
    for (uint32_t i = 0; i < plans.count; i++)
        if (!read_method(reader, flat_table_item(plans, i), error))
            return false;
    return flat_check(reader->flat, error);
}

/* Narrows the file's bytes to those of the program, if it is bundled. */
static bool unbundle(Reader *reader, uint64_t *start, uint64_t *size, GError **error) {
    g_autoptr(Flat) flat = flat_open(reader->model->source, *start, *size, &reader->budget);

    if (flat_has_magic(flat, 4, "BP08")) {
        flat_locate(flat_root(flat), BUNDLE_PROGRAM, start, size);
        container_read_cases(reader->model, flat_root(flat));
    }
    return flat_check(flat, error);
}

bool pte_read(Model *model, GError **error) {
    uint64_t start = 0, size = source_size(model->source);
    Reader reader = {.model = model, .budget = WORK_PER_BYTE * size + WORK_ALLOWANCE};

    if (!unbundle(&reader, &start, &size, error))
        return false;
    g_autoptr(Flat) flat = flat_open(model->source, start, size, &reader.budget);
    if (!flat_has_magic(flat, 4, "ET12"))
        return flat_check(flat, error) &&
               fail(error, "an ExecuTorch program in another version of the format than ET12, "
                           "which is the one that dimscope reads");
    reader.flat = flat;
    reader.root = flat_root(flat);
    reader.segments = (Segments){
        model->source,
        flat_vector(reader.root, PROGRAM_SEGMENTS, FLAT_OFFSET),
        flat_has_magic(flat, HEADER_START, "eh00")
            ? start + flat_number_at(flat, HEADER_SEGMENT_BASE, 8)
            : 0,
    };
    model->origin = reader.file = MODEL_NEW(model, PteFile, 1);
    *reader.file = (PteFile){start, size, reader.segments.base};
    model->can_save = pte_can_save;
    data_begin(&reader);
    bool read = read_methods(&reader, error);
    container_add_regions(&reader, start, size);
    data_end(&reader);
    return read && flat_check(flat, error);
}

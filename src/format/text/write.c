#include "format/text/write.h"

#include "base/progress.h"
#include "format/text/text.h"

#include <errno.h>

typedef struct {
    NodeWriter nodes;
    FILE *file;
    uint64_t n_written;
    GError **error;
} Writer;

static bool flush(Writer *writer) {
    GString *out = writer->nodes.out;
    if (fwrite(out->str, 1, out->len, writer->file) != out->len)
        return fail(writer->error, "cannot write: %s", g_strerror(errno));
    g_string_truncate(out, 0);
    return true;
}

static bool end_node(Writer *writer, const Model *model) {
    g_string_append_c(writer->nodes.out, '\n');
    return flush(writer) &&
           progress_report("writing", writer->n_written++, model_node_limit(model), writer->error);
}

static void indent(GString *out, const Graph *graph) {
    for (int i = 0; i <= graph->depth; i++)
        g_string_append(out, "  ");
}

static bool write_graph(Writer *writer, const Graph *graph) {
    GString *out = writer->nodes.out;
    FOR_EACH_NODE(node, graph) {
        indent(out, graph);
        write_node(&writer->nodes, node);
        if (!end_node(writer, graph->model))
            return false;
        for (int i = 0; i < node->n_bodies; i++) {
            indent(out, graph);
            g_string_append(out, "graph ");
            write_name(out, node->bodies[i]->name);
            g_string_append(out, " {\n");
            if (!write_graph(writer, node->bodies[i]))
                return false;
            indent(out, graph);
            g_string_append(out, "}\n");
        }
    }
    return true;
}

static void write_ranges(GString *out, const Ranges *ranges) {
    g_autoptr(GPtrArray) keys = ranges_keys(ranges);
    for (guint i = 0; i < keys->len; i++) {
        const Range *range = ranges_find(ranges, keys->pdata[i]);
        g_string_append(out, "  symbol ");
        write_sym(out, keys->pdata[i]);
        g_string_append(out, ": ");
        range_append(out, *range);
        if (range->has_example)
            g_string_append_printf(out, " example %" G_GINT64_FORMAT, range->example);
        g_string_append_c(out, '\n');
    }
}

static void write_guards(GString *out, const Program *program) {
    for (int i = 0; program->guards && program->guards[i]; i++) {
        g_string_append(out, "  guard ");
        write_string(out, program->guards[i]);
        if (program->guard_conditions && program->guard_conditions[i]) {
            g_string_append(out, " means ");
            write_sym(out, program->guard_conditions[i]);
        }
        g_string_append_c(out, '\n');
    }
}

static void write_program_head(GString *out, const Program *program) {
    g_string_append(out, "\nprogram ");
    write_name(out, program->graph->name);
    g_string_append_printf(out, " %s", program->graph->dialect->name);
    if (program->opset || program->graph->dialect->default_opset)
        g_string_append_printf(out, " opset %d", program->opset);
    g_string_append(out, program->functional ? " functional\n" : "\n");
    write_ranges(out, program->ranges);
    write_guards(out, program);
    for (int i = 0; i < program->n_arenas; i++)
        g_string_append_printf(out, "%s%" G_GUINT64_FORMAT "%s", i ? "" : "  arenas ",
                               program->arena_sizes[i], i + 1 < program->n_arenas ? ", " : "\n");
}

/* Declares the module and those around it, outer ones first, unless `declared` has them. */
static void write_module(GString *out, const Module *module, GHashTable *declared) {
    g_autoptr(GSList) missing = NULL;
    for (; module && g_hash_table_add(declared, (void *)module); module = module->parent)
        missing = g_slist_prepend(missing, (void *)module);
    for (const GSList *link = missing; link; link = link->next) {
        module = link->data;
        g_string_append(out, "module ");
        write_name(out, module->path);
        if (module->class_name) {
            g_string_append(out, ": ");
            write_name(out, module->class_name);
        }
        if (module->parent) {
            g_string_append(out, " in ");
            write_name(out, module->parent->path);
        }
        g_string_append_c(out, '\n');
    }
}

static void write_model_head(GString *out, const Model *model) {
    g_string_append_printf(out, "dimscope %d\n", TEXT_VERSION);
    if (model->producer) {
        g_string_append(out, "producer ");
        write_string(out, model->producer);
        g_string_append_c(out, '\n');
    }
    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) graphs = model_graphs(model);
    for (guint i = 0; i < graphs->len; i++)
        FOR_EACH_NODE(node, (Graph *)graphs->pdata[i])
            write_module(out, node->module, declared);
}

static bool write_model(Writer *writer, const Model *model) {
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    writer->nodes.owners = owners;
    write_model_head(writer->nodes.out, model);
    for (guint i = 0; i < model->programs->len; i++) {
        const Program *program = model_program(model, i);
        write_program_head(writer->nodes.out, program);
        if (!write_graph(writer, program->graph))
            return false;
    }
    return true;
}

bool text_write(Model *model, FILE *out, GError **error) {
    g_autoptr(GString) pending = g_string_new(NULL);
    Writer writer = {.nodes.out = pending, .file = out, .error = error};
    if (!write_model(&writer, model) || !flush(&writer))
        return false;
    guint count = writer.nodes.n_left_out;
    if (count && !g_str_equal(model->format, "text"))
        model_note(model,
                   "the text graph leaves out the values of %u %s: it holds at most %d elements of "
                   "each",
                   count, count == 1 ? "weight" : "weights", MAX_PRINTED_VALUES);
    return true;
}

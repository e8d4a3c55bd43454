/* Folding, filtering, sorting and searching the listing. */
#include "analysis/measure.h"
#include "ui/parts/detail.h"
#include "ui/parts/pager.h"
#include "ui/parts/shell.h"
#include "ui/views/listing/listing.h"
#include "ui/views/views.h"
#include <string.h>

/* The worst first. */
static int compare_readings(const Node *a, const Node *b) {
    const Measure *measure = measure_shown(a->graph->model, 0);
    const Reading *x = measure_reading(measure, a), *y = measure_reading(measure, b);
    return (measure_worse(measure, x, y) != x) - (measure_worse(measure, y, x) != y);
}

static int compare_rows(const void *left, const void *right, void *data) {
    const FlatRow *a = left, *b = right;
    SortKey sort = *(SortKey *)data;
    if (sort == SORT_BYTES)
        return (a->bytes < b->bytes) - (a->bytes > b->bytes);
    if (sort == SORT_MEASURE)
        return compare_readings(a->node, b->node);
    if (sort == SORT_OP)
        return strcmp(node_short_op(a->node), node_short_op(b->node));
    return strcmp(a->value ? a->value->name : node_name(a->node),
                  b->value ? b->value->name : node_name(b->node));
}

GArray *listing_flatten(const Graph *graph, const Filter *filter, SortKey sort) {
    GArray *rows = g_array_new(false, false, sizeof(FlatRow));
    FOR_EACH_NODE(node, graph)
        for (int i = 0; i < MAX(node->n_results, 1); i++) {
            FlatRow row = {node, node->n_results ? node->results[i] : NULL};
            if (filter && !filter_matches(filter, node, row.value))
                continue;
            if (sort != SORT_BYTES || !row.value ||
                !type_bytes(row.value->type, graph_ranges(graph), &row.bytes))
                row.bytes = 0;
            g_array_append_val(rows, row);
        }
    if (sort != SORT_GRAPH)
        g_array_sort_with_data(rows, compare_rows, &sort);
    return rows;
}

typedef struct {
    const char *text;
    GHashTable *types; /* 1 or 2 for each that does not match, or does */
} Search;

static bool type_matches(Search *search, const Value *value) {
    int known = GPOINTER_TO_INT(g_hash_table_lookup(search->types, value->type));
    if (!known) {
        g_autoptr(Line) line = line_new();
        line_addf(line, STYLE_PLAIN, "%s ", dtype_short_name(value->type->dtype));
        row_add_shape(line, value->type);
        line_add(line, STYLE_PLAIN, " ");
        row_add_layout(line, value);
        known = 1 + (line_find(line, search->text, 0) >= 0);
        g_hash_table_insert(search->types, (void *)value->type, GINT_TO_POINTER(known));
    }
    return known == 2;
}

static bool starts_matching_module(const Node *node, const char *text) {
    int shared = outline_shared_depth(node->previous, node);
    for (const Module *module = node->module; module && module->depth > shared;
         module = module->parent) {
        bool inherited = module->parent && text_matches(module->parent->path, text);
        if (node->kind == NODE_OPERATOR && !inherited && text_matches(module->path, text))
            return true;
    }
    return false;
}

static bool node_matches(Search *search, const Node *node) {
    const char *text = search->text;
    if (text_matches(node_name(node), text) || text_matches(node->instruction, text) ||
        text_matches(node->kind == NODE_OPERATOR ? node->op : node_short_op(node), text))
        return true;
    for (int i = 0; i < node->n_results; i++)
        if (text_matches(node->results[i]->name, text) || type_matches(search, node->results[i]))
            return true;
    return starts_matching_module(node, text);
}

static Node *next_round(const Node *node, int direction) {
    if (direction < 0)
        return node->previous ? node->previous : node->graph->output;
    return node->next ? node->next : node->graph->first;
}

/* It looks inside closed folds too. */
static Node *search_graph(Search *search, Node *start, int direction) {
    if (direction == 0 && node_matches(search, start))
        return start;
    Node *node = start;
    do {
        node = next_round(node, direction);
        if (node_matches(search, node))
            return node;
    } while (node != start);
    return NULL;
}

bool listing_search(View *view, const char *text, int direction) {
    Listing *listing = view->state;
    if (listing->flat)
        return list_search(view->list, text, direction);
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    Search search = {text, types};
    Node *found = search_graph(&search, view->session->selected, direction);
    g_autoptr(GPtrArray) graphs = found ? NULL : model_graphs(view->session->model);
    for (guint i = 0; !found && i < graphs->len; i++)
        if (graphs->pdata[i] != listing->graph)
            found = search_graph(&search, ((Graph *)graphs->pdata[i])->first, 0);
    if (!found)
        return false;
    view->session->selected = found;
    /* Off the heading, if the cursor is on one that begins with this node. */
    view->list->cursor.index = MIN(view->list->cursor.index, 0);
    listing_follow(view);
    return true;
}

void listing_mark_search(View *view, bool undo) {
    Listing *listing = view->state;
    for (guint i = 0; undo && i < listing->folds.revealed->len; i++)
        folds_set_closed(&listing->folds, listing->folds.revealed->pdata[i], true);
    g_ptr_array_set_size(listing->folds.revealed, 0);
}

static View *raise_listing(Ui *ui) {
    View *view = ui->views->pdata[0];
    view_raise(view);
    listing_follow(view);
    return view;
}

static void go_to_row(View *view, Row row) {
    view->list->cursor = row;
    view->session->selected = row.item;
}

static bool check_foldable(const Listing *listing, GError **error) {
    return !listing->flat || fail(error, "a filtered or sorted listing has no folds");
}

static bool run_fold(Ui *ui, const Invocation *call G_GNUC_UNUSED, GError **error) {
    View *view = raise_listing(ui);
    Listing *listing = view->state;
    if (!check_foldable(listing, error))
        return false;
    Row row = view->list->cursor;
    int depth = row.index > 0 ? (int)row.index : folds_depth(row.item);
    if (depth == 0)
        return fail(error, "%s is in no module that folds", node_name(row.item));
    const Module *module = outline_module(row.item, depth);
    Row heading = folds_heading(&listing->folds, row.item, depth);
    list_go_to(view->list, heading);
    folds_set_closed(&listing->folds, module, !folds_is_closed(&listing->folds, module));
    go_to_row(view, heading);
    return true;
}

static bool run_fold_level(Ui *ui, const Invocation *call, GError **error) {
    View *view = raise_listing(ui);
    Listing *listing = view->state;
    Folds *folds = &listing->folds;
    if (!check_foldable(listing, error))
        return false;
    int deepest = 0;
    FOR_EACH_NODE(node, listing->graph)
        if (node->kind == NODE_OPERATOR && node->module && node->module->depth > deepest)
            deepest = MAX(deepest, folds_depth(node));
    const char *word = call->argv[0];
    gint64 level = MIN(folds->level, deepest);
    if (strcmp(word, "+") == 0 || strcmp(word, "-") == 0)
        level += *word == '+' ? 1 : -1;
    else if (!g_ascii_string_to_signed(word, 10, 0, G_MAXINT, &level, error))
        return false;
    bool weights_closed = folds_is_closed(folds, &outline_weights);
    folds->level = level >= deepest ? OUTLINE_MAX_DEPTH : (int)MAX(level, 0);
    g_hash_table_remove_all(folds->overrides);
    folds_set_closed(folds, &outline_weights, weights_closed);
    if (!folds_show(folds, view->list->cursor))
        go_to_row(view, folds_last_row(folds, ui->session->selected));
    if (deepest == 0)
        ui_message(ui, STYLE_FAINT, "This graph has no modules to fold.");
    else
        ui_message(ui, STYLE_FAINT, "%d of %d levels of modules are open.",
                   MIN(folds->level, deepest), deepest);
    return true;
}

static bool run_filter(Ui *ui, const Invocation *call, GError **error) {
    View *view = ui->views->pdata[0];
    Listing *listing = view->state;
    Filter *filter = *call->text ? filter_parse(call->text, error) : NULL;
    if (*call->text && !filter)
        return false;
    if (!filter && !listing->filter)
        return true;
    raise_listing(ui);
    g_clear_pointer(&listing->filter, filter_free);
    g_free(listing->filter_text);
    listing->filter = filter;
    listing->filter_text = g_strdup(call->text);
    listing_rearrange(view);
    return true;
}

static bool run_fold_quantization(Ui *ui, const Invocation *call, GError **error) {
    static const char folded[] = "qdq=false";
    const Listing *listing = ((const View *)ui->views->pdata[0])->state;
    Invocation filtering = *call;
    filtering.text = listing->filter && g_str_equal(listing->filter_text, folded) ? "" : folded;
    return run_filter(ui, &filtering, error);
}

static bool run_sort(Ui *ui, const Invocation *call, GError **error) {
    static const char *const keys[] = {"graph", "bytes", "name", "op", "measure", NULL};
    View *view = ui->views->pdata[0];
    Listing *listing = view->state;
    int key = listing->sort == SORT_GRAPH ? SORT_BYTES : SORT_GRAPH;
    if (call->argc)
        key = shell_choose(call, keys, error);
    if (key >= 0 && key != (int)listing->sort) {
        raise_listing(ui);
        listing->sort = key;
        listing_rearrange(view);
    }
    return key >= 0;
}

static void show_detail(Ui *ui, const Node *node) {
    GPtrArray *lines = lines_new();
    detail_add_full(lines, ui, node);
    pager_open(ui, node_name(node), lines);
}

static bool run_detail(Ui *ui, const Invocation *call, GError **error) {
    const Node *node = shell_node_argument(call, error);
    if (node)
        show_detail(ui, node);
    return node != NULL;
}

bool listing_open_row(View *view, GError **error) {
    const Listing *listing = view->state;
    Row row;
    if (!list_cursor(view->list, &row))
        return true;
    const Node *node = row.item;
    if (!listing->flat && row.index > 0)
        return shell_run(view->ui, "fold", error);
    if (node->n_bodies > 1)
        return shell_run(view->ui, "graphs", error);
    if (node->n_bodies == 1)
        session_jump(view->session, node->bodies[0]->first);
    else
        show_detail(view->ui, node);
    return true;
}

void listing_commands_register(void) {
    static UiCommand commands[] = {
        {run_fold, {"fold", "", "Fold or unfold the module around the cursor"}},
        {run_fold_level,
         {"fold-level", "N|+|-", "Fold the modules below a depth, or one level more or less",
          .min_args = 1, .max_args = 1}},
        {run_fold_quantization,
         {"fold-quantization", "", "Hide the quantize and dequantize nodes, or show them again"}},
        {run_filter,
         {"filter", "[CONDITION]...",
          "List only what matches, as in layout!=contiguous; by op, dtype, layout, symbol, module "
          "or name",
          .raw = true, .complete = {COMPLETE_CONDITION, COMPLETE_CONDITION, COMPLETE_CONDITION}}},
        {run_sort,
         {"sort", "[bytes|name|op|measure|graph]",
          "Sort the listing; alone, by bytes or back again", .max_args = 1}},
        {run_detail,
         {"detail", "[NAME]", "Show all about a node", .max_args = 1, .complete = {COMPLETE_NAME}}},
        {NULL},
    };
    shell_register(commands);
}

#include "ui/views/listing/listing.h"

#include "base/printable.h"
#include "ui/parts/detail.h"
#include "ui/parts/keys.h"
#include "ui/parts/readings.h"
#include <string.h>

enum { FEW_WEIGHTS = 8, CONTRACT_ROWS = 3, BYTES_COLUMN = 11, MOST_INDENT = 4 };
enum { ROWS_BEFORE_START = 5, ROOMY_NAME = 15 };
enum { LINE_RANGES = -1, LINE_MORE = -2, LINE_RULE = -3 };

static FlatRow *flat_row(const Listing *listing, gint64 index) {
    return &g_array_index(listing->flat, FlatRow, index);
}

static Value *row_value(const Listing *listing, Row row) {
    const Node *node = row.item;
    if (listing->flat)
        return flat_row(listing, row.index)->value;
    return row.index <= 0 && -row.index < node->n_results ? node->results[-row.index] : NULL;
}

static bool step_flat(const Listing *listing, Row *row, int direction) {
    for (gint64 i = row->index + direction; i >= 0 && i < listing->flat->len; i += direction)
        if (flat_row(listing, i)->node->live) {
            *row = (Row){flat_row(listing, i)->node, i};
            return true;
        }
    return false;
}

static bool step(View *view, Row *row, int direction) {
    const Listing *listing = view->state;
    gint64 lines = listing->contract_lines->len;
    if (listing->flat)
        return step_flat(listing, row, direction);
    if (row->item) {
        if (folds_step(&listing->folds, row, direction))
            return true;
        if (direction < 0)
            *row = (Row){NULL, lines - 1};
        return direction < 0;
    }
    if (row->index + direction < 0)
        return false;
    row->index += direction;
    if (row->index == lines)
        *row = folds_first_row(listing->graph->first);
    return true;
}

static bool end(View *view, Row *row, int direction) {
    const Listing *listing = view->state;
    Row found = {NULL, 0};
    if (listing->flat) {
        found.index = direction > 0 ? (gint64)listing->flat->len : -1;
        if (!step_flat(listing, &found, -direction))
            return false;
    } else if (direction > 0) {
        found = folds_last_row(&listing->folds, listing->graph->output);
    }
    *row = found;
    return true;
}

static bool is_label(View *view G_GNUC_UNUSED, Row row) {
    return !row.item;
}

static int widest_contract_words(const Listing *listing) {
    int widest = 0;
    for (guint i = 0; i < listing->contract_lines->len; i++) {
        int index = g_array_index(listing->contract_lines, int, i);
        if (index >= 0)
            widest = MAX(widest, (int)strlen(g_array_index(listing->contract, TableRow, index).op));
    }
    return widest;
}

/* The contract's words take the room that they need from the name. */
static Columns columns_for_contract(const Listing *listing, Columns columns) {
    int needed = MAX(widest_contract_words(listing) - columns.op, 0);
    columns.op += needed;
    columns.name = MAX(columns.name - needed, 6);
    return columns;
}

static void render_contract(View *view, int which, Line *line) {
    const Listing *listing = view->state;
    if (which == LINE_RANGES) {
        line_add(line, STYLE_FAINT, "  where ");
        contract_add_ranges(line, listing->contract);
    } else if (which == LINE_MORE) {
        g_autofree char *key = keys_describe(view->ui, "contract");
        line_addf(line, STYLE_FAINT, "  %s %s lists all %u inputs and outputs",
                  glyph(GLYPH_ELLIPSIS), key, listing->contract->len);
    } else if (which == LINE_RULE) {
        while (line->width < view->list->area.width - 2)
            line_add(line, STYLE_FAINT, glyph_lines(LINE_LEFT));
    } else {
        Columns columns = columns_for_contract(listing, listing->fitted);
        row_add(line, view->ui, &columns, &g_array_index(listing->contract, TableRow, which));
    }
}

static void add_totals(const Listing *listing, Row row, Line *line) {
    const ModuleRun *run = outline_run(listing->folds.outline, row.item, (int)row.index);
    if (!run)
        return;
    bool weights = outline_module(row.item, (int)row.index) == &outline_weights;
    line_addf(line, STYLE_PLAIN, "%u %s", run->n_nodes, weights ? "tensors" : "ops");
    if (run->weight_bytes) {
        line_add(line, STYLE_PLAIN, ", ");
        line_add_bytes(line, STYLE_WEIGHT, run->weight_bytes, 0);
    }
}

static void render_heading(View *view, Row row, Line *line) {
    const Listing *listing = view->state;
    const Columns *columns = &listing->fitted;
    const Module *module = outline_module(row.item, (int)row.index);
    bool closed = folds_is_closed(&listing->folds, module);
    const ModuleRun *run =
        closed ? outline_run(listing->folds.outline, row.item, (int)row.index) : NULL;
    readings_add_cells(line, view->session->model, run ? run->first : NULL, run ? run->last : NULL);
    int start = line->width;
    row_add_marks(line, view->ui, closed ? module : NULL, "");
    line_pad(line, line->width + (int)MIN(row.index - 1, MOST_INDENT));
    line_addf(line, STYLE_MODULE, "%s %s", glyph(closed ? GLYPH_FOLD_CLOSED : GLYPH_FOLD_OPEN),
              module->path);
    line_addf(line, STYLE_FAINT, "  %s", module->class_name ? module->class_name : "");
    int totals = start + columns->instruction + columns->name + columns->op + columns->dtype +
                 columns->shape + 10;
    totals = MAX(MIN(totals, view->list->area.width - 22), 12);
    line_cut(line, totals - 1);
    line_pad(line, totals);
    add_totals(listing, row, line);
}

static void render(View *view, Row row, Line *line) {
    const Listing *listing = view->state;
    const Model *model = view->session->model;
    if (!row.item) {
        readings_add_cells(line, model, NULL, NULL);
        render_contract(view, g_array_index(listing->contract_lines, int, row.index), line);
    } else if (!listing->flat && row.index > 0) {
        render_heading(view, row, line);
    } else {
        TableRow table_row = {row.item, row_value(listing, row)};
        table_row.indent = listing->flat ? 0 : MIN(folds_depth(row.item), MOST_INDENT);
        if (listing->sort == SORT_BYTES && flat_row(listing, row.index)->bytes)
            line_add_bytes(line, STYLE_PLAIN, flat_row(listing, row.index)->bytes,
                           BYTES_COLUMN - 1);
        line_pad(line, listing->sort == SORT_BYTES ? BYTES_COLUMN : 0);
        readings_add_cells(line, model, row.item, row.item);
        row_add(line, view->ui, &listing->fitted, &table_row);
        readings_add_sentences(line, row.item, view->list->area.width);
    }
}

static void header(View *view, Line *line) {
    Listing *listing = view->state;
    if (listing->sort == SORT_BYTES)
        line_addf(line, STYLE_HEADING, "%*s ", BYTES_COLUMN - 1, "BYTES");
    readings_add_headings(line, view->session->model);
    /* Scrolling sideways shows what was cut. */
    listing->fitted = view->list->scroll_x
                          ? listing->natural
                          : columns_fit(listing->natural, view->list->area.width - 1 - line->width);
    /* The rows line up with the contract if their names can spare it. */
    Columns aligned = columns_for_contract(listing, listing->fitted);
    if (!listing->flat && aligned.name >= ROOMY_NAME)
        listing->fitted = aligned;
    row_add_header(line, &listing->fitted);
}

static void add_run_end(GPtrArray *lines, const char *label, const Node *node) {
    Line *line = lines_add(lines);
    line_add_cell(line, STYLE_FAINT, label, 7);
    line_addf(line, STYLE_PLAIN, "%s  ", node_name(node));
    if (node->n_results)
        row_add_shape(line, node->results[0]->type);
}

static void detail(View *view, Row row, GPtrArray *lines, int width) {
    const Listing *listing = view->state;
    if (listing->flat || row.index <= 0) {
        detail_add_brief(lines, view->ui, row.item, row_value(listing, row), width);
        return;
    }
    const Module *module = outline_module(row.item, (int)row.index);
    Line *line = lines_add(lines);
    line_add(line, STYLE_MODULE, module->path);
    if (module->class_name)
        line_addf(line, STYLE_PLAIN, "  %s", module->class_name);
    add_totals(listing, row, lines_add(lines));
    const ModuleRun *run = outline_run(listing->folds.outline, row.item, (int)row.index);
    if (run) {
        add_run_end(lines, "first", run->first);
        add_run_end(lines, "last", run->last);
    }
    g_autofree char *key = keys_describe(view->ui, "open");
    line_addf(lines_add(lines), STYLE_FAINT, "%s %s it", key,
              folds_is_closed(&listing->folds, module) ? "unfolds" : "folds");
    if (module != &outline_weights)
        line_addf(lines_add(lines), STYLE_FAINT, ":dot FILE.svg %s exports it", module->path);
}

static void moved(View *view, Row row) {
    view->session->selected = row.item;
}

static void add_contract_lines(Listing *listing, guint first, guint end_index) {
    for (int i = (int)first; i < (int)MIN(end_index, first + CONTRACT_ROWS); i++)
        g_array_append_val(listing->contract_lines, i);
}

static void find_contract(Listing *listing) {
    guint n_inputs;
    g_clear_pointer(&listing->contract, g_array_unref);
    listing->contract = contract_rows(listing->graph, &n_inputs);
    g_array_set_size(listing->contract_lines, 0);
    add_contract_lines(listing, 0, n_inputs);
    add_contract_lines(listing, n_inputs, listing->contract->len);
    if (listing->contract_lines->len < listing->contract->len)
        g_array_append_vals(listing->contract_lines, &(int){LINE_MORE}, 1);
    g_autoptr(Line) ranges = line_new();
    contract_add_ranges(ranges, listing->contract);
    if (ranges->width)
        g_array_append_vals(listing->contract_lines, &(int){LINE_RANGES}, 1);
    g_array_append_vals(listing->contract_lines, &(int){LINE_RULE}, 1);
}

static void measure(Listing *listing) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    listing->natural = columns_new();
    listing->n_operators = 0;
    int indent = 0;
    FOR_EACH_NODE(node, listing->graph) {
        listing->n_operators += node->kind == NODE_OPERATOR;
        indent = MAX(indent, node->module ? MIN(node->module->depth, MOST_INDENT) : 1);
        for (int i = 0; i < MAX(node->n_results, 1); i++)
            columns_measure(&listing->natural, node, node->n_results ? node->results[i] : NULL,
                            seen);
    }
    listing->natural.name += indent;
    listing->natural.op = MAX(listing->natural.op, widest_contract_words(listing));
    listing->fitted = listing->natural;
}

static bool find_flat_row(const Listing *listing, const Node *node, Row *row) {
    for (guint i = 0; i < listing->flat->len; i++)
        if (flat_row(listing, i)->node == node) {
            *row = (Row){flat_row(listing, i)->node, i};
            return true;
        }
    return false;
}

/* Keeps the cursor on the selected node, or else about where it was. */
static void flatten(View *view) {
    Listing *listing = view->state;
    List *list = view->list;
    Row row = {NULL, listing->flat && list->placed ? list->cursor.index : 0};
    list->placed = list->placed && !listing->flat;
    g_clear_pointer(&listing->flat, g_array_unref);
    if (!listing->filter && listing->sort == SORT_GRAPH)
        return;
    listing->flat = listing_flatten(listing->graph, listing->filter, listing->sort);
    list->placed = listing->flat->len > 0;
    if (list->placed && !find_flat_row(listing, view->session->selected, &row)) {
        row.index = MIN(row.index, listing->flat->len - 1);
        row.item = flat_row(listing, row.index)->node;
    }
    list->cursor = row;
}

static void survey_graph(View *view) {
    Listing *listing = view->state;
    int old_lines = (int)listing->contract_lines->len;
    g_clear_pointer(&listing->folds.outline, outline_free);
    listing->folds.outline = outline_new(listing->graph);
    find_contract(listing);
    measure(listing);
    flatten(view);
    listing->stale = false;
    /* The contract may have grown. */
    if (view->list->at_top && !listing->flat)
        view->list->cursor_y += MAX((int)listing->contract_lines->len - old_lines, 0);
}

void listing_rearrange(View *view) {
    Listing *listing = view->state;
    g_clear_pointer(&listing->flat, g_array_unref);
    view->list->placed = false;
    flatten(view);
    view_raise(view);
    if (listing->flat) {
        list_rewind(view->list);
        list_move(view->list, MOVE_FIRST);
    }
}

static void follow_flat(View *view) {
    Listing *listing = view->state;
    Row row;
    bool has_row = list_cursor(view->list, &row);
    if (has_row && row.item == view->session->selected)
        return;
    if (find_flat_row(listing, view->session->selected, &row)) {
        list_go_to(view->list, row);
    } else if (view->ui->jumped) {
        if (listing->filter)
            ui_message(view->ui, STYLE_FAINT, "The filter hid this node, and is now off.");
        g_clear_pointer(&listing->filter, filter_free);
        flatten(view);
    } else if (has_row && (((Node *)row.item)->live || step_flat(listing, &row, 1) ||
                           step_flat(listing, &row, -1))) {
        list_go_to(view->list, row);
        view->session->selected = row.item;
    } else {
        list_rewind(view->list);
    }
}

void listing_follow(View *view) {
    const Ui *ui = view->ui;
    Listing *listing = view->state;
    List *list = view->list;
    if (listing->graph != ui->session->selected->graph) {
        listing->graph = ui->session->selected->graph;
        list_rewind(list);
        survey_graph(view);
    }
    if (listing->flat)
        follow_flat(view);
    if (listing->flat)
        return;
    Node *node = ui->session->selected;
    list->placed = list->placed && folds_show(&listing->folds, list->cursor);
    if (list->placed && list->cursor.item == node && !(ui->jumped && list->cursor.index > 0))
        return;
    folds_reveal(&listing->folds, node);
    list->placed = list->placed && folds_show(&listing->folds, list->cursor);
    list_go_to(list, (Row){node, 0});
}

static bool refresh(View *view) {
    Listing *listing = view->state;
    listing->stale = true;
    if (listing->graph->live && listing->graph->n_nodes <= INSTANT_NODES)
        survey_graph(view);
    return true;
}

static bool idle(View *view) {
    const Listing *listing = view->state;
    if (!listing->stale)
        return false;
    survey_graph(view);
    return true;
}

static void title(View *view, Line *line) {
    static const char *const keys[] = {"", "bytes", "name", "operator", "measure"};
    const Listing *listing = view->state;
    g_autofree char *path = graph_path(listing->graph);
    line_add(line, STYLE_PLAIN, path);
    if (listing->filter)
        line_addf(line, STYLE_PLAIN, "  %u where %s", listing->flat->len, listing->filter_text);
    else
        line_addf(line, STYLE_PLAIN, "  %u op%s", listing->n_operators,
                  plural(listing->n_operators));
    if (listing->sort != SORT_GRAPH)
        line_addf(line, STYLE_PLAIN, "  by %s", keys[listing->sort]);
    readings_add_caption(line, view->session->model);
    guint n_programs = view->session->model->programs->len;
    if (n_programs > 1)
        line_addf(line, STYLE_PLAIN, "  program %d of %u", listing->graph->program->index + 1,
                  n_programs);
}

static void close_listing(View *view) {
    Listing *listing = view->state;
    outline_free(listing->folds.outline);
    g_hash_table_unref(listing->folds.overrides);
    g_ptr_array_unref(listing->folds.revealed);
    g_clear_pointer(&listing->filter, filter_free);
    g_clear_pointer(&listing->flat, g_array_unref);
    g_array_unref(listing->contract);
    g_array_unref(listing->contract_lines);
    g_free(listing->filter_text);
    g_free(listing);
}

static const Hint hints[] = {
    {"pass", {"passes"}},
    {"draw", {"draw"}},
    {"search", {"search"}},
    {"undo", {"undo"}},
    {"quit", {"close"}},
    {"check", {"findings"}},
    {"producer,user", {"producer", "user"}},
    {"cost", {"cost"}},
    {"memory", {"memory"}},
    {"partitions", {"partitions"}},
    {"origin", {"origin"}},
    {"filter", {"prompt filter"}},
    {"fold", {"fold"}},
    {"symbols", {"symbols"}},
    {"history", {"history"}},
    {NULL},
};

static const ViewType listing_view = {
    "listing",
    hints,
    .title = title,
    .refresh = refresh,
    .follow = listing_follow,
    .open = listing_open_row,
    .search = listing_search,
    .mark_search = listing_mark_search,
    .idle = idle,
    .close = close_listing,
};

static const ListType listing_list = {
    render,           .step = step,
    .end = end,       .is_label = is_label,
    .header = header, .detail = detail,
    .moved = moved,   .empty = "Nothing in this graph passes the filter. :filter alone removes it.",
};

/* The first input, unless the contract would scroll away for it; else the first weight. */
static void start_on_a_tensor(View *view, int weight_rows) {
    List *list = view->list;
    const Node *first = view->session->selected;
    if (list->cursor.index <= 0 || first->kind != NODE_PLACEHOLDER)
        return;
    for (int i = 0; i < (weight_rows <= ROWS_BEFORE_START ? weight_rows : 1); i++)
        list_move(list, MOVE_DOWN);
}

void listing_open(Ui *ui) {
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){ui->session->selected->graph,
                         {NULL, g_hash_table_new(NULL, NULL), OUTLINE_MAX_DEPTH, g_ptr_array_new()},
                         .contract_lines = g_array_new(false, false, sizeof(int))};
    View *view = view_push(ui, &listing_view, listing);
    list_attach(view, &listing_list);
    survey_graph(view);
    guint weights = 0;
    for (const Node *node = listing->graph->first; node->kind == NODE_PLACEHOLDER;
         node = node->next)
        weights += outline_module(node, 1) != NULL;
    folds_set_closed(&listing->folds, &outline_weights, weights > FEW_WEIGHTS);
    list_move(view->list, MOVE_FIRST);
    start_on_a_tensor(view, weights > FEW_WEIGHTS ? 1 : (int)weights + 1);
}

Value *listing_selected_value(const Ui *ui) {
    const View *view = ui->views->pdata[0];
    const List *list = view->list;
    Node *node = ui->session->selected;
    Value *value =
        list->placed && list->cursor.item == node ? row_value(view->state, list->cursor) : NULL;
    return value ? value : node_result(node);
}

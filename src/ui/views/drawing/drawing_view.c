#include "ui/views/drawing/drawing_view.h"

#include "draw/overview.h"
#include "format/text/text.h"
#include "ui/views/drawing/canvas.h"

enum { MAX_BOXES = 60, MAX_RADIUS = 30, ROWS_PER_STEP = 11 };

typedef struct {
    Scope scope; /* of the picture last asked for; a radius of 0 is not yet chosen */
    bool stale;
    bool overview;
    int near_radius; /* to go back to from the overview */
    char *note;
    Canvas canvas;
    Node *revealed;     /* the selection when it was last scrolled to */
    int held_x, held_y; /* where on the screen it was, for the next picture to keep it there */
    bool holds_place;
} Drawing;

static Grid *grid_of(const View *view) {
    return ((Drawing *)view->state)->canvas.panes[0].grid;
}

static int selected_box(const View *view) {
    const Grid *grid = grid_of(view);
    return grid ? scene_find(grid->scene, view->session->selected) : -1;
}

static void select_box(View *view, int box) {
    Node *node = box >= 0 ? scene_box(grid_of(view)->scene, box)->node : NULL;
    if (node && node->live)
        view->session->selected = node;
}

/* The picture follows the selection once that reaches its rim, or leaves it. */
static bool needs_new_picture(const View *view, Surface surface) {
    const Drawing *drawing = view->state;
    if (drawing->stale || !canvas_suits(&drawing->canvas, surface))
        return true;
    if (view->session->selected == drawing->scope.around)
        return false;
    int index = selected_box(view);
    if (index < 0 || drawing->canvas.pending)
        return true;
    const Box *box = scene_box(grid_of(view)->scene, index);
    return (box->hidden_above || box->hidden_below) &&
           index != scene_find(grid_of(view)->scene, drawing->scope.around);
}

static void ask_for_picture(View *view, Surface surface) {
    Drawing *drawing = view->state;
    if (drawing->scope.radius == 0)
        drawing->scope.radius = MAX(3, surface.height / ROWS_PER_STEP);
    drawing->scope.around = view->session->selected;
    drawing->stale = false;
    g_free(drawing->note);
    Scene *scene = scope_scene(&drawing->scope, MAX_BOXES, &drawing->note);
    canvas_show(&drawing->canvas, &scene, 1, surface);
}

static void follow_selection(View *view, Surface surface) {
    Drawing *drawing = view->state;
    Pane *pane = &drawing->canvas.panes[0];
    int box = selected_box(view);
    pane->surface = surface;
    if (pane->grid)
        grid_select(pane->grid, box);
    if (box < 0) {
        drawing->holds_place = false;
        return;
    }
    Rect place = pane->grid->places[box];
    if (drawing->canvas.fresh) {
        pane_centre(pane, place);
        if (drawing->holds_place) {
            pane->x = place.x - drawing->held_x;
            pane->y = place.y - drawing->held_y;
        }
    }
    if (drawing->canvas.fresh || drawing->revealed != view->session->selected)
        pane_reveal(pane, place);
    drawing->canvas.fresh = false;
    drawing->revealed = view->session->selected;
    drawing->holds_place = true;
    drawing->held_x = place.x - pane->x;
    drawing->held_y = place.y - pane->y;
}

static void draw_status(const View *view, Surface surface) {
    const Drawing *drawing = view->state;
    const Node *node = view->session->selected;
    const Module *module = folding_module_of(&drawing->scope.folding, node);

    g_autoptr(GString) text = g_string_new(NULL);
    if (node->kind == NODE_OPERATOR)
        text_append_node(text, node);
    else
        g_string_printf(text, "%s %s", node_short_op(node),
                        node->kind == NODE_OUTPUT ? node->graph->name : node_name(node));
    g_autoptr(Line) line = line_new();
    if (module)
        line_addf(line, STYLE_MODULE, " %s ", module->path);
    line_addf(line, STYLE_FAINT, " %s", text->str);
    line_cut(line, surface.width);
    line_draw(line, surface, 0, 0);
}

static void draw(View *view, Surface surface) {
    Drawing *drawing = view->state;
    Surface picture = surface_part(surface, 0, 0, surface.width, surface.height - 1);
    if (needs_new_picture(view, picture))
        ask_for_picture(view, picture);
    follow_selection(view, picture);
    canvas_draw(&drawing->canvas, 0, picture);
    draw_status(view, surface_part(surface, 0, surface.height - 1, surface.width, 1));
}

static void title(View *view, Line *line) {
    const Drawing *drawing = view->state;
    if (drawing->scope.abridgements)
        line_add(line, STYLE_BAR, "architecture");
    else if (drawing->overview)
        line_add(line, STYLE_BAR, "overview");
    else
        line_addf(line, STYLE_BAR, "drawing, radius %d", drawing->scope.radius);
    if (drawing->note)
        line_addf(line, STYLE_BAR, "  %s", drawing->note);
}

static bool refresh(View *view) {
    ((Drawing *)view->state)->stale = true;
    return true;
}

static int middle_of(Rect place) {
    return place.x + place.width / 2;
}

/* How far a box is from the selected one, for this move; -1 if it does not lie that way. */
static int distance_to(const Grid *grid, int from, int to, Move move) {
    Rect here = grid->places[from], there = grid->places[to];
    int across = middle_of(there) - middle_of(here), down = there.y - here.y;
    switch (move) {
    case MOVE_LEFT:
    case MOVE_RIGHT:
        if (move == MOVE_LEFT ? there.x + there.width > here.x : there.x < here.x + here.width)
            return -1;
        return ABS(down) * grid->width + ABS(across);
    case MOVE_FIRST:
        return there.y * grid->width + ABS(across);
    case MOVE_LAST:
        return (grid->height - there.y) * grid->width + ABS(across);
    default:
        return (move == MOVE_DOWN ? down : -down) > 0 ? ABS(down) * grid->width + ABS(across) : -1;
    }
}

static bool joins(const Scene *scene, guint a, guint b) {
    for (guint i = 0; i < scene->edges->len; i++) {
        const Edge *edge = scene_edge(scene, i);
        if ((edge->from == a && edge->to == b) || (edge->from == b && edge->to == a))
            return true;
    }
    return false;
}

static int nearest_box(const Grid *grid, int from, Move move, bool along_edge) {
    int best = -1, least = G_MAXINT;
    for (guint i = 0; from >= 0 && i < grid->scene->boxes->len; i++) {
        int distance = distance_to(grid, from, (int)i, move);
        if (distance >= 0 && distance < least && (!along_edge || joins(grid->scene, from, i))) {
            best = (int)i;
            least = distance;
        }
    }
    return best;
}

/* Keys may run ahead of the layout: then the graph itself says what is above and below. */
static bool step_in_graph(View *view, Move move) {
    const Node *node = view->session->selected;
    g_autoptr(GPtrArray) neighbours = g_ptr_array_new();
    scope_neighbours(node, true, 1, neighbours);
    for (guint i = 0; i < neighbours->len; i++) {
        Node *other = neighbours->pdata[i];
        int box = selected_box(view);
        if ((node_compare(other, node) > 0) == (move == MOVE_DOWN) &&
            (box < 0 || scene_find(grid_of(view)->scene, other) != box)) {
            view->session->selected = other;
            return true;
        }
    }
    return false;
}

void drawing_view_pan(View *view, Move move) {
    pane_scroll(&((Drawing *)view->state)->canvas.panes[0], move);
}

static bool stands_alone(const Node *node) {
    return !node->operands && !node_has_users(node);
}

static void move_selection(View *view, Move move) {
    if (move >= MOVE_PAGE_UP && move <= MOVE_HALF_DOWN) {
        drawing_view_pan(view, move);
        return;
    }
    bool upright = move == MOVE_UP || move == MOVE_DOWN;
    int box = nearest_box(grid_of(view), selected_box(view), move, upright);
    if (box < 0 && upright && !step_in_graph(view, move))
        box = nearest_box(grid_of(view), selected_box(view), move, false);
    select_box(view, box);
    Node *node = view->session->selected, *beside = move == MOVE_UP ? node->previous : node->next;
    if (box < 0 && upright && stands_alone(node) && beside)
        view->session->selected = beside;
}

static void toggle_module(Drawing *drawing, const Module *module) {
    if (!g_hash_table_remove(drawing->scope.folding.toggled, module))
        g_hash_table_add(drawing->scope.folding.toggled, (void *)module);
    drawing->stale = true;
}

static gboolean is_in_bundle(G_GNUC_UNUSED void *node, void *bundle, void *wanted) {
    return bundle == wanted;
}

static void open_bundle(Drawing *drawing, void *bundle) {
    g_hash_table_foreach_remove(drawing->scope.folding.bundles, is_in_bundle, bundle);
    drawing->stale = true;
}

static bool open_selection(View *view, GError **error) {
    Drawing *drawing = view->state;
    const Node *node = view->session->selected;
    const Module *module = folding_module_of(&drawing->scope.folding, node);
    void *bundle = g_hash_table_lookup(drawing->scope.folding.bundles, node);
    int box = selected_box(view);
    if (module && (box < 0 || scene_box(grid_of(view)->scene, box)->module || !node->n_bodies))
        toggle_module(drawing, module);
    else if (bundle)
        open_bundle(drawing, bundle);
    else if (node->n_bodies > 0)
        session_jump(view->session, node->bodies[0]->output);
    else if (node->kind == NODE_OUTPUT && node->graph->owner)
        session_jump(view->session, node->graph->owner);
    else
        return fail(error, "%s is no closed module and has no body to open", node_name(node));
    return true;
}

static bool is_alone_in(const Node *node, const Module *module) {
    const Node *sides[] = {node->previous, node->next};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        if (sides[i] && sides[i]->module && module_is_within(sides[i]->module, module))
            return false;
    return true;
}

bool drawing_view_fold(View *view, GError **error) {
    Drawing *drawing = view->state;
    const Node *node = view->session->selected;
    const Module *closed = folding_module_of(&drawing->scope.folding, node);
    const Module *module = closed ? closed->parent : node->module;
    while (module && is_alone_in(node, module))
        module = module->parent;
    if (!module || node->kind != NODE_OPERATOR)
        return fail(error, "there is no open module around %s",
                    closed ? closed->path : node_name(node));
    toggle_module(drawing, module);
    return true;
}

void drawing_view_toggle_abridged(View *view) {
    Drawing *drawing = view->state;
    drawing->scope.abridgements ^= OVERVIEW;
    drawing->stale = true;
    drawing->holds_place = false;
}

void drawing_view_toggle_overview(View *view) {
    Drawing *drawing = view->state;
    drawing->scope.abridgements = 0;
    drawing->overview = !drawing->overview;
    if (drawing->overview)
        drawing->near_radius = drawing->scope.radius;
    drawing->scope.radius = drawing->overview ? MAX_BOXES : drawing->near_radius;
    Folding *folding = &drawing->scope.folding;
    folding->depth = 0;
    g_hash_table_remove_all(folding->toggled);
    g_hash_table_remove_all(folding->bundles);
    if (drawing->overview)
        overview_fold(folding, view->session->selected->graph);
    drawing->stale = true;
    drawing->holds_place = false;
}

void drawing_view_widen(View *view, int steps) {
    Drawing *drawing = view->state;
    int radius = drawing->overview ? drawing->near_radius : drawing->scope.radius;
    drawing->scope.radius = CLAMP((radius ? radius : 3) + steps, 1, MAX_RADIUS);
    drawing->overview = false;
    drawing->scope.abridgements = 0;
    drawing->stale = true;
}

const Scope *drawing_view_scope(View *view) {
    Drawing *drawing = view->state;
    if (drawing->scope.radius == 0)
        drawing->scope.radius = 3;
    if (!drawing->scope.around || !drawing->scope.around->live || selected_box(view) < 0) {
        drawing->scope.around = view->session->selected;
        drawing->stale = true;
    }
    return &drawing->scope;
}

static void mouse(View *view, const Mouse *event) {
    Drawing *drawing = view->state;
    int box = pane_box_at(&drawing->canvas.panes[0], event->x, event->y);
    if (event->action == MOUSE_CLICK)
        select_box(view, box);
    else if (event->action != MOUSE_DOUBLE_CLICK)
        drawing_view_pan(view, event->action == MOUSE_WHEEL_UP ? MOVE_UP : MOVE_DOWN);
    else if (box >= 0)
        open_selection(view, NULL);
}

static bool search(View *view, const char *text, int direction) {
    Node *node = view->session->selected;
    const Graph *graph = node->graph;
    g_autoptr(Line) line = line_new();
    for (guint tried = 0; tried <= graph->n_nodes; tried++) {
        if (direction < 0)
            node = node->previous ? node->previous : graph->output;
        else if (direction > 0 || tried > 0)
            node = node->next ? node->next : graph->first;
        line_clear(line);
        line_addf(line, STYLE_PLAIN, "%s %s", node_name(node), node->op);
        if (line_find(line, text, 0) >= 0) {
            view->session->selected = node;
            return true;
        }
    }
    return false;
}

static void close_view(View *view) {
    Drawing *drawing = view->state;
    canvas_clear(&drawing->canvas);
    g_hash_table_unref(drawing->scope.folding.toggled);
    g_hash_table_unref(drawing->scope.folding.bundles);
    g_free(drawing->note);
    g_free(drawing);
}

static const Hint hints[] = {
    {"listing", {"draw"}},
    {"radius", {"widen", "narrow"}},
    {"overview", {"overview"}},
    {"architecture", {"architecture"}},
    {"open,close", {"open", "close-module"}},
    {"export", {"prompt dot "}},
    {"move", {"move down", "move up"}},
    {"pan", {"pan down", "pan up"}},
    {NULL},
};

const ViewType drawing_view_type = {
    .name = "drawing",
    .hints = hints,
    .draw = draw,
    .title = title,
    .refresh = refresh,
    .move = move_selection,
    .open = open_selection,
    .mouse = mouse,
    .search = search,
    .close = close_view,
};

/* A session starts on the graph's first node, which may be a weight that nothing uses. */
static void leave_unused_start(Session *session) {
    Node *node = session->selected;
    if (node->previous || !stands_alone(node))
        return;
    while (node->kind == NODE_PLACEHOLDER && stands_alone(node))
        node = node->next;
    session->selected = node;
}

View *drawing_view_open(Ui *ui) {
    leave_unused_start(ui->session);
    Drawing *drawing = g_new0(Drawing, 1);
    drawing->scope.model = ui->session->model;
    drawing->scope.folding.toggled = g_hash_table_new(NULL, NULL);
    drawing->scope.folding.bundles = g_hash_table_new(NULL, NULL);
    drawing->stale = true;
    return view_push(ui, &drawing_view_type, drawing);
}

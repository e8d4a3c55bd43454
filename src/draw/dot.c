/* Model text reaches Graphviz only inside escaped labels; nodes and clusters have generated ids. */
#include "draw/dot.h"

#include "base/printable.h"
#include "draw/label.h"
#include <gvc.h>

/* cgraph searches every sibling cluster for each node that it writes. */
enum { MAX_CLUSTER_WORK = 3000000, MAX_NOTES = 8, MAX_NOTE_CHARACTERS = 160 };

#define FONT "Helvetica"
#define GREY "#57606a"
#define DYNAMIC_COLOUR "#0550ae"
#define LAYOUT_COLOUR "#bc4c00"
#define WEIGHT_COLOUR "#6639ba"

typedef struct {
    const char *meaning, *fill, *line, *style;
} Look;

static const Look kind_looks[] = {
    [BOX_OPERATOR] = {"operator", "#ffffff", GREY, "filled"},
    [BOX_INPUT] = {"input", "#ddf4ff", "#0969da", "filled,rounded"},
    [BOX_WEIGHT] = {"weight", "#f3ebff", WEIGHT_COLOUR, "filled,rounded"},
    [BOX_OUTPUT] = {"output", "#d0d7de", "#24292f", "filled,rounded"},
    [BOX_FOLD] = {"folded", "#e6ecf5", "#24292f", "filled"},
    [BOX_OUTSIDE] = {"outside the module", "#f6f8fa", "#8c959f", "filled,dotted"},
};

/* They differ in lightness too, so that they stay apart in grey. */
static const Look tone_looks[] = {
    [TONE_PRODUCT] = {"convolution, product", "#9ecbf2", "#24292f", "filled"},
    [TONE_MIXING] = {"norm, pool, reduction", "#fde9a9", GREY, "filled"},
    [TONE_MOVING] = {"moves data", "#eeeeee", "#8c959f", "filled"},
    [TONE_QUANTIZING] = {"quantization", "#f1d4e6", "#8c959f", "filled,rounded"},
};

static const Look change_looks[] = {
    [CHANGE_ADDED] = {"+ added", "#dafbe1", "#1a7f37", "filled,bold"},
    [CHANGE_REMOVED] = {"- removed", "#ffebe9", "#cf222e", "filled,dashed"},
    [CHANGE_MODIFIED] = {"~ changed", "#fff8c5", "#9a6700", "filled"},
};

static const Look shade_looks[][MEASURE_SHADES] = {
    [SHADING_LEVEL] = {{NULL, "#fff8dc", GREY, "filled"},
                       {NULL, "#ffe0a3", GREY, "filled"},
                       {NULL, "#ffb88a", GREY, "filled"},
                       {NULL, "#ff9494", GREY, "filled"}},
    [SHADING_GROUP] = {{"partition 4, 8...", "#ecd8ff", GREY, "filled"},
                       {"partition 1, 5...", "#d2f4d8", GREY, "filled"},
                       {"partition 2, 6...", "#cfe6ff", GREY, "filled"},
                       {"partition 3, 7...", "#fff1b8", GREY, "filled"}},
    [SHADING_PRECISION] = {{"quantized", "#e3f0ff", GREY, "filled"},
                           {"float", "#ffb88a", GREY, "filled,bold"}},
};

typedef struct {
    const char *colour, *prefix;
    int points;
    bool bold;
} PartLook;

static const PartLook part_looks[] = {
    [PART_TITLE] = {"#1f2328", "", 12, true},
    [PART_NAME] = {GREY, "", 9},
    [PART_TYPE] = {GREY, "", 9},
    [PART_DYNAMIC_TYPE] = {DYNAMIC_COLOUR, "", 9},
    [PART_LAYOUT] = {LAYOUT_COLOUR, "", 9, true},
    [PART_WEIGHT] = {WEIGHT_COLOUR, "", 9},
    [PART_ODD_WEIGHT] = {LAYOUT_COLOUR, "", 9, true},
    [PART_STUB] = {GREY, "from ", 9},
    [PART_NOTE] = {GREY, "", 9},
    [PART_CHANGED] = {"#7d4e00", "", 10, true},
    [PART_READING] = {"#1f2328", "", 9, true},
};

/* What has been drawn, and so belongs in the legend. */
typedef struct {
    Agraph_t *graph;
    GPtrArray *looks;
    bool compares;
    bool has_weights, has_stubs, has_dynamic, has_odd_layout, has_body;
} Sheet;

static void set(void *object, const char *name, const char *value) {
    agsafeset(object, (char *)name, (char *)value, "");
}

/* The string is left for agclose to free, as agstrfree takes other arguments from Graphviz 13. */
static void set_html(Agraph_t *graph, void *object, const char *markup) {
    set(object, "label", agstrdup_html(graph, (char *)markup));
}

/* Graphviz reads entities, and backslash escapes such as \N, in labels of both kinds. */
void dot_append_escaped(GString *out, const char *text) {
    g_autofree char *clean = printable(text);
    for (const char *next = clean; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (character == '\\')
            g_string_append(out, "\\\\");
        else if (character < 128 && strchr("&<>\"", (int)character))
            g_string_append_printf(out, "&#%u;", character);
        else
            /* XML forbids these two. */
            g_string_append_unichar(out, (character | 1) == 0xffff ? 0xfffd : character);
    }
}

static void append_text(GString *out, PartLook look, const char *text) {
    g_string_append_printf(out, "<font point-size=\"%d\" color=\"%s\">%s%s", look.points,
                           look.colour, look.bold ? "<b>" : "", look.prefix);
    /* Graphviz refuses a font without text. */
    dot_append_escaped(out, *text ? text : " ");
    g_string_append(out, look.bold ? "</b></font>" : "</font>");
}

static void append_row(GString *out, PartLook look, const char *text) {
    g_string_append(out, "<tr><td>");
    append_text(out, look, text);
    g_string_append(out, "</td></tr>");
}

static void label_box(Sheet *sheet, Agnode_t *node, const Box *box) {
    g_autoptr(GString) html =
        g_string_new("<table border=\"0\" cellspacing=\"0\" cellpadding=\"1\">");
    for (guint i = 0; i < box->parts->len; i++) {
        const Part *part = &g_array_index(box->parts, Part, i);
        bool is_on_edge =
            part->kind == PART_TYPE || part->kind == PART_DYNAMIC_TYPE || part->kind == PART_LAYOUT;
        if (is_on_edge && box->has_edge_out)
            continue;
        /* Asserts have long names, and say little. */
        PartLook look = part_looks[box->is_check ? PART_NOTE : part->kind];
        if (part->change != CHANGE_NONE)
            look.prefix = label_sign(part->change);
        append_row(html, look, part->text);
        if (i == 0 && box->settings)
            append_row(html, (PartLook){"#1f2328", "", 9}, box->settings);
        sheet->has_weights |= part->kind == PART_WEIGHT;
        sheet->has_stubs |= part->kind == PART_STUB;
        sheet->has_odd_layout |= part->kind == PART_ODD_WEIGHT;
    }
    if (box->hidden_below && box->kind != BOX_OUTSIDE) {
        g_autofree char *text =
            g_strdup_printf("%u use%s not drawn", box->hidden_below, plural(box->hidden_below));
        append_row(html, (PartLook){"#8c959f", "", 8}, text);
    }
    g_string_append(html, "</table>");
    set_html(sheet->graph, node, html->str);
}

static Agnode_t *add_box(Sheet *sheet, Agraph_t *parent, const char *id, const Box *box) {
    const Look *look = box->change ? &change_looks[box->change] : &kind_looks[box->kind];
    /* Beside a change, other colours would only distract. */
    if (look == &kind_looks[BOX_OPERATOR] && box->tone && !sheet->compares)
        look = &tone_looks[box->tone];
    if (box->shading.kind)
        look = &shade_looks[box->shading.kind][box->shading.shade];
    Agnode_t *node = agnode(parent, (char *)id, 1);
    label_box(sheet, node, box);
    set(node, "fillcolor", look->fill);
    set(node, "color", look->line);
    set(node, "style", look->style);
    /* Graphviz reads a tooltip's escapes twice, so only a name that needs none gets one. */
    if (box->kind == BOX_OPERATOR &&
        !box->op[strspn(box->op, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._")])
        set(node, "tooltip", box->op);
    if (box->kind == BOX_FOLD) {
        set(node, "shape", "box3d");
        set(node, "margin", "0.15,0.1");
    }
    if (!g_ptr_array_find(sheet->looks, look, NULL))
        g_ptr_array_add(sheet->looks, (void *)look);
    return node;
}

static void add_edge(Sheet *sheet, Agnode_t *from, Agnode_t *to, const Edge *edge) {
    Agedge_t *line = agedge(sheet->graph, from, to, NULL, 1);
    g_auto(GStrv) rows = g_strsplit(edge->label->str, "\n", -1);
    g_autoptr(GString) label = g_string_new(NULL);
    for (char **row = rows; *row; row++) {
        g_string_append_c(label, ' ');
        dot_append_escaped(label, *row);
        g_string_append(label, " \\l");
    }
    set(line, "label", label->str);
    if (edge->dynamic || edge->odd_layout) {
        set(line, "color", edge->odd_layout ? LAYOUT_COLOUR : DYNAMIC_COLOUR);
        set(line, "fontcolor", edge->odd_layout ? LAYOUT_COLOUR : DYNAMIC_COLOUR);
    }
    if (edge->odd_layout)
        set(line, "penwidth", "2");
    if (edge->from_body)
        set(line, "style", "dashed");
    sheet->has_dynamic |= edge->dynamic;
    sheet->has_odd_layout |= edge->odd_layout;
    sheet->has_body |= edge->from_body;
}

static Agraph_t *add_frame(Agraph_t *parent, const char *id, PartLook look, const char *label) {
    Agraph_t *frame = agsubg(parent, (char *)id, 1);
    g_autoptr(GString) html = g_string_new(NULL);
    append_text(html, look, label);
    set_html(agroot(parent), frame, html->str);
    set(frame, "labelloc", "t");
    set(frame, "labeljust", "l");
    set(frame, "color", "#afb8c1");
    return frame;
}

/* A module around a single box or module says little, and so does a graph around everything. */
static bool is_worth_drawing(const Scene *scene, const Cluster *cluster) {
    if (cluster->parent < 0)
        return cluster->n_boxes < scene->boxes->len;
    const Cluster *parent = &g_array_index(scene->clusters, Cluster, cluster->parent);
    return (cluster->is_graph ? cluster->n_boxes < scene->boxes->len
                              : cluster->n_boxes > 1 && !cluster->only_wraps) &&
           (uint64_t)parent->n_inner * parent->n_boxes < MAX_CLUSTER_WORK;
}

static void add_scene(Sheet *sheet, Agraph_t *parent, const Scene *scene, char prefix) {
    char id[32];
    g_autofree Agraph_t **frames = g_new(Agraph_t *, scene->clusters->len + 1);
    for (guint i = 0; i < scene->clusters->len; i++) {
        const Cluster *cluster = &g_array_index(scene->clusters, Cluster, i);
        frames[i] = cluster->parent < 0 ? parent : frames[cluster->parent];
        if (!is_worth_drawing(scene, cluster))
            continue;
        g_snprintf(id, sizeof id, "cluster_%c%u", prefix, i);
        frames[i] =
            add_frame(frames[i], id, (PartLook){GREY, "", cluster->is_repeated ? 20 : 10, true},
                      cluster->label);
        set(frames[i], "style", cluster->is_graph ? "rounded,dashed" : "rounded,filled");
        set(frames[i], "fillcolor", "#5a78a00e");
    }
    g_autofree Agnode_t **nodes = g_new(Agnode_t *, scene->boxes->len + 1);
    for (guint i = 0; i < scene->boxes->len; i++) {
        const Box *box = scene_box(scene, i);
        g_snprintf(id, sizeof id, "%c%u", prefix, i);
        nodes[i] = add_box(sheet, frames[box->cluster], id, box);
    }
    for (guint i = 0; i < scene->edges->len; i++) {
        const Edge *edge = scene_edge(scene, i);
        add_edge(sheet, nodes[edge->from], nodes[edge->to], edge);
    }
}

static void add_side(Sheet *sheet, const Figure *figure, Side side) {
    const char *name = side == SIDE_BEFORE ? "before" : "after";
    g_autofree char *id = g_strconcat("cluster_", name, NULL);
    Agraph_t *frame =
        add_frame(sheet->graph, id, (PartLook){"#1f2328", "", 14, true}, figure->headings[side]);
    set(frame, "style", "rounded");
    set(frame, "margin", "14");
    add_scene(sheet, frame, figure->scenes[side], name[0]);
    if (figure->scenes[side]->boxes->len == 0) {
        Agnode_t *nothing = agnode(frame, (char *)name, 1);
        set(nothing, "label", "no node is affected");
        set(nothing, "shape", "plaintext");
    }
}

static void append_key(GString *html, bool wanted, const char *colour, const char *text) {
    if (wanted)
        append_row(html, (PartLook){colour, "", 9}, text);
}

/* A level's meaning is where it begins. */
static char *meaning_of(const Look *look, const Measure *measure) {
    if (look->meaning)
        return g_strdup(look->meaning);
    const MeasureKind *kind = measure_kind(measure->id);
    if (kind->scale != SCALE_LINEAR && kind->scale != SCALE_LOG)
        return g_strdup("fell back");
    return g_strdup_printf("%s %s %.3g", kind->name, kind->less_is_worse ? "up to" : "from",
                           measure_shade_start(measure, (int)(look - shade_looks[SHADING_LEVEL])));
}

/* Levels come last, in their order. */
static int compare_looks(const void *a, const void *b) {
    const Look *x = *(const Look *const *)a, *y = *(const Look *const *)b;
    return x->meaning || y->meaning ? !x->meaning - !y->meaning : (int)(x - y);
}

static void add_legend(const Sheet *sheet, const Figure *figure) {
    g_autoptr(GString) html =
        g_string_new("<table border=\"0\" cellspacing=\"2\" cellpadding=\"0\">"
                     "<tr><td height=\"8\"></td></tr>");
    g_autofree char *title = printable(figure->title);
    g_autofree char *short_title =
        g_utf8_substring(title, 0, MIN(g_utf8_strlen(title, -1), MAX_NOTE_CHARACTERS));
    append_row(html, (PartLook){"#1f2328", "", 13, true}, short_title);
    for (guint i = 0; i < MIN(figure->notes->len, MAX_NOTES); i++) {
        g_autofree char *note = printable(figure->notes->pdata[i]);
        g_autofree char *short_note =
            g_utf8_substring(note, 0, MIN(g_utf8_strlen(note, -1), MAX_NOTE_CHARACTERS));
        append_row(html, (PartLook){"#1f2328", "", 10}, short_note);
    }
    g_string_append(html,
                    "<tr><td><table border=\"0\" cellspacing=\"4\" cellpadding=\"3\"><tr><td>");
    append_text(html, (PartLook){GREY, "", 9, true}, "Legend");
    g_string_append(html, "</td>");
    g_ptr_array_sort(sheet->looks, compare_looks);
    for (guint i = 0; i < sheet->looks->len; i++) {
        const Look *look = sheet->looks->pdata[i];
        g_string_append_printf(html, "<td border=\"1\" color=\"%s\" bgcolor=\"%s\">", look->line,
                               look->fill);
        g_autofree char *meaning = meaning_of(look, figure->measure);
        append_text(html, (PartLook){"#1f2328", "", 9}, meaning);
        g_string_append(html, "</td>");
    }
    g_string_append(html, "</tr></table></td></tr>");
    append_key(html, true, GREY, "edges: dtype[shape], then dim order from outermost to innermost");
    append_key(html, sheet->has_dynamic, DYNAMIC_COLOUR, "blue edge: dynamic shape");
    append_key(html, sheet->has_odd_layout, LAYOUT_COLOUR, "thick orange: not contiguous");
    append_key(html, sheet->has_body, GREY, "dashed edge: a body's results");
    append_key(html, sheet->has_weights, WEIGHT_COLOUR, "purple text: a weight of that operator");
    append_key(html, sheet->has_stubs, GREY, "from NAME: a widely shared value, without its edges");
    g_string_append(html, "</table>");
    set_html(sheet->graph, sheet->graph, html->str);
}

static Agraph_t *build(const Figure *figure) {
    static const struct {
        int kind;
        const char *name, *value;
    } defaults[] = {
        {AGRAPH, "fontname", FONT},  {AGRAPH, "nodesep", "0.3"}, {AGRAPH, "ranksep", "0.25"},
        {AGRAPH, "pad", "0.2"},      {AGRAPH, "labelloc", "b"},  {AGRAPH, "newrank", "true"},
        {AGNODE, "fontname", FONT},  {AGNODE, "shape", "box"},   {AGNODE, "margin", "0.1,0.04"},
        {AGNODE, "height", "0.3"},   {AGEDGE, "fontname", FONT}, {AGEDGE, "fontsize", "9"},
        {AGEDGE, "fontcolor", GREY}, {AGEDGE, "color", GREY},    {AGEDGE, "arrowsize", "0.7"},
        {AGEDGE, "penwidth", "1"},
    };
    g_autoptr(GPtrArray) looks = g_ptr_array_new();
    Sheet sheet = {agopen("dimscope", Agdirected, NULL), looks, figure->scenes[SIDE_AFTER] != NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        agattr(sheet.graph, defaults[i].kind, (char *)defaults[i].name, (char *)defaults[i].value);
    if (figure->scenes[SIDE_AFTER]) {
        add_side(&sheet, figure, SIDE_BEFORE);
        add_side(&sheet, figure, SIDE_AFTER);
    } else {
        add_scene(&sheet, sheet.graph, figure->scenes[0], 'n');
    }
    add_legend(&sheet, figure);
    return sheet.graph;
}

bool dot_write(const Figure *figure, FILE *out) {
    Agraph_t *graph = build(figure);
    bool written = agwrite(graph, out) == 0;
    agclose(graph);
    return written;
}

bool dot_render(const Figure *figure, const char *format, FILE *out) {
    /* The job's process ends next, which frees all of this. */
    GVC_t *context = gvContext();
    Agraph_t *graph = build(figure);
    return gvLayout(context, graph, "dot") == 0 && gvRender(context, graph, format, out) == 0;
}

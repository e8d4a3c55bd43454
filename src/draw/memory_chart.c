#include "draw/memory_chart.h"

#include "base/printable.h"
#include "draw/dot.h"
#include "draw/export.h"

#include <gvc.h>
#include <inttypes.h>
#include <string.h>

void memory_chart_pair(GArray *pairs, const char *graph, const GPtrArray *before,
                       const GPtrArray *after) {
    for (guint i = 0; i < after->len; i++) {
        ArenaPair pair = {graph, NULL, after->pdata[i]};

        for (guint k = 0; before && k < before->len; k++)
            if (((const Arena *)before->pdata[k])->id == pair.after->id)
                pair.before = before->pdata[k];
        g_array_append_val(pairs, pair);
    }
}

char *memory_chart_caption(const Arena *arena) {
    g_autofree char *size = printable_bytes(arena->size), *peak = printable_bytes(arena->peak);

    if (arena->id != NO_ARENA)
        return g_strdup_printf("arena %d: %s, lower bound %s (%.0f%%)", arena->id, size, peak,
                               arena->size ? 100.0 * (double)arena->peak / (double)arena->size
                                           : 100);
    if (arena->n_unknown)
        return g_strdup_printf("activations: at least %s at the peak, with %u size%s not known",
                               peak, arena->n_unknown, plural(arena->n_unknown));
    return g_strdup_printf("activations: %s at the peak", peak);
}

static bool is_at_peak(const Arena *arena, const Block *block) {
    return block->period.start <= arena->peak_time && arena->peak_time <= block->period.end;
}

/* In cells */

enum { SCALE_WIDTH = 11 };

/* A column may stand for many positions, and then shows the fullest of them. */
static void choose_times(const Arena *arena, const uint64_t *alive, int width, guint *times) {
    uint64_t length = arena->nodes->len;

    for (int x = 0; x < width; x++) {
        times[x] = (guint)(length * (uint64_t)x / (uint64_t)width);
        for (guint time = times[x]; time < length * (uint64_t)(x + 1) / (uint64_t)width; time++)
            times[x] = alive[time] > alive[times[x]] ? time : times[x];
    }
}

/* The index of the block at a cell's middle, plus 1; the rows go upwards. */
static void fill_cells(const Arena *arena, double row_bytes, int width, int height,
                       const guint *times, guint *cells) {
    for (guint i = 0; i < arena->blocks->len; i++) {
        const Block *block = &g_array_index(arena->blocks, Block, i);
        double low = (double)block->offset / row_bytes,
               high = low + (double)block->size / row_bytes;

        for (int y = (int)MIN(low + 0.5, height); y < height && y + 0.5 < high; y++)
            for (int x = 0; x < width && times[x] <= block->period.end; x++)
                if (times[x] >= block->period.start)
                    cells[y * width + x] = i + 1;
    }
}

static void write_scale(const ChartPen *pen, const char *label) {
    g_autofree char *text = g_strdup_printf("%*s %s", SCALE_WIDTH - 2, label,
                                            !pen->unicode ? "|"
                                            : *label      ? "┤"
                                                          : "│");

    pen->write(INK_SCALE, text, pen->data);
}

static void write_time_scale(const Arena *arena, const ChartPen *pen, int width,
                             const guint *times) {
    g_autoptr(GString) rule = g_string_new(NULL);
    int peak = 0;

    while (peak + 1 < width && times[peak] < arena->peak_time)
        peak++;
    g_string_printf(rule, "%*s %s", SCALE_WIDTH - 2, "0", pen->unicode ? "└" : "+");
    for (int x = 0; x < width; x++)
        g_string_append(rule, x == peak ? (pen->unicode ? "▲" : "^") : pen->unicode ? "─" : "-");
    pen->write(INK_SCALE, rule->str, pen->data);
    pen->write(INK_NEW_LINE, "", pen->data);
    g_string_printf(rule, "%*sinputs%*s", SCALE_WIDTH, "", MAX(width - 6, 8), "outputs");
    pen->write(INK_SCALE, rule->str, pen->data);
    pen->write(INK_NEW_LINE, "", pen->data);
}

void memory_chart_write(const Arena *arena, uint64_t top, const ChartPen *pen) {
    static const char *const shades[][4] = {{"%", "+", "#", "@"}, {"▒", "░", "█", "▓"}};
    int width = MAX(pen->width - SCALE_WIDTH, 16), height = MAX(pen->height - 2, 2);
    double row_bytes = (double)MAX(top, 1) / height;
    g_autofree uint64_t *alive = memory_profile(arena);
    g_autofree guint *times = g_new(guint, width),
                     *cells = g_new0(guint, (gsize)width * (gsize)height);
    /* The rows that end at the arena's size and at its bound. */
    int size_row = (int)((double)arena->size / row_bytes - 0.5),
        bound_row = (int)((double)arena->peak / row_bytes - 0.5);

    choose_times(arena, alive, width, times);
    if (arena->id != NO_ARENA)
        fill_cells(arena, row_bytes, width, height, times, cells);
    for (int y = MIN(size_row, height - 1); y >= 0; y--) {
        g_autofree char *label = y == size_row    ? printable_bytes(arena->size)
                                 : y == bound_row ? printable_bytes(arena->peak)
                                                  : g_strdup("");

        write_scale(pen, label);
        for (int x = 0; x < width; x++) {
            guint cell = cells[y * width + x];
            bool is_peak = cell ? is_at_peak(arena, &g_array_index(arena->blocks, Block, cell - 1))
                                : times[x] == arena->peak_time;

            if (cell || (arena->id == NO_ARENA && (y + 0.5) * row_bytes < (double)alive[times[x]]))
                pen->write(is_peak ? INK_AT_PEAK : INK_TENSOR,
                           shades[pen->unicode][2 * is_peak + cell % 2], pen->data);
            else
                pen->write(INK_BOUND,
                           y != bound_row || y == size_row ? " "
                           : pen->unicode                  ? "╌"
                                                           : "-",
                           pen->data);
        }
        pen->write(INK_NEW_LINE, "", pen->data);
    }
    write_time_scale(arena, pen, width, times);
}

/* As a picture. Each box is a node with its place given, in points, so Graphviz only paints. */

enum { PLOT_WIDTH = 900, PLOT_HEIGHT = 240, PLOT_GAP = 76, LABEL_WIDTH = 6, MOST_BOXES = 6000 };

#define GREY "#57606a"

typedef struct {
    const char *fill, *line;
} Paint;

static const Paint tensor_paint = {"#b6d7f8", "#4a8ad4"}, peak_paint = {"#ffc680", "#bc4c00"};
static const Paint state_paint = {"#e0cffc", "#6639ba"}, frame_paint = {"#f6f8fa", "#8c959f"};

typedef struct {
    GString *dot;
    guint count;
    double base; /* of the plot that is being drawn */
} Sheet;

static void begin_node(Sheet *sheet, double x, double y, double width, double height) {
    g_string_append_printf(sheet->dot, "n%u [pos=\"%de-2,%de-2\" width=\"%de-4\" height=\"%de-4\"",
                           sheet->count++, (int)((x + width / 2) * 100),
                           (int)((sheet->base + y + height / 2) * 100), (int)(width / 72 * 1e4),
                           (int)(height / 72 * 1e4));
}

static void add_quoted(Sheet *sheet, const char *name, const char *text, const char *ending) {
    g_string_append_printf(sheet->dot, " %s=\"", name);
    dot_append_escaped(sheet->dot, text);
    g_string_append_printf(sheet->dot, "%s\"", ending);
}

static void add_box(Sheet *sheet, double x, double y, double width, double height, Paint paint,
                    const char *name) {
    begin_node(sheet, x, y, width, height);
    g_string_append_printf(sheet->dot, " fillcolor=\"%s\" color=\"%s\"", paint.fill, paint.line);
    if (name && height >= 10 && width >= LABEL_WIDTH * (double)strlen(name))
        add_quoted(sheet, "label", name, "");
    if (name)
        add_quoted(sheet, "tooltip", name, "");
    g_string_append(sheet->dot, "]\n");
}

/* `ending` is Graphviz's \l or \r, for the side of the room that the text keeps to. */
static void add_text(Sheet *sheet, double x, double y, double width, int points, const char *text,
                     const char *ending) {
    begin_node(sheet, x, y - 8, width, 16);
    g_string_append_printf(sheet->dot, " shape=plaintext style=solid fontsize=%d fontcolor=\"%s\"",
                           points, points > 10 ? "#1f2328" : GREY);
    add_quoted(sheet, "label", text, ending);
    g_string_append(sheet->dot, "]\n");
}

static void add_level(Sheet *sheet, double y, uint64_t bytes) {
    g_autofree char *text = printable_bytes(bytes);

    add_text(sheet, -84, y, 80, 10, text, "\\r");
}

static void add_blocks(Sheet *sheet, const Arena *arena, double step, double scale) {
    for (guint i = 0; i < arena->blocks->len; i++) {
        const Block *block = &g_array_index(arena->blocks, Block, i);
        double width = (block->period.end - block->period.start + 1) * step,
               height = (double)block->size * scale;
        Paint paint = value_is_weight(block->value) ? state_paint
                      : is_at_peak(arena, block)    ? peak_paint
                                                    : tensor_paint;

        if (block->size && (arena->blocks->len <= MOST_BOXES ||
                            width * height >= PLOT_WIDTH * PLOT_HEIGHT / (4.0 * MOST_BOXES) / 8))
            add_box(sheet, block->period.start * step, (double)block->offset * scale, width, height,
                    paint, block->value->name);
    }
}

static void add_profile(Sheet *sheet, const Arena *arena, double scale) {
    int count = (int)MIN(arena->nodes->len, PLOT_WIDTH / 2);
    g_autofree uint64_t *alive = memory_profile(arena);
    g_autofree guint *times = g_new(guint, count);

    choose_times(arena, alive, count, times);
    for (int x = 0; x < count; x++) {
        const Node *node = times[x] ? arena->nodes->pdata[times[x]] : NULL;

        add_box(sheet, (double)x * PLOT_WIDTH / count, 0, (double)PLOT_WIDTH / count,
                (double)alive[times[x]] * scale,
                times[x] == arena->peak_time ? peak_paint : tensor_paint,
                node ? node_name(node) : NULL);
    }
}

static void add_plot(Sheet *sheet, const char *graph, const char *when, const Arena *arena,
                     uint64_t top) {
    double scale = PLOT_HEIGHT / (double)MAX(top, 1), step = (double)PLOT_WIDTH / arena->nodes->len;
    double height = MAX((double)arena->size * scale, 1),
           bound = (double)MIN(arena->peak, top) * scale;
    g_autofree char *caption = memory_chart_caption(arena);
    g_autofree char *title = g_strdup_printf("%s%s, %s", when, graph, caption);

    sheet->base -= height + PLOT_GAP;
    add_text(sheet, 0, height + 16, PLOT_WIDTH, 13, title, "\\l");
    add_box(sheet, 0, 0, PLOT_WIDTH, height, frame_paint, NULL);
    if (arena->id == NO_ARENA)
        add_profile(sheet, arena, scale);
    else
        add_blocks(sheet, arena, step, scale);
    add_box(sheet, 0, bound, PLOT_WIDTH, 0.1, (Paint){"#cf222e", "#cf222e"}, NULL);
    add_level(sheet, 0, 0);
    add_level(sheet, height, arena->size);
    if (height - bound >= 11 && bound >= 11)
        add_level(sheet, bound, arena->peak);
    add_text(sheet, 0, -12, 100, 10, "inputs", "\\l");
    add_text(sheet, PLOT_WIDTH / 2.0 - 100, -12, 200, 10, "time →", "");
    add_text(sheet, PLOT_WIDTH - 100, -12, 100, 10, "outputs", "\\r");
}

static void add_legend(Sheet *sheet) {
    const Paint paints[] = {tensor_paint, peak_paint, state_paint, {"#cf222e", "#cf222e"}};
    const char *const meanings[] = {"tensor", "alive at the peak", "state", "lower bound"};

    for (int i = 0; i < 4; i++) {
        add_box(sheet, i * 140, i < 3 ? -47 : -42, 18, i < 3 ? 10 : 0.1, paints[i], NULL);
        add_text(sheet, i * 140 + 24, -42, 110, 10, meanings[i], "\\l");
    }
}

static bool paint(const void *subject, const char *format, FILE *out) {
    const GArray *pairs = subject;
    Sheet sheet = {g_string_new(
        "graph memory {\nlayout=nop2 pad=0.2\nnode [shape=box fixedsize=true style=filled "
        "label=\"\" penwidth=0.5 margin=0 fontname=Helvetica fontsize=9]\n")};

    for (guint i = 0; i < pairs->len; i++) {
        ArenaPair pair = g_array_index(pairs, ArenaPair, i);
        uint64_t top = MAX(pair.after->size, pair.before ? pair.before->size : 0);

        if (pair.before)
            add_plot(&sheet, pair.graph, "Before: ", pair.before, top);
        add_plot(&sheet, pair.graph, pair.before ? "After: " : "", pair.after, top);
    }
    add_legend(&sheet);
    g_autofree char *dot = g_string_free(g_string_append(sheet.dot, "}\n"), false);
    if (g_str_equal(format, "dot"))
        return fputs(dot, out) >= 0;
    /* The job's process ends next, which frees all of this. */
    GVC_t *context = gvContext();
    Agraph_t *graph = agmemread(dot);
    return graph && gvLayout(context, graph, "nop2") == 0 &&
           gvRender(context, graph, format, out) == 0;
}

bool memory_chart_to_file(const Model *model, const GArray *pairs, const char *path,
                          GError **error) {
    return draw_check_path(model, path, error) && draw_painting_to_file(paint, pairs, path, error);
}

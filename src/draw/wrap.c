#include "draw/wrap.h"

#include "base/printable.h"
#include "draw/label.h"

enum {
    GAP = 2,
    MAX_WRAPPED_ROWS = 3,
    MIN_NAME_CELLS = 7,
    MIN_COMPACT_NAME_CELLS = 12,
    MAX_COMPACT_NAME_CELLS = 22,
};

typedef struct {
    GArray *runs;
    GridStyle style;
    int limit, width;
    int row, column; /* where the last run ended */
} Page;

static void clear_run(void *run) {
    g_free(((Run *)run)->text);
}

static const char *ellipsis(const Page *page) {
    return page->style.ascii ? ".." : "…";
}

static char *keep_end(const Page *page, const char *text, int cells) {
    return printable_short_name(text, false, cells, ellipsis(page));
}

static void put(Page *page, PartKind kind, const char *prefix, const char *text, bool may_join) {
    Run run = {.kind = kind, .text = g_strconcat(prefix, text, NULL)};
    int width = printable_width(run.text);
    bool joins = may_join && page->row >= 0 && page->column + GAP + width <= page->limit;
    run.row = joins ? page->row : ++page->row;
    run.column = joins ? page->column + GAP : 0;
    g_array_append_val(page->runs, run);
    page->column = run.column + width;
    page->width = MAX(page->width, page->column);
}

/* Rows end after a comma, a space or an equals sign where they can. */
static const char *row_end(const char *text, int cells) {
    const char *end = printable_fit(text, cells);
    for (const char *back = end; *end && back > text + 2; back--)
        if (strchr(", =", back[-1]) || *back == ' ')
            return back;
    return end;
}

static void put_wrapped(Page *page, PartKind kind, const char *prefix, const char *text,
                        bool joins) {
    int room = page->limit - printable_width(prefix);
    g_autofree char *indent = g_strnfill((gsize)printable_width(prefix), ' ');
    for (int row = 0; *text; row++) {
        const char *end = row_end(text, room);
        bool cut = *end && row == MAX_WRAPPED_ROWS - 1;
        if (cut)
            end = printable_fit(text, room - printable_width(ellipsis(page)));
        g_autofree char *piece =
            g_strdup_printf("%.*s%s", (int)(end - text), text, cut ? ellipsis(page) : "");
        put(page, kind, row ? indent : prefix, g_strchomp(piece), joins && row == 0 && !*end);
        if (cut)
            return;
        text = end + strspn(end, " ");
    }
}

/* "NAME TYPE" on one row, if that leaves enough of the name; else the name alone. */
static void put_operand(Page *page, PartKind kind, const char *prefix, const char *text) {
    const char *type = strrchr(text, ' ');
    g_autofree char *name = g_strndup(text, type ? (gsize)(type - text) : strlen(text));
    int room = page->limit - printable_width(prefix) - printable_width(type ? type : "");
    if (!type || room < MIN(MIN_NAME_CELLS, printable_width(name))) {
        g_autofree char *alone = keep_end(page, name, page->limit - printable_width(prefix));
        put(page, kind, prefix, alone, false);
        return;
    }
    g_autofree char *cut = keep_end(page, name, room);
    g_autofree char *both = g_strconcat(cut, type, NULL);
    put(page, kind, prefix, both, false);
}

static void put_title(Page *page, const Box *box, const char *text) {
    const char *sign = label_sign(box->change);
    if (box->kind == BOX_FOLD)
        sign = page->style.ascii ? "> " : "▸ ";
    int room = page->limit - printable_width(sign);
    g_autofree char *cut =
        printable_short_name(text, box->kind == BOX_OPERATOR, room, ellipsis(page));
    put(page, PART_TITLE, sign, cut, false);
}

/* Where rows are scarce, the end of a long name shares the title's row. */
static void put_subtitle(Page *page, const char *text) {
    int room = MIN(page->limit - page->column - GAP, MAX_COMPACT_NAME_CELLS);
    bool shares = page->style.compact && room >= MIN_COMPACT_NAME_CELLS;
    g_autofree char *cut = keep_end(page, text, shares ? room : page->limit);
    put(page, PART_NAME, "", cut, true);
}

static char *cell_text(const Part *part, bool ascii) {
    GString *text = g_string_new(NULL);
    for (const char *next = part->text; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        g_string_append_unichar(text, ascii && character > 127 ? '?' : character);
    }
    if (part->kind != PART_TITLE && part->kind != PART_NAME && part->kind != PART_NOTE)
        g_string_replace(text, ", ", ",", 0);
    return g_string_free(text, FALSE);
}

static void put_part(Page *page, const Box *box, const Part *part, PartKind previous) {
    g_autofree char *text = cell_text(part, page->style.ascii);
    bool ascii = page->style.ascii;
    switch (part->kind) {
    case PART_TITLE:
        put_title(page, box, text);
        break;
    case PART_NAME:
        put_subtitle(page, text);
        break;
    case PART_TYPE:
    case PART_DYNAMIC_TYPE:
        if (page->style.tight && page->column + GAP + printable_width(text) > page->limit)
            break;
        put_wrapped(page, part->kind, "", text, page->style.compact || previous == PART_NOTE);
        break;
    case PART_LAYOUT:
        put_wrapped(page, part->kind, "", text, previous != PART_CHANGED);
        break;
    case PART_WEIGHT:
        put_operand(page, part->kind, label_sign(part->change), text);
        break;
    case PART_ODD_WEIGHT:
        put_wrapped(page, part->kind, label_sign(part->change), text, false);
        break;
    case PART_STUB:
        put_operand(page, part->kind, ascii ? "< " : "◂ ", text);
        break;
    case PART_CHANGED:
        put_wrapped(page, part->kind, ascii ? "* " : "» ", text, page->style.tight);
        break;
    default:
        put_wrapped(page, part->kind, "", text, false);
    }
}

GArray *wrap_box(const Box *box, GridStyle style, int limit, int *width, int *height) {
    Page page = {g_array_new(FALSE, FALSE, sizeof(Run)), style, limit, .row = -1};
    g_array_set_clear_func(page.runs, clear_run);
    guint n_weights = 0;
    ChangeKind change = CHANGE_NONE;
    bool alike = true;
    for (guint i = 0; i < box->parts->len; i++) {
        const Part *part = &g_array_index(box->parts, Part, i);
        if (part->kind != PART_WEIGHT || (style.tight && part->minor))
            continue;
        alike &= n_weights++ == 0 || part->change == change;
        change = part->change;
    }
    bool counts_weights = alike && n_weights > (style.compact ? 1U : 2U);

    PartKind previous = PART_TITLE;
    for (guint i = 0; i < box->parts->len; i++) {
        const Part *part = &g_array_index(box->parts, Part, i);
        if ((part->kind == PART_WEIGHT && counts_weights) || (style.tight && part->minor))
            continue;
        put_part(&page, box, part, previous);
        previous = part->kind;
    }
    if (counts_weights) {
        g_autofree char *count = g_strdup_printf("%u weights", n_weights);
        put(&page, PART_WEIGHT, label_sign(change), count, style.compact);
    }
    *width = page.width;
    *height = page.row + 1;
    return page.runs;
}

#include "ui/parts/prompt.h"

#include "ui/parts/list.h"
#include "ui/parts/shell.h"
#include <string.h>

enum { CANDIDATE_ROWS = 4, KEPT_LINES = 500 };

struct Prompt {
    Ui *ui;
    bool open;
    PromptKind kind;
    GString *text;
    size_t cursor;
    GPtrArray *history; /* oldest first; each starts with its prompt's sign */
    guint n_inherited;  /* of its lines, from earlier sessions */
    guint recalled;     /* its length while no entry is recalled */
    char *draft;        /* what was typed before that */
    /* While Tab goes round the candidates. */
    GPtrArray *candidates;
    size_t word_start;
    int chosen; /* -1 for none yet */
    /* Where a search began. */
    Node *home;
    List home_list;
    char *old_search;
    bool found;
};

static char *history_path(void) {
    return g_build_filename(g_get_user_state_dir(), "dimscope", "history", NULL);
}

static GPtrArray *load_history(void) {
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = history_path();
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return lines;
    g_auto(GStrv) parts = g_strsplit(text, "\n", -1);
    for (char **part = parts; *part; part++)
        if (**part)
            g_ptr_array_add(lines, g_strdup(*part));
    return lines;
}

Prompt *prompt_new(Ui *ui) {
    Prompt *prompt = g_new(Prompt, 1);
    *prompt = (Prompt){ui, .text = g_string_new(NULL), .history = load_history()};
    prompt->n_inherited = prompt->history->len;
    return prompt;
}

/* Another session may have added to the file meanwhile. A failure is ignored. */
void prompt_keep_history(const Prompt *prompt) {
    const GPtrArray *lines = prompt->history;
    if (prompt->n_inherited == lines->len)
        return;
    g_autoptr(GPtrArray) all = load_history();
    for (guint i = prompt->n_inherited; i < lines->len; i++)
        g_ptr_array_add(all, g_strdup(lines->pdata[i]));
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = all->len - MIN(all->len, KEPT_LINES); i < all->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)all->pdata[i]);
    g_autofree char *path = history_path();
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_CONSISTENT,
                                 0600, NULL);
}

static const char *sign(const Prompt *prompt) {
    return prompt->kind == PROMPT_COMMAND ? ":" : "/";
}

static void close_prompt(Prompt *prompt) {
    prompt->open = false;
    g_clear_pointer(&prompt->candidates, g_ptr_array_unref);
    g_clear_pointer(&prompt->draft, g_free);
    g_clear_pointer(&prompt->old_search, g_free);
}

void prompt_free(Prompt *prompt) {
    close_prompt(prompt);
    g_ptr_array_unref(prompt->history);
    g_string_free(prompt->text, true);
    g_free(prompt);
}

/* Replaces the text from `start` to the cursor. A name need not be UTF-8, but the prompt is. */
static void replace(Prompt *prompt, size_t start, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_erase(prompt->text, (gssize)start, (gssize)(prompt->cursor - start));
    g_string_insert(prompt->text, (gssize)start, valid);
    prompt->cursor = start + strlen(valid);
}

static void set_text(Prompt *prompt, const char *text) {
    prompt->cursor = prompt->text->len;
    replace(prompt, 0, text);
}

void prompt_open(Prompt *prompt, PromptKind kind, const char *text) {
    close_prompt(prompt);
    prompt->open = prompt->found = true;
    prompt->kind = kind;
    prompt->recalled = prompt->history->len;
    set_text(prompt, text);
    View *view = view_top(prompt->ui);
    prompt->home = view->session->selected;
    prompt->home_list = view->list ? *view->list : (List){0};
    prompt->old_search = g_strdup(prompt->ui->search);
    if (view->type->mark_search)
        view->type->mark_search(view, false);
}

bool prompt_is_open(const Prompt *prompt) {
    return prompt->open;
}

static void search_from_home(Prompt *prompt, const char *text) {
    Ui *ui = prompt->ui;
    View *view = view_top(ui);
    if (prompt->home->live)
        ui->session->selected = prompt->home;
    /* Back in the home graph first, if a match has led out of it. */
    views_refresh(ui);
    if (view->type->mark_search)
        view->type->mark_search(view, true);
    if (view->list && prompt->home_list.view == view)
        *view->list = prompt->home_list;
    views_refresh(ui);
    g_free(ui->search);
    ui->search = g_strdup(*text ? text : prompt->old_search);
    ui->highlight = *text;
    prompt->found = !*text || view_search(view_top(ui), text, 0);
}

static void cancel(Prompt *prompt) {
    if (prompt->kind == PROMPT_SEARCH)
        search_from_home(prompt, "");
    close_prompt(prompt);
}

/* Without the line that ends each session, which would always be the first to come back. */
static void remember(Prompt *prompt) {
    const Command *command =
        prompt->kind == PROMPT_COMMAND ? shell_command(prompt->text->str) : NULL;
    if (command && g_str_equal(command->name, "quit"))
        return;
    GPtrArray *history = prompt->history;
    g_autofree char *entry = g_strconcat(sign(prompt), prompt->text->str, NULL);
    if (!history->len || !g_str_equal(history->pdata[history->len - 1], entry))
        g_ptr_array_add(history, g_steal_pointer(&entry));
}

static char *submit(Prompt *prompt) {
    const char *text = prompt->text->str;
    bool blank = text[strspn(text, " ")] == '\0';
    if (!blank)
        remember(prompt);
    char *line = prompt->kind == PROMPT_COMMAND ? g_strdup(blank ? NULL : text)
                 : blank                        ? g_strdup("search-next")
                                                : g_strconcat("search ", text, NULL);
    cancel(prompt);
    return line;
}

/* Only entries that start with what was typed. */
static void recall(Prompt *prompt, int direction) {
    const GPtrArray *history = prompt->history;
    if (prompt->recalled == history->len) {
        g_free(prompt->draft);
        prompt->draft = g_strdup(prompt->text->str);
    }
    for (gint64 i = (gint64)prompt->recalled + direction; i >= 0 && i <= history->len;
         i += direction) {
        const char *entry = i < history->len ? history->pdata[i] : NULL;
        if (!entry || (*entry == *sign(prompt) && g_str_has_prefix(entry + 1, prompt->draft))) {
            prompt->recalled = (guint)i;
            set_text(prompt, entry ? entry + 1 : prompt->draft);
            return;
        }
    }
}

static char *common_prefix(const GPtrArray *words) {
    const char *first = words->pdata[0], *end;
    size_t length = strlen(first);
    for (guint i = 1; i < words->len; i++)
        while (strncmp(first, words->pdata[i], length) != 0)
            length--;
    g_utf8_validate(first, (gssize)length, &end);
    return g_strndup(first, (gsize)(end - first));
}

static void start_completion(Prompt *prompt) {
    g_autofree char *line = g_strndup(prompt->text->str, prompt->cursor);
    g_autoptr(GPtrArray) found = command_complete(prompt->ui->session, line, &prompt->word_start);
    if (found->len == 0)
        return;
    g_autofree char *common = common_prefix(found);
    if (strlen(common) >= prompt->cursor - prompt->word_start)
        replace(prompt, prompt->word_start, common);
    if (found->len > 1) {
        prompt->candidates = g_steal_pointer(&found);
        prompt->chosen = -1;
    } else if (!g_str_has_suffix(common, "/") && !g_str_has_suffix(common, "=")) {
        replace(prompt, prompt->cursor, " ");
    }
}

static void complete(Prompt *prompt, int direction) {
    if (!prompt->candidates) {
        start_completion(prompt);
        return;
    }
    int count = (int)prompt->candidates->len;
    prompt->chosen = (MAX(prompt->chosen, direction < 0 ? 0 : -1) + direction + count) % count;
    replace(prompt, prompt->word_start, prompt->candidates->pdata[prompt->chosen]);
}

static size_t before(const Prompt *prompt) {
    const char *text = prompt->text->str;
    return prompt->cursor ? (size_t)(g_utf8_prev_char(text + prompt->cursor) - text) : 0;
}

static size_t after(const Prompt *prompt) {
    const char *text = prompt->text->str, *at = text + prompt->cursor;
    return *at ? (size_t)(g_utf8_next_char(at) - text) : prompt->cursor;
}

static size_t word_before(const Prompt *prompt) {
    size_t start = prompt->cursor;
    while (start > 0 && prompt->text->str[start - 1] == ' ')
        start--;
    while (start > 0 && prompt->text->str[start - 1] != ' ')
        start--;
    return start;
}

static bool is(const char *key, const char *one, const char *other) {
    return strcmp(key, one) == 0 || g_strcmp0(key, other) == 0;
}

static void edit(Prompt *prompt, const char *key) {
    size_t cursor = prompt->cursor;
    if (is(key, "<Left>", "<C-b>"))
        prompt->cursor = before(prompt);
    else if (is(key, "<Right>", "<C-f>"))
        prompt->cursor = after(prompt);
    else if (is(key, "<Home>", "<C-a>"))
        prompt->cursor = 0;
    else if (is(key, "<End>", "<C-e>"))
        prompt->cursor = prompt->text->len;
    else if (is(key, "<Up>", "<C-p>"))
        recall(prompt, -1);
    else if (is(key, "<Down>", "<C-n>"))
        recall(prompt, 1);
    else if (is(key, "<Backspace>", NULL))
        replace(prompt, before(prompt), "");
    else if (is(key, "<Del>", "<C-d>"))
        g_string_erase(prompt->text, (gssize)cursor, (gssize)(after(prompt) - cursor));
    else if (is(key, "<C-w>", NULL))
        replace(prompt, word_before(prompt), "");
    else if (is(key, "<C-u>", NULL))
        replace(prompt, 0, "");
    else if (is(key, "<C-k>", NULL))
        g_string_truncate(prompt->text, cursor);
    else if (is(key, "<Space>", NULL))
        replace(prompt, cursor, " ");
    else if (key[0] != '<' || key[1] == '\0')
        replace(prompt, cursor, key);
}

char *prompt_press(Prompt *prompt, const char *key) {
    if (is(key, "<Tab>", "<S-Tab>")) {
        if (prompt->kind == PROMPT_COMMAND)
            complete(prompt, is(key, "<Tab>", NULL) ? 1 : -1);
        return NULL;
    }
    g_clear_pointer(&prompt->candidates, g_ptr_array_unref);
    if (is(key, "<Enter>", NULL))
        return submit(prompt);
    if (is(key, "<Esc>", NULL) || is(key, "<C-c>", "<C-g>") ||
        (is(key, "<Backspace>", NULL) && prompt->text->len == 0)) {
        cancel(prompt);
    } else {
        edit(prompt, key);
        if (prompt->kind == PROMPT_SEARCH)
            search_from_home(prompt, prompt->text->str);
    }
    return NULL;
}

int prompt_draw(const Prompt *prompt, Surface surface) {
    g_autoptr(Line) line = line_new();
    g_autofree char *head = g_strndup(prompt->text->str, prompt->cursor);
    Style style = prompt->found ? STYLE_PLAIN : STYLE_ERROR;
    line_add(line, STYLE_KEY, sign(prompt));
    line_add(line, style, head);
    int cursor = line->width, hidden = MAX(cursor - (surface.width - 1), 0);
    line_add(line, style, prompt->text->str + prompt->cursor);
    if (!prompt->found)
        line_add(line, STYLE_FAINT, "   no match");
    line_draw(line, surface, -hidden, 0);
    return cursor - hidden;
}

/* The page of them that holds the chosen one. */
static void add_candidates(const Prompt *prompt, GPtrArray *lines, int width) {
    const GPtrArray *candidates = prompt->candidates;
    int cell = 1;
    for (guint i = 0; i < candidates->len; i++)
        cell = MAX(cell, (int)strlen(candidates->pdata[i]));
    cell = MAX(MIN(cell, (width / 2) - 2), 1);
    int across = MAX(width / (cell + 2), 1), page = across * CANDIDATE_ROWS;
    int first = MAX(prompt->chosen, 0) / page * page, end = MIN(first + page, (int)candidates->len);
    Line *line = NULL;
    for (int i = first; i < end; i++) {
        line = line && i % across ? line : lines_add(lines);
        line_add_cell(line, i == prompt->chosen ? STYLE_SELECTED : STYLE_NOTE, candidates->pdata[i],
                      cell);
    }
    if (end < (int)candidates->len)
        line_add(lines_add(lines), STYLE_FAINT, "and more: Tab goes on, and typing narrows them");
}

void prompt_add_help(const Prompt *prompt, GPtrArray *lines, int width) {
    if (!prompt->open || prompt->kind != PROMPT_COMMAND)
        return;
    if (prompt->candidates) {
        add_candidates(prompt, lines, width);
        return;
    }
    const Command *command =
        strchr(prompt->text->str, ' ') ? shell_command(prompt->text->str) : NULL;
    if (command) {
        g_autoptr(Line) line = line_new();
        line_addf(line, STYLE_KEY, "%s %s", command->name, command->usage ? command->usage : "");
        line_addf(line, STYLE_FAINT, "  %s", command->summary ? command->summary : "");
        lines_add_wrapped(lines, line, width, 2);
    }
}

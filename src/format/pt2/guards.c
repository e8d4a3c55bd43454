#include "format/pt2/guards.h"

typedef enum { FIELD_SELF, FIELD_SIZE, FIELD_STRIDE, FIELD_OFFSET } Field;

typedef struct {
    const Value *input;   /* NULL if the path leads to none */
    const char *path_end; /* where `.size()[1]` starts */
    const char *end;
    Field field;
    int dim;
} Mention;

static const char *find_mention(const char *guard, const char *from) {
    for (const char *at = from; (at = strstr(at, "L[")); at++)
        if (at == guard || !(g_ascii_isalnum(at[-1]) || at[-1] == '_'))
            return at;
    return NULL;
}

static void append_word(GString *name, const char *start, const char *end) {
    if (name->len)
        g_string_append_c(name, '_');
    for (const char *at = start; at < end; at++)
        if (*at != '\'' && *at != '"')
            g_string_append_c(name, g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : '_');
}

/* PyTorch names the placeholder of L['batch'][0].mask batch_0_mask. */
static const char *read_path(const char *at, GString *name) {
    for (;;) {
        const char *end = at + 1;
        if (*at == '[' && (end = strchr(at, ']'))) {
            append_word(name, at + 1, end);
            at = end + 1;
            continue;
        }
        if (*at != '.')
            return at;
        while (g_ascii_isalnum(*end) || *end == '_')
            end++;
        if (*end == '(')
            return at;
        append_word(name, at + 1, end);
        at = end;
    }
}

static const Value *find_input(const ProgramRecord *record, const char *name) {
    guint64 index;
    if (g_str_has_prefix(name, "flat_args_") &&
        g_ascii_string_to_unsigned(name + strlen("flat_args_"), 10, 0, G_MAXUINT, &index, NULL))
        return index < record->inputs->len ? record->inputs->pdata[index] : NULL;
    for (guint i = 0; i < record->inputs->len; i++) {
        const Value *input = record->inputs->pdata[i];
        if (g_ascii_strcasecmp(((const ValueRecord *)input->origin)->name, name) == 0)
            return input;
    }
    return g_str_has_prefix(name, "kwargs_") ? find_input(record, name + strlen("kwargs_")) : NULL;
}

static Mention read_mention(const Program *program, const char *start) {
    g_autoptr(GString) name = g_string_new(NULL);
    Mention mention = {.path_end = read_path(start + 1, name)};
    mention.input = find_input(program->origin, name->str);
    const char *at = mention.end = mention.path_end;
    if (g_str_has_prefix(at, ".storage_offset()")) {
        mention.field = FIELD_OFFSET;
        mention.end = at + strlen(".storage_offset()");
    } else if (g_str_has_prefix(at, ".size()[") || g_str_has_prefix(at, ".stride()[")) {
        char *end;
        guint64 dim = g_ascii_strtoull(strchr(at, '[') + 1, &end, 10);
        if (*end == ']') {
            mention.field = at[2] == 'i' ? FIELD_SIZE : FIELD_STRIDE;
            mention.dim = (int)MIN(dim, MAX_RANK);
            mention.end = end + 1;
        }
    }
    return mention;
}

static Sym mention_value(const Mention *mention, Inputs inputs) {
    const Value *input = mention->input;
    if (!input)
        return NULL;
    const Type *type = inputs == INPUTS_NOW ? input->type : ((ValueRecord *)input->origin)->type;
    if (mention->field == FIELD_SELF)
        return type->scalar;
    if (mention->field == FIELD_OFFSET)
        return type->offset;
    if (mention->dim >= type->rank)
        return NULL;
    return mention->field == FIELD_SIZE ? type->sizes[mention->dim] : type->strides[mention->dim];
}

Sym pt2_guard_condition(const Program *program, const char *guard, Inputs inputs) {
    g_autoptr(GString) text = g_string_new(NULL);
    const char *at = guard;
    for (const char *start; (start = find_mention(guard, at));) {
        Mention mention = read_mention(program, start);
        Sym value = mention_value(&mention, inputs);
        if (!value)
            return NULL;
        g_string_append_len(text, at, start - at);
        g_string_append_c(text, '(');
        sym_append(text, value);
        g_string_append_c(text, ')');
        at = mention.end;
    }
    return sym_parse(g_string_append(text, at)->str, NULL);
}

/* Appends the place among today's inputs where this number can be found. */
static bool append_source(GString *out, const Graph *graph, Sym wanted) {
    if (!wanted)
        return false;
    if (!sym_is_dynamic(wanted)) {
        sym_append(out, wanted);
        return true;
    }
    FOR_EACH_PLACEHOLDER(input, graph) {
        for (int i = 0; input->kind == VALUE_INPUT && i < input->type->rank; i++)
            if (input->type->sizes[i] == wanted) {
                g_string_append_printf(out, "L['%s'].size()[%d]", input->name, i);
                return true;
            }
    }
    return false;
}

char *pt2_guard_for_new_inputs(const Program *program, const char *guard) {
    g_autoptr(GString) text = g_string_new(NULL);
    const char *at = guard;
    for (const char *start; (start = find_mention(guard, at));) {
        Mention mention = read_mention(program, start);
        g_string_append_len(text, at, start - at);
        if (mention.input && mention.input->producer->live) {
            g_string_append_printf(text, "L['%s']", mention.input->name);
            at = mention.path_end;
        } else if (append_source(text, program->graph, mention_value(&mention, INPUTS_NOW))) {
            at = mention.end;
        } else {
            return NULL;
        }
    }
    return g_strconcat(text->str, at, NULL);
}

#include "format/pt2/sympy.h"

#include "format/pt2/codes.h"

static const char *const functions[] = {
    [SYM_INT] = "Integer", [SYM_FLOAT] = "Float", [SYM_SYMBOL] = "Symbol",
    [SYM_MUL] = "Mul",     [SYM_ADD] = "Add",     [SYM_FLOOR_DIV] = "FloorDiv",
    [SYM_MOD] = "Mod",     [SYM_MIN] = "Min",     [SYM_MAX] = "Max",
    [SYM_EQ] = "Eq",       [SYM_NE] = "Ne",       [SYM_LT] = "Lt",
    [SYM_LE] = "Le",       [SYM_AND] = "And",     [SYM_OR] = "Or",
};

static bool is_numbered(const char *name, const char *prefix) {
    return g_str_has_prefix(name, prefix) &&
           g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, G_MAXINT, NULL, NULL);
}

bool sympy_is_unbacked(Sym symbol) {
    return is_numbered(symbol->name, "u") || is_numbered(symbol->name, "zuf");
}

bool sympy_allows_name(Sym symbol) {
    /* PyTorch takes these for constants where they are the key of a range, and drops the range. */
    static const char *const constants[] = {"True", "False", "true",   "false", "nan",
                                            "oo",   "zoo",   "int_oo", NULL};
    const char *name = symbol->name;
    if (g_strv_contains(constants, name))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(name, functions[i]))
            return false;
    bool looks_unbacked = g_ascii_tolower(name[0]) == 'u' || !g_ascii_strncasecmp(name, "zuf", 3);
    return *name && !g_ascii_isdigit(*name) &&
           !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")] &&
           (!looks_unbacked || sympy_is_unbacked(symbol));
}

/* PyTorch 2.5 and ExecuTorch know symbols by their text, and lack PyTorch's sympy functions. */
static bool is_plain(const Program *program) {
    return ((const ProgramRecord *)program->origin)->major < SCHEMA_CURRENT;
}

static void append_symbol(GString *out, const Program *program, Sym symbol) {
    const ProgramRecord *record = program->origin;
    void *spelling = NULL;
    bool known = g_hash_table_lookup_extended(record->symbol_spellings, symbol, NULL, &spelling);
    bool is_pytorchs = sympy_is_unbacked(symbol) || is_numbered(symbol->name, "s");
    if (spelling)
        g_string_append(out, spelling);
    else if (known || (is_plain(program) && is_pytorchs))
        g_string_append(out, symbol->name);
    else if (is_plain(program)) /* A bare N or len would be taken for a function. */
        g_string_append_printf(out, "Symbol('%s')", symbol->name);
    else
        g_string_append_printf(out, "Symbol('%s', %sinteger=True)", symbol->name,
                               sympy_is_unbacked(symbol) ? "" : "positive=True, ");
}

static const char *function_of(const Program *program, Sym sym) {
    if (sym->kind == SYM_CALL)
        return sym->name;
    /* PyTorch's Mod is only for numbers that are not negative. */
    if (sym->kind == SYM_MOD && !is_plain(program) &&
        (range_of(program->ranges, sym->args[0]).min < 0 ||
         range_of(program->ranges, sym->args[1]).min < 0))
        return "PythonMod";
    return functions[sym->kind];
}

static void append_call(GString *out, const Program *program, Sym sym) {
    bool infix = sym->kind == SYM_FLOOR_DIV && is_plain(program);
    g_string_append_printf(out, "%s(", infix ? "" : function_of(program, sym));
    if ((sym->kind == SYM_MUL && sym->number != 1) || (sym->kind == SYM_ADD && sym->number != 0))
        g_string_append_printf(out, "Integer(%" G_GINT64_FORMAT "), ", sym->number);
    for (int i = 0; i < sym->n_args; i++) {
        if (i > 0)
            g_string_append(out, infix ? "//" : ", ");
        sympy_append(out, program, sym->args[i]);
    }
    g_string_append_c(out, ')');
}

void sympy_append(GString *out, const Program *program, Sym sym) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (sym->kind == SYM_INT)
        g_string_append_printf(out, "Integer(%" G_GINT64_FORMAT ")", sym->number);
    else if (sym->kind == SYM_FLOAT)
        g_string_append_printf(out, "Float('%s', precision=53)",
                               g_ascii_dtostr(digits, sizeof digits, sym->real));
    else if (sym->kind == SYM_SYMBOL)
        append_symbol(out, program, sym);
    else
        append_call(out, program, sym);
}

char *sympy_range_key(const Program *program, Sym sym) {
    GString *key = g_string_new(NULL);
    if (is_plain(program)) {
        sympy_append(key, program, sym);
    } else if (sym->kind == SYM_ADD && sym->number != 0 && sym->number != INT64_MIN) {
        /* sympy prints the constant of a derived dim last. */
        sym_append(key, sym_sub(sym, sym_int(sym->number)));
        g_string_append_printf(key, " %c %" G_GINT64_FORMAT, sym->number < 0 ? '-' : '+',
                               ABS(sym->number));
    } else {
        sym_append(key, sym);
    }
    return g_string_free(key, FALSE);
}

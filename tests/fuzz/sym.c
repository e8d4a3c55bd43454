/* A symbolic expression: parsed, printed, bounded, and then made the size of a graph's input. */
#include "parts.h"

#include <inttypes.h>

static const char graph[] = "dimscope 1\n"
                            "program model aten\n"
                            "symbol s0: 2..9 example 4\n"
                            "input x: f32[%s, 4]\n"
                            "a = aten.slice.Tensor(x, 0, 1, -1, 2)\n"
                            "b = aten.cat.default([a, x])\n"
                            "c = aten.permute.default(b, [1, 0])\n"
                            "d = aten.reshape.default(c, [-1, 2])\n"
                            "output d\n";

static Sym to_example(Sym part, G_GNUC_UNUSED void *data) {
    return part && part->kind == SYM_SYMBOL ? sym_int(4) : part;
}

/* With every symbol at 4, the value must lie within the bounds, and survive simplifying. */
static void check_bounds(Sym sym) {
    g_autoptr(Ranges) ranges = ranges_new();
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    sym_collect_symbols(sym, symbols);
    for (guint i = 0; i < symbols->len; i++)
        ranges_set(ranges, symbols->pdata[i], &(Range){i % 4, i % 2 ? RANGE_NO_MAX : 9, true, 4});
    Range bounds = range_of(ranges, sym);
    int64_t value, simpler;
    if (!sym_as_int(sym_rewrite(sym, to_example, NULL), &value))
        return;
    REQUIRE(bounds.min <= value && value <= bounds.max, "%" PRId64 " is out of bounds", value);
    if (range_example(ranges, range_simplify(ranges, sym), &simpler))
        REQUIRE(simpler == value, "simplifying turns %" PRId64 " into %" PRId64, value, simpler);
}

bool fuzz_sym(GBytes *input, Effort effort) {
    g_autofree char *text = bytes_to_text(input);
    Sym sym = sym_parse(text, NULL);
    if (!sym)
        return false;
    g_autofree char *printed = sym_to_string(sym);
    sym_parse(printed, NULL);
    check_bounds(sym);
    if (effort == EFFORT_SAMPLE && g_bytes_hash(input) % 11 != 0)
        return true;
    g_autofree char *source = g_strdup_printf(graph, printed);
    g_autoptr(GBytes) bytes = text_to_bytes(source);
    g_autofree char *path = scratch_write("model.dsg", bytes);
    exercise_file(path, input, effort);
    return true;
}

void seed_sym(GPtrArray *seeds) {
    static const char *const texts[] = {
        "1 + (s0 - 1)//2",
        "min(s0*s1, 64) % 3 - max(2, u0**2)",
        "s0 >= 2 and not (s1 != 3 or s0 < 8)",
        "Mul(Integer(2), Symbol('s0', positive=True, integer=True))",
        "Add(FloorDiv(Symbol('s0'), Integer(2)), Mod(Symbol('s1'), Integer(-3)))",
        "TruncToInt(Mul(Float('1.5', precision=53), ToFloat(Symbol('s0'))))",
        "CeilToInt(IntTrueDiv(s0, 3))",
        "Equality(Max(Integer(1), Symbol('u0')), Pow(Symbol('s0'), Integer(2)))",
        "-9223372036854775807*s0 - 1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_ptr_array_add(seeds, text_to_bytes(texts[i]));
}

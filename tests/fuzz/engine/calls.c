/* Fixtures hold a few dozen operators, and inference has rules for many hundreds. So this writes
 * calls from the schemas, with arguments of the right kind and of any value. */
#include "mutators.h"
#include "ops/dialect.h"

#include <inttypes.h>

enum { INPUTS = 4, CONSTANTS = 3, CALLS = 12 };

typedef struct {
    GString *out;
    GRand *random;
    const Program *program;
    gsize n_values; /* named v0, v1... */
    gsize rank;     /* that most tensors and lists go by, so that some calls fit */
} Writer;

static bool one_in(const Writer *writer, gsize odds) {
    return random_below(writer->random, odds) == 0;
}

static void put_numbers(const Writer *writer, gsize count) {
    g_string_append_c(writer->out, '[');
    for (gsize i = 0; i < count; i++)
        g_string_append_printf(writer->out, "%s%" PRId64, i ? ", " : "",
                               random_number(writer->random));
    g_string_append_c(writer->out, ']');
}

static void put_sizes(const Writer *writer, gsize rank, const char *brackets) {
    static const char *const odd[] = {"0",
                                      "1",
                                      "3",
                                      "4",
                                      "s0",
                                      "s0",
                                      "2*s0",
                                      "u0",
                                      "?",
                                      "1",
                                      "4611686018427387904",
                                      "9223372036854775807"};
    g_string_append_c(writer->out, brackets[0]);
    for (gsize i = 0; i < rank; i++)
        g_string_append_printf(writer->out, "%s%s", i ? ", " : "",
                               one_in(writer, 3) ? RANDOM_ITEM(writer->random, odd) : "2");
    g_string_append_c(writer->out, brackets[1]);
}

static void put_input(Writer *writer) {
    static const char *const dtypes[] = {"i64", "bool", "f16", "u8", "i32", "f64", "?"};
    static const char *const others[] = {"?", "f32[...]"};
    gsize rank =
        one_in(writer, 3) ? random_below(writer->random, one_in(writer, 8) ? 17 : 5) : writer->rank;
    g_string_append_printf(writer->out, "input v%zu: ", writer->n_values++);
    if (one_in(writer, 20)) {
        g_string_append(writer->out, RANDOM_ITEM(writer->random, others));
    } else {
        g_string_append(writer->out,
                        one_in(writer, 4) ? RANDOM_ITEM(writer->random, dtypes) : "f32");
        put_sizes(writer, rank, "[]");
        if (writer->program->graph->dialect->has_strides && rank > 0 && one_in(writer, 3))
            put_sizes(writer, rank, "{}");
    }
    g_string_append_c(writer->out, '\n');
}

static void put_constant(Writer *writer) {
    gsize count = one_in(writer, 2) ? writer->rank : random_below(writer->random, 9);
    bool is_scalar = one_in(writer, 4);
    g_string_append_printf(writer->out, "constant v%zu: %s", writer->n_values++,
                           one_in(writer, 5) ? "f32" : "i64");
    g_string_append_printf(writer->out, is_scalar ? "[] = " : "[%zu] = ", count);
    put_numbers(writer, is_scalar ? 1 : count);
    g_string_append_c(writer->out, '\n');
}

static void put_item(const Writer *writer, ParamType type) {
    static const char *const reals[] = {"0.5", "2.0", "0.0", "-1.0", "1e300", "inf", "nan", "3"};
    static const char *const strings[] = {
        "\"\"",        "\"ij,jk->ik\"", "\"...a,...\"", "\"constant\"",      "\"reflect\"",
        "\"same\"",    "\"none\"",      "\"floor\"",    "\"SAME_UPPER\"",    "\"VALID\"",
        "\"nearest\"", "\"ij\"",        "\"sum\"",      "\"bidirectional\"", "\"not_larger\""};
    static const char *const dtypes[] = {"float32", "int64", "bool", "float16", "complex64"};
    static const char *const formats[] = {"contiguous_format", "channels_last", "channels_last_3d",
                                          "preserve_format"};
    GRand *random = writer->random;
    switch (type) {
    case PARAM_ANY:
    case PARAM_TENSOR:
        g_string_append_printf(writer->out, "v%zu",
                               random_below(random, one_in(writer, 4)   ? writer->n_values
                                                    : one_in(writer, 2) ? INPUTS + CONSTANTS
                                                                        : INPUTS));
        return;
    case PARAM_INT:
        g_string_append_printf(writer->out, "%" PRId64, random_number(random));
        return;
    case PARAM_FLOAT:
    case PARAM_SCALAR:
        g_string_append(writer->out, RANDOM_ITEM(random, reals));
        return;
    case PARAM_BOOL:
        g_string_append(writer->out, one_in(writer, 2) ? "true" : "false");
        return;
    case PARAM_STRING:
        g_string_append(writer->out, RANDOM_ITEM(random, strings));
        return;
    case PARAM_DTYPE:
        if (writer->program->graph->dialect->only_tensors)
            g_string_append_printf(writer->out, "%zu", random_below(random, 12));
        else
            g_string_append(writer->out, RANDOM_ITEM(random, dtypes));
        return;
    case PARAM_MEMORY_FORMAT:
        g_string_append(writer->out, RANDOM_ITEM(random, formats));
        return;
    case PARAM_TENSOR_LITERAL:
        g_string_append(writer->out, "tensor(i64[1], [2])");
        return;
    default:
        g_string_append(writer->out, "none");
    }
}

static void put_argument(const Writer *writer, const Param *param) {
    g_string_append_printf(writer->out, "%s=", param->name);
    if (!param->is_list) {
        put_item(writer, param->type);
        return;
    }
    gsize count = param->list_length ? (gsize)param->list_length : writer->rank;
    if (one_in(writer, param->list_length ? 6 : 2))
        count = random_below(writer->random, one_in(writer, 8) ? 40 : 5);
    g_string_append_c(writer->out, '[');
    for (gsize i = 0; i < count; i++) {
        g_string_append(writer->out, i ? ", " : "");
        put_item(writer, param->type);
    }
    g_string_append_c(writer->out, ']');
}

static bool takes_a_graph(const Schema *schema) {
    for (int i = 0; i < schema->n_params; i++)
        if (schema->params[i].type == PARAM_GRAPH)
            return true;
    return false;
}

static void put_call(Writer *writer, const char *op) {
    const Schema *schema = schema_find(writer->program, op);
    if (!schema || schema->n_returns == 0 || takes_a_graph(schema))
        return;
    bool is_list = schema->returns[0].is_list;
    gsize results = is_list ? 1 + random_below(writer->random, 3) : (gsize)schema->n_returns;
    g_string_append(writer->out, is_list ? "[" : "");
    for (gsize i = 0; i < results; i++)
        g_string_append_printf(writer->out, "%sv%zu", i ? ", " : "", writer->n_values + i);
    g_string_append_printf(writer->out, "%s = %s(", is_list ? "]" : "", op);
    for (int i = 0, given = 0; i < schema->n_params; i++) {
        const Param *param = &schema->params[i];
        if ((param->has_default || param->optional) && one_in(writer, 2))
            continue;
        g_string_append(writer->out, given++ ? ", " : "");
        put_argument(writer, param);
    }
    g_string_append(writer->out, ")\n");
    writer->n_values += results;
}

/* Out, in-place and backward forms add little, and would be two calls in three. */
static GPtrArray *usual_operators(const Program *program) {
    g_autoptr(GPtrArray) names = schema_names(program);
    g_autoptr(GRegex) dull =
        g_regex_new("out$|_\\.|backward|special|foreach|cudnn|sparse", 0, 0, NULL);
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++)
        if (i % 8 == 0 || !g_regex_match(dull, names->pdata[i], 0, NULL))
            g_ptr_array_add(kept, names->pdata[i]);
    return kept;
}

void mutate_into_calls(GString *data, GRand *random) {
    static Graph aten = {.dialect = &aten_dialect}, onnx = {.dialect = &onnx_dialect};
    static const Program programs[] = {{.graph = &aten},
                                       {.graph = &aten},
                                       {.graph = &onnx, .opset = 9},
                                       {.graph = &onnx, .opset = 23}};
    static GPtrArray *operators[G_N_ELEMENTS(programs)];
    gsize which = random_below(random, G_N_ELEMENTS(programs));
    Writer writer = {data, random, &programs[which], .rank = 1 + random_below(random, 5)};
    if (!operators[which])
        operators[which] = usual_operators(writer.program);
    g_string_assign(data, "dimscope 1\nprogram model ");
    if (writer.program->opset)
        g_string_append_printf(data, "onnx opset %d\n", writer.program->opset);
    else
        g_string_append(data, "aten\n");
    g_string_append(data, "symbol s0: 1..8 example 2\nsymbol u0: 0..\n");
    for (int i = 0; i < INPUTS; i++)
        put_input(&writer);
    for (int i = 0; i < CONSTANTS; i++)
        put_constant(&writer);
    for (int i = 0; i < CALLS; i++)
        put_call(&writer, operators[which]->pdata[random_below(random, operators[which]->len)]);
    g_string_append_printf(data, "output v%zu\n", writer.n_values - 1);
}

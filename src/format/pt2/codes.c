#include "format/pt2/codes.h"
#include "base/intern.h"
#include "ops/aten/name.h"

#include <string.h>

enum { FIRST_EXECUTORCH_DTYPE = 14, FIRST_RECENT_DTYPE = 28 };

static const Dtype dtypes[] = {
    [1] = DTYPE_UINT8,
    DTYPE_INT8,
    DTYPE_INT16,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_FLOAT16,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COMPLEX32,
    DTYPE_COMPLEX64,
    DTYPE_COMPLEX128,
    DTYPE_BOOL,
    DTYPE_BFLOAT16,
    [FIRST_EXECUTORCH_DTYPE] = DTYPE_UINT16,
    DTYPE_FLOAT8_E5M2,
    DTYPE_FLOAT8_E4M3FN,
    [FIRST_RECENT_DTYPE] = DTYPE_UINT16,
    DTYPE_FLOAT8_E4M3FN,
    DTYPE_FLOAT8_E5M2,
    DTYPE_FLOAT8_E4M3FNUZ,
    DTYPE_FLOAT8_E5M2FNUZ,
    DTYPE_FLOAT8_E8M0FNU,
    DTYPE_UINT32,
    DTYPE_UINT64,
};

Dtype codes_to_dtype(int64_t code) {
    return code > 0 && code < (int64_t)G_N_ELEMENTS(dtypes) ? dtypes[code] : DTYPE_UNKNOWN;
}

int codes_from_dtype(Dtype dtype, int major) {
    for (int code = 1; dtype != DTYPE_UNKNOWN && code < (int)G_N_ELEMENTS(dtypes); code++) {
        bool in_schema = code >= FIRST_RECENT_DTYPE       ? major >= SCHEMA_CURRENT
                         : code >= FIRST_EXECUTORCH_DTYPE ? major == SCHEMA_EXECUTORCH
                                                          : true;
        if (in_schema && dtypes[code] == dtype)
            return code;
    }
    return 0;
}

/* The minor versions of SCHEMA_CURRENT in these releases. */
enum { TORCH_2_6 = 2, TORCH_2_7 = 7, TORCH_2_9 = 14, TORCH_2_10 = 15, TORCH_2_12 = 20 };

static bool is_at_least(int major, int minor, int release) {
    return major > SCHEMA_CURRENT || (major == SCHEMA_CURRENT && minor >= release);
}

bool codes_has_dtype(Dtype dtype, int major, int minor) {
    static const int since[G_N_ELEMENTS(dtypes) - FIRST_RECENT_DTYPE] = {
        TORCH_2_6, TORCH_2_7, TORCH_2_7, TORCH_2_9, TORCH_2_9, TORCH_2_12, TORCH_2_12, TORCH_2_12};
    int code = codes_from_dtype(dtype, major);
    return code < FIRST_RECENT_DTYPE ? code != 0
                                     : is_at_least(major, minor, since[code - FIRST_RECENT_DTYPE]);
}

bool codes_has_kind(const char *key, int major, int minor) {
    static const struct {
        const char *key;
        int since;
    } recent[] = {
        {"as_sym_floats", TORCH_2_6},
        {"as_int_lists", TORCH_2_10},
        {"as_float_lists", TORCH_2_12},
        {"as_nested_tensors", TORCH_2_12},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(recent); i++)
        if (g_str_equal(key, recent[i].key))
            return is_at_least(major, minor, recent[i].since);
    return true;
}

enum { N_WORDS = 8 };
static const char *const memory_formats[N_WORDS] = {NULL, "contiguous_format", "channels_last",
                                                    "channels_last_3d", "preserve_format"};
static const char *const layouts[N_WORDS] = {NULL,         "sparse_coo", "sparse_csr", "sparse_csc",
                                             "sparse_bsr", "sparse_bsc", "_mkldnn",    "strided"};

const char *codes_to_word(ArgKind kind, int64_t code) {
    if (code < 0 || code >= N_WORDS)
        return NULL;
    return kind == ARG_LAYOUT ? layouts[code] : memory_formats[code];
}

int codes_from_word(ArgKind kind, const char *word) {
    for (int code = 1; code < N_WORDS; code++)
        if (g_strcmp0(codes_to_word(kind, code), word) == 0)
            return code;
    return 0;
}

/* The first row that matches holds, in either direction. */
static const struct {
    const char *target, *op;
} prefixes[] = {
    {"executorch.exir.dialects.edge.ops.", EDGE_PREFIX},
    {"executorch.exir.dialects.backend.ops.", "backend."},
    {"_operator.", "operator."},
};

const char *codes_to_op(const char *target) {
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(target, prefixes[i].target)) {
            g_autofree char *op =
                g_strconcat(prefixes[i].op, target + strlen(prefixes[i].target), NULL);
            return intern_text(op);
        }
    return intern_text(g_str_has_prefix(target, "torch.ops.") ? target + strlen("torch.ops.")
                                                              : target);
}

char *codes_from_op(const char *op) {
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(op, prefixes[i].op))
            return g_strconcat(prefixes[i].target, op + strlen(prefixes[i].op), NULL);
    return g_strconcat(codes_is_python_op(op) ? "" : "torch.ops.", op, NULL);
}

bool codes_is_python_op(const char *op) {
    return g_str_has_prefix(op, "operator.") || g_str_has_prefix(op, "math.") ||
           g_str_has_prefix(op, "torch.");
}

bool codes_is_higher_order(const char *op) {
    return g_str_has_prefix(op, "higher_order.");
}

#include "analysis/constants.h"

#include "analysis/uniform.h"
#include "base/error.h"
#include "ir/weights/tensor.h"

/* Whoever asks in execution order never gets deeper than 1. */
enum { MAX_DEPTH = 48 };

struct Constants {
    Aliases *aliases;
    GHashTable *answers; /* from a result to its Constant, or to NULL */
    int depth;
};

Constants *constants_new(Aliases *aliases) {
    Constants *constants = g_new(Constants, 1);
    *constants = (Constants){aliases, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return constants;
}

void constants_free(Constants *constants) {
    g_hash_table_unref(constants->answers);
    g_free(constants);
}

static bool find(const Value *value, Constant *out, void *data, GError **error) {
    return constants_find(data, value, out, error);
}

bool constants_find(Constants *constants, const Value *value, Constant *out, GError **error) {
    if (!type_is_static(value->type) || value->kind == VALUE_INPUT ||
        aliases_last_write(constants->aliases, value) || !uniform_stays_as_stored(value))
        return false;
    if (value->storage) {
        *out = (Constant){value->type, value->storage};
        return tensor_check(value->type, value->storage, NULL, NULL);
    }
    Constant *answer = NULL;
    if (!g_hash_table_lookup_extended(constants->answers, value, NULL, (void **)&answer)) {
        if (constants->depth++ < MAX_DEPTH && evaluate_result(value, find, constants, out, error))
            answer = g_memdup2(out, sizeof *out);
        constants->depth--;
        g_hash_table_insert(constants->answers, (Value *)value, answer);
    }
    if (answer)
        *out = *answer;
    return answer != NULL;
}

void constants_exclude(Constants *constants, const Value *result) {
    g_hash_table_insert(constants->answers, (Value *)result, NULL);
}

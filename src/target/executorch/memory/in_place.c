#include "target/executorch/memory/in_place.h"

#include "base/intern.h"
#include "ops/roles.h"

#include <string.h>

/* The first names the release. */
static const char *const rows[] = {
#include "target/executorch/1.6/in_place.inc"
};

bool in_place_is_known(const Runtime *runtime) {
    return g_str_equal(runtime->name, rows[0]);
}

static char *const *parameters_of(const char *op) {
    static GHashTable *by_op;

    if (!by_op) {
        by_op = g_hash_table_new(NULL, NULL);
        for (size_t i = 1; i < G_N_ELEMENTS(rows); i++) {
            g_auto(GStrv) columns = g_strsplit(rows[i], "\t", 2);
            g_auto(GStrv) ops = g_strsplit(columns[1], " ", -1);
            char **names = g_strsplit(columns[0], " ", -1);

            for (char **each = ops; *each; each++)
                g_hash_table_insert(by_op, (char *)intern_text(*each), names);
        }
    }
    return g_hash_table_lookup(by_op, op);
}

static bool lie_alike(const Type *a, const Type *b) {
    size_t rank = (size_t)MAX(a->rank, 0);

    return a == b || (type_is_tensor(a) && a->dtype == b->dtype && a->rank == b->rank &&
                      memcmp(a->sizes, b->sizes, sizeof(Sym) * rank) == 0 &&
                      memcmp(a->order, b->order, sizeof(int) * rank) == 0);
}

bool in_place_works(const Node *node, const Use *operand) {
    char *const *names = node->n_results ? parameters_of(node->op) : NULL;

    const Type *result = names ? node->results[0]->type : NULL;
    /* In another order it works only element by element, and without broadcasting. */
    if (result && !order_is_contiguous(result->rank, result->order)) {
        if (!role_is_elementwise(node))
            return false;
        FOR_EACH_OPERAND(use, node)
            if (type_is_tensor(use->value->type) && !lie_alike(use->value->type, result))
                return false;
    }
    for (; names && *names; names++) {
        const Arg *arg = node_arg(node, *names);

        if (arg && &arg->use == operand)
            return lie_alike(operand->value->type, result);
    }
    return false;
}

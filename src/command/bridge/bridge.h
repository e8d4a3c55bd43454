/* Asks the user's own Python one question. python/dimscope_bridge/ is the other end.
 *
 * The two share a temporary folder, which goes with the Bridge. It holds `request` and `answer`,
 * both JSON; `progress`, which is "DONE TOTAL LABEL"; `log`; and whatever else Python makes. */
#pragma once

#include "ir/model.h"
#include <yajl/yajl_tree.h>

typedef struct {
    const char *path; /* NULL for $DIMSCOPE_PYTHON, else python3 */
    char **imports;   /* modules that register operators; may be NULL */
} Python;

/* Where python/ is. */
void bridge_set_data_dir(const char *folder);

typedef struct Bridge Bridge;

/* Begins the request. `job` is the module of the package that answers it. */
Bridge *bridge_new(const char *job, const Python *python, GError **error);
void bridge_free(Bridge *bridge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bridge, bridge_free)

/* A file in the folder. The path lasts as long as the bridge. */
const char *bridge_path(Bridge *bridge, const char *name);
/* A file that holds the model after the first `position` steps of its history: its own if that
 * does, or else one that is saved in the folder as `name`. */
const char *bridge_model_file(Bridge *bridge, Model *model, guint position, const char *name,
                              GError **error);

/* These add to the request. Inside an object each takes a key; in an array the key is NULL. */
void request_begin_object(Bridge *bridge, const char *key);
void request_end_object(Bridge *bridge);
void request_begin_array(Bridge *bridge, const char *key);
void request_end_array(Bridge *bridge);
void request_text(Bridge *bridge, const char *key, const char *text); /* null for NULL */
void request_int(Bridge *bridge, const char *key, int64_t number);
void request_double(Bridge *bridge, const char *key, double number); /* null unless finite */
void request_bool(Bridge *bridge, const char *key, bool truth);
/* The members "path", which is absolute, and "label", for messages. */
void request_file(Bridge *bridge, const char *path, const char *label);
/* The member "namespaces": those of the models' operators. `second` may be NULL. */
void request_namespaces(Bridge *bridge, const Model *first, const Model *second);

/* Runs Python, with progress and Ctrl-C. `packages` is what to `pip install`, for when there is no
 * Python. The answer lasts as long as the bridge. */
yajl_val bridge_ask(Bridge *bridge, const char *packages, GError **error);

/* Each takes NULL or another type than it expects, and then gives NULL, NAN, false or nothing. */
yajl_val answer_member(yajl_val object, const char *key);
yajl_val answer_item(yajl_val array, size_t index);
const char *answer_text(yajl_val object, const char *key); /* NULL for "" too */
double answer_number(yajl_val object, const char *key);    /* also from text, such as "inf" */
bool answer_truth(yajl_val object, const char *key);
#define ANSWER_FOR_EACH(item, object, key)                                                         \
    for (size_t item##_index = 0; answer_item(answer_member(object, key), item##_index);           \
         item##_index++)                                                                           \
        for (yajl_val item = answer_item(answer_member(object, key), item##_index); item;          \
             (item) = NULL)

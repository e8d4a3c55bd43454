#include "command/bridge/lower.h"

#include "analysis/measure.h"
#include "base/file.h"
#include "base/printable.h"
#include "format/output.h"
#include "ir/journal.h"
#include "ops/quantization.h"
#include "target/target.h"
#include <math.h>

enum { MOST_NAMES = 3 };

#define NO_REASON "the partitioner gave no reason"

void lowered_free(Lowered *lowered) {
    if (!lowered)
        return;
    g_array_unref(lowered->placings);
    g_ptr_array_unref(lowered->notes);
    g_string_chunk_free(lowered->texts);
    g_free(lowered);
}

static const char *keep(Lowered *lowered, const char *text) {
    return text ? g_string_chunk_insert_const(lowered->texts, text) : NULL;
}

static Placing *placing_at(const Lowered *lowered, guint index) {
    return &g_array_index(lowered->placings, Placing, index);
}

/* An origin is "PROGRAM/BODY/NODE", with as many bodies as it is deep. */
static Node *find_origin(const Model *model, const char *origin) {
    return origin ? model_find_node(model, NULL, origin) : NULL;
}

static int by_execution(const void *a, const void *b) {
    return node_compare(((const Placing *)a)->node, ((const Placing *)b)->node);
}

static void add_left(Lowered *lowered, Placing *placing, const char *op) {
    placing->fell_back = true;
    if (op && !(placing->left && strstr(placing->left, op))) {
        g_autofree char *all = placing->left ? g_strjoin(", ", placing->left, op, NULL) : NULL;
        placing->left = keep(lowered, all ? all : op);
    }
}

static void read_placings(Lowered *lowered, const Model *model, yajl_val answer) {
    g_autofree guint *places = g_new0(guint, model_node_limit(model));
    guint strays = 0;
    ANSWER_FOR_EACH(row, answer, "placed") {
        Node *node = find_origin(model, answer_text(row, "origin"));
        double partition = answer_number(row, "partition");
        bool fell_back = answer_truth(row, "fell_back");
        strays += !node && fell_back;
        if (!node)
            continue;
        if (!places[node->id]) {
            g_array_append_vals(lowered->placings, &(Placing){node}, 1);
            places[node->id] = lowered->placings->len;
        }
        Placing *placing = placing_at(lowered, places[node->id] - 1);
        if (partition >= 1 && partition <= lowered->partitions && !placing->partition)
            placing->partition = (int)partition;
        if (fell_back)
            add_left(lowered, placing, answer_text(row, "op"));
        if (fell_back && !placing->reason)
            placing->reason = keep(lowered, answer_text(row, "reason"));
    }
    g_array_sort(lowered->placings, by_execution);
    if (strays)
        g_ptr_array_add(lowered->notes,
                        g_strdup_printf("lowering added %u operator%s of its own for the CPU",
                                        strays, plural(strays)));
}

static Lowered *read_answer(const Model *model, const Target *target, yajl_val answer) {
    Lowered *lowered = g_new(Lowered, 1);
    double partitions = answer_number(answer, "partitions");
    *lowered =
        (Lowered){target->backend != NULL,
                  .partitions = partitions >= 0 && partitions < G_MAXINT ? (int)partitions : 0,
                  .placings = g_array_new(FALSE, FALSE, sizeof(Placing)),
                  .culprit = find_origin(model, answer_text(answer, "culprit")),
                  .notes = g_ptr_array_new_with_free_func(g_free),
                  .texts = g_string_chunk_new(256)};
    g_autofree char *caption = g_strconcat(
        "for ", target->backend ? target->backend->title : "the portable kernels", NULL);
    lowered->caption = keep(lowered, caption);
    const char *version = answer_text(answer, "version");
    lowered->version = keep(lowered, version ? version : "?");
    lowered->failure = keep(lowered, answer_text(answer, "failure"));
    read_placings(lowered, model, answer);
    g_autofree char *installed = g_strconcat("executorch-", lowered->version, NULL);
    g_autofree char *wanted = g_strconcat(target->runtime->name, ".", NULL);
    if (target->is_named && !g_str_has_prefix(installed, wanted))
        g_ptr_array_add(lowered->notes,
                        g_strdup_printf("the target is %s, but this Python has ExecuTorch %s",
                                        target->runtime->name, lowered->version));
    return lowered;
}

static bool copy_file(const char *from, Output *output, GError **error) {
    g_autoptr(Source) source = source_open(from, error);
    return source && output_copy_source(output, source, 0, source_size(source), error) &&
           output_commit(&output, 1, error);
}

static bool check_request(const Model *model, const char *output, GError **error) {
    if (!g_str_equal(model->format, "pt2"))
        return fail(error, "%s: lower takes a .pt2, as torch.export.save writes it", model->path);
    if (output && (!file_has_ending(output, ".pte") || file_is_same(output, model->path)))
        return fail(error, "%s: lower saves a new file, whose name ends in .pte", output);
    return target_fits(model, error);
}

Lowered *lower_model(Model *model, const Python *python, const char *output, GError **error) {
    if (!check_request(model, output, error))
        return NULL;
    /* First, so that a folder that is not there does not cost a lowering. */
    g_autoptr(Output) saved = output ? output_open(output, error) : NULL;
    if (output && !saved) {
        g_prefix_error(error, "%s: ", output);
        return NULL;
    }
    g_autoptr(Bridge) bridge = bridge_new("lower", python, error);
    const char *path =
        bridge ? bridge_model_file(bridge, model, history_position(model), "edited", error) : NULL;
    if (!path)
        return NULL;
    Target target = target_of(model_program(model, 0));
    request_text(bridge, "backend", target.backend ? target.backend->name : NULL);
    request_namespaces(bridge, model, NULL);
    request_begin_object(bridge, "file");
    request_file(bridge, path, model->path);
    request_end_object(bridge);
    yajl_val answer = bridge_ask(bridge, "executorch", error);
    if (!answer)
        return NULL;
    g_autoptr(Lowered) lowered = read_answer(model, &target, answer);
    if (saved && !lowered->failure &&
        !copy_file(bridge_path(bridge, "lowered.pte"), saved, error)) {
        g_prefix_error(error, "%s: ", output);
        return NULL;
    }
    return g_steal_pointer(&lowered);
}

bool placing_is_conversion(const Placing *placing) {
    return placing->fell_back && role_quantization(placing->node) != QUANTIZATION_NONE;
}

static guint count_fallen(const Lowered *lowered, bool conversions) {
    guint count = 0;
    for (guint i = 0; i < lowered->placings->len; i++)
        count += placing_at(lowered, i)->fell_back &&
                 placing_is_conversion(placing_at(lowered, i)) == conversions;
    return count;
}

/* Cortex-M has kernels of its own, and no delegate. */
static bool has_own_kernel(const Lowered *lowered, const Placing *placing) {
    return lowered->has_backend && !placing->partition && !placing->fell_back;
}

char *lowered_summary(const Lowered *lowered, int earlier) {
    const Node *culprit = lowered->culprit;
    if (lowered->failure && culprit)
        return g_strdup_printf("lowering %s failed at %s (%s): %s", lowered->caption,
                               node_name(culprit), culprit->op, lowered->failure);
    if (lowered->failure)
        return g_strdup_printf("lowering %s failed: %s", lowered->caption, lowered->failure);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "lowered %s", lowered->caption);
    guint fallen = count_fallen(lowered, false), conversions = count_fallen(lowered, true);
    guint own = 0;
    for (guint i = 0; i < lowered->placings->len; i++)
        own += has_own_kernel(lowered, placing_at(lowered, i));
    if (own)
        g_string_append_printf(text, ": %u node%s in its kernels", own, plural(own));
    else if (lowered->has_backend)
        g_string_append_printf(text, ": %d partition%s", lowered->partitions,
                               plural(lowered->partitions));
    if (earlier >= 0 && earlier != lowered->partitions)
        g_string_append_printf(text, " (was %d)", earlier);
    if (lowered->has_backend)
        g_string_append_printf(text, "; %u node%s fell back", fallen, plural(fallen));
    if (conversions)
        g_string_append_printf(text, ", and %u to quantize or dequantize", conversions);
    return g_string_free(text, FALSE);
}

static bool fell_alike(const Placing *a, const Placing *b) {
    return b->fell_back && a->node->op == b->node->op && a->reason == b->reason;
}

static char *reason_for(const Placing *placing) {
    const char *reason = placing->reason ? placing->reason : NO_REASON;
    return placing->partition ? g_strdup_printf("%s (only for %s)", reason, placing->left)
                              : g_strdup(reason);
}

char *lowered_reasons(const Lowered *lowered) {
    g_autofree bool *told = g_new0(bool, lowered->placings->len + 1);
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < lowered->placings->len; i++) {
        const Placing *first = placing_at(lowered, i);
        if (!first->fell_back || told[i] || placing_is_conversion(first))
            continue;
        guint count = 0;
        for (guint j = i; j < lowered->placings->len; j++)
            if (fell_alike(first, placing_at(lowered, j))) {
                if (count++ < MOST_NAMES)
                    g_string_append_printf(out, "%s%s", j > i ? ", " : "  ",
                                           node_name(placing_at(lowered, j)->node));
                told[j] = true;
            }
        if (count > MOST_NAMES)
            g_string_append_printf(out, " and %u more", count - MOST_NAMES);
        g_autofree char *reason = reason_for(first);
        g_string_append_printf(out, " (%s): %s\n", first->node->op, reason);
    }
    for (guint i = 0; i < lowered->notes->len; i++)
        g_string_append_printf(out, "%s\n", (char *)lowered->notes->pdata[i]);
    return g_string_free(out, FALSE);
}

void lowered_measure(const Lowered *lowered, Model *model) {
    Measure *partitions = measure_start(model, MEASURE_PARTITION, lowered->caption);
    Measure *reasons = measure_start(model, MEASURE_REASON, lowered->caption);
    for (guint i = 0; i < lowered->placings->len; i++) {
        const Placing *placing = placing_at(lowered, i);
        bool flagged = placing->fell_back && !placing_is_conversion(placing);
        bool inside = placing->partition && !placing->fell_back;
        g_autofree char *place =
            placing->partition ? g_strdup_printf("%d%s", placing->partition, inside ? "" : "+cpu")
                               : g_strdup(has_own_kernel(lowered, placing) ? "kernel" : "cpu");
        measure_set(partitions, placing->node,
                    (Reading){inside ? (double)placing->partition : NAN, place, NULL, flagged});
        g_autofree char *reason = flagged || placing->reason ? reason_for(placing) : NULL;
        if (reason)
            measure_set(reasons, placing->node, (Reading){NAN, reason, NULL, flagged});
    }
    if (lowered->culprit) {
        measure_set(partitions, lowered->culprit, (Reading){NAN, "failed", NULL, true});
        measure_set(reasons, lowered->culprit, (Reading){NAN, lowered->failure, NULL, true});
    }
    g_autofree char *summary = lowered_summary(lowered, -1), *lines = lowered_reasons(lowered);
    partitions->report = g_strchomp(g_strjoin("\n", summary, lines, NULL));
    reasons->report = g_strdup(partitions->report);
    measures_show(model, 2, (MeasureId[]){MEASURE_PARTITION, MEASURE_REASON});
}

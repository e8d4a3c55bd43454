#include "format/flatbuffers/rope.h"

typedef struct {
    uint64_t at;
    Run run;
} Part;

Rope *rope_new(uint64_t alignment) {
    Rope *rope = g_new(Rope, 1);

    *rope = (Rope){0, alignment, g_array_new(false, false, sizeof(Part))};
    return rope;
}

void rope_free(Rope *rope) {
    g_array_unref(rope->parts);
    g_free(rope);
}

uint64_t rope_align(uint64_t position, uint64_t alignment) {
    return (position + alignment - 1) / alignment * alignment;
}

uint64_t rope_alignment_of(uint64_t position, uint64_t most) {
    position |= most;
    return position & -position;
}

uint64_t rope_add(Rope *rope, Run run, uint64_t alignment) {
    Part part = {rope_align(rope->size, alignment), run};

    g_array_append_val(rope->parts, part);
    rope->size = part.at + run.size;
    rope->alignment = MAX(rope->alignment, alignment);
    return part.at;
}

uint64_t rope_join(Rope *rope, const Rope *other) {
    uint64_t start = rope_add(rope, (Run){0}, other->alignment);

    for (guint i = 0; i < other->parts->len; i++) {
        Part part = g_array_index(other->parts, Part, i);

        part.at += start;
        g_array_append_val(rope->parts, part);
    }
    rope->size = start + other->size;
    return start;
}

static bool write_run(Run run, Output *output, GError **error) {
    if (!run.size)
        return true;
    if (run.bytes)
        return output_write(output, run.bytes, run.size, error);
    if (!run.storage)
        return output_copy_source(output, run.source, run.start, run.size, error);
    enum { BLOCK = 1 << 20 };
    g_autofree char *block = g_malloc(MIN(run.size, BLOCK));
    for (uint64_t done = 0; done < run.size; done += BLOCK) {
        uint64_t length = MIN(run.size - done, BLOCK);

        if (!storage_read(run.storage, run.start + done, length, block, error) ||
            !output_write(output, block, length, error))
            return false;
    }
    return true;
}

bool rope_write(const Rope *rope, Output *output, GError **error) {
    static const char zeros[4096];
    uint64_t done = 0;

    output_expect(output, rope->size);
    for (guint i = 0; i < rope->parts->len; i++) {
        const Part *part = &g_array_index(rope->parts, Part, i);

        for (uint64_t gap; (gap = MIN(part->at - done, sizeof zeros)); done += gap)
            if (!output_write(output, zeros, gap, error))
                return false;
        if (!write_run(part->run, output, error))
            return false;
        done += part->run.size;
    }
    return true;
}

GBytes *rope_read(const Rope *rope, GError **error) {
    Run run = g_array_index(rope->parts, Part, 0).run;
    g_autofree void *bytes = g_try_malloc(run.size + 1);

    if (!bytes)
        fail(error, "there is not enough memory");
    if (!bytes || (run.size && !source_read(run.source, run.start, run.size, bytes, error)))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), run.size);
}

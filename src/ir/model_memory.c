/* One arena a model: nothing in a graph is freed alone, so undo never needs to revive anything. */
#include "ir/internal.h"

#include <sys/mman.h>

/* With no blocks, AddressSanitizer sees each allocation's bounds. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define BLOCK_SIZE 0
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define BLOCK_SIZE 0
#endif
#ifndef BLOCK_SIZE
#define BLOCK_SIZE ((size_t)256 * 1024)
#endif

enum { ALIGNMENT = 8, HUGE_PAGE = 2 << 20, SMALL_BLOCKS = 32, LARGE_BLOCK_FACTOR = 128 };

typedef struct {
    void *resource;
    GDestroyNotify destroy;
} Kept;

char *prefer_huge_pages(char *block, size_t size) {
#ifdef MADV_HUGEPAGE
    size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (size > lead + HUGE_PAGE)
        madvise(block + lead, size - lead, MADV_HUGEPAGE);
#endif
    return block;
}

void *model_alloc(Model *model, size_t size) {
    struct ModelMemory *memory = model->memory;
    size = MAX((size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, ALIGNMENT);
    if (size > memory->free_size) {
        bool alone = size > BLOCK_SIZE / 8;
        size_t room = BLOCK_SIZE * (memory->blocks->len < SMALL_BLOCKS ? 1 : LARGE_BLOCK_FACTOR);
        char *block = alone ? g_malloc0(size) : prefer_huge_pages(g_malloc0(room), room);
        g_ptr_array_add(memory->blocks, block);
        if (alone)
            return block;
        memory->free_space = block;
        memory->free_size = room;
    }
    memory->free_space += size;
    memory->free_size -= size;
    return memory->free_space - size;
}

const char *model_copy_text(Model *model, const char *text) {
    return text ? g_string_chunk_insert(model->memory->texts, text) : NULL;
}

const char *model_intern(Model *model, const char *text) {
    return text ? g_string_chunk_insert_const(model->memory->texts, text) : NULL;
}

void *model_keep(Model *model, void *resource, GDestroyNotify destroy) {
    Kept kept = {resource, destroy};
    if (resource)
        g_array_append_val(model->memory->resources, kept);
    return resource;
}

Model *model_new(const char *path, const char *format) {
    struct ModelMemory *memory = g_new0(struct ModelMemory, 1);
    memory->blocks = g_ptr_array_new_with_free_func(g_free);
    memory->texts = g_string_chunk_new(65536);
    memory->resources = g_array_new(FALSE, FALSE, sizeof(Kept));
    memory->nodes = g_ptr_array_new();
    memory->values = g_ptr_array_new();
    memory->modules = g_hash_table_new(g_str_hash, g_str_equal);

    Model *model = g_new0(Model, 1);
    model->memory = memory;
    model->path = model_copy_text(model, path);
    model->format = model_copy_text(model, format);
    model->programs = g_ptr_array_new();
    model->notes = g_ptr_array_new_with_free_func(g_free);
    model->regions = g_array_new(FALSE, FALSE, sizeof(Region));
    model->test_cases = g_array_new(FALSE, FALSE, sizeof(TestCase));
    model->journal = journal_new();
    model->loading = true;
    return model;
}

void model_free(Model *model) {
    if (!model)
        return;
    struct ModelMemory *memory = model->memory;
    for (guint i = memory->resources->len; i-- > 0;) {
        Kept kept = g_array_index(memory->resources, Kept, i);
        kept.destroy(kept.resource);
    }
    g_clear_pointer(&model->source, source_close);
    journal_free(model->journal);
    g_ptr_array_unref(model->programs);
    g_ptr_array_unref(model->notes);
    g_array_unref(model->regions);
    g_array_unref(model->test_cases);
    g_array_unref(memory->resources);
    g_ptr_array_unref(memory->nodes);
    g_ptr_array_unref(memory->values);
    g_hash_table_unref(memory->modules);
    g_string_chunk_free(memory->texts);
    g_ptr_array_unref(memory->blocks);
    g_free(memory);
    g_free(model);
}

#include "format/pt2/archive.h"

#include <zip.h>

/* Deflate cannot pack tighter than this. */
enum { MAX_DEFLATE_RATIO = 1032, SKIP_BLOCK = 64 << 10 };

struct Archive {
    Source *source;
    uint64_t position;    /* libzip's, in the source */
    GError *source_error; /* why libzip's last read failed */
    zip_error_t zip_error;
    zip_t *zip;
    Member *members;
    guint n_members;
    GHashTable *by_name;
    /* The member that was read last stays open, as most reads go on where the last one ended. */
    const Member *current;
    zip_file_t *file;
    uint64_t offset;
};

static zip_int64_t read_source(Archive *archive, void *out, uint64_t length) {
    length = MIN(length, source_size(archive->source) - archive->position);
    g_clear_error(&archive->source_error);
    if (!source_read(archive->source, archive->position, length, out, &archive->source_error)) {
        zip_error_set(&archive->zip_error, ZIP_ER_READ, 0);
        return -1;
    }
    archive->position += length;
    return (zip_int64_t)length;
}

/* Lets libzip read through the Source, which notices when the file is rewritten. */
static zip_int64_t serve_libzip(void *state, void *data, zip_uint64_t length,
                                zip_source_cmd_t command) {
    Archive *archive = state;
    switch (command) {
    case ZIP_SOURCE_READ:
        return read_source(archive, data, length);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t position = zip_source_seek_compute_offset(
            archive->position, source_size(archive->source), data, length, &archive->zip_error);
        if (position < 0)
            return -1;
        archive->position = (uint64_t)position;
        return 0;
    }
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)archive->position;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = source_size(archive->source);
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&archive->zip_error, data, length);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default:
        return 0;
    }
}

static void close_member(Archive *archive) {
    g_clear_pointer(&archive->file, zip_fclose);
    archive->current = NULL;
}

static bool fail_in_member(const Member *member, const char *why, GError **error) {
    Archive *archive = member->archive;
    if (archive->source_error)
        g_propagate_error(error, g_steal_pointer(&archive->source_error));
    else
        fail(error, "%s is damaged (%s); export or copy the file again", member->name, why);
    close_member(archive);
    return false;
}

static bool read_on(const Member *member, void *out, uint64_t length, GError **error) {
    Archive *archive = member->archive;
    zip_int64_t got = zip_fread(archive->file, out, length);
    if (got != (zip_int64_t)length)
        return fail_in_member(member, got < 0 ? zip_file_strerror(archive->file) : "it ends early",
                              error);
    archive->offset += length;
    return true;
}

static bool go_to(const Member *member, uint64_t offset, GError **error) {
    Archive *archive = member->archive;
    if (archive->current != member || offset < archive->offset) {
        close_member(archive);
        archive->file = zip_fopen_index(archive->zip, member->index, 0);
        if (!archive->file)
            return fail_in_member(member, zip_strerror(archive->zip), error);
        archive->current = member;
        archive->offset = 0;
    }
    if (offset == archive->offset)
        return true;
    zip_stat_t status;
    if (zip_stat_index(archive->zip, member->index, 0, &status) == 0 &&
        status.comp_method == ZIP_CM_STORE) {
        archive->offset = offset;
        return zip_fseek(archive->file, (zip_int64_t)offset, SEEK_SET) == 0 ||
               fail_in_member(member, zip_file_strerror(archive->file), error);
    }
    g_autofree char *skipped = g_malloc(SKIP_BLOCK);
    while (archive->offset < offset)
        if (!read_on(member, skipped, MIN(offset - archive->offset, SKIP_BLOCK), error))
            return false;
    return true;
}

static bool read_member(const Storage *storage, uint64_t offset, uint64_t length, void *out,
                        GError **error) {
    const Member *member = storage->data;
    if (!go_to(member, offset, error) || !read_on(member, out, length, error))
        return false;
    if (offset + length < storage->size)
        return true;
    /* libzip compares the CRC when it is asked for more than there is. */
    char extra;
    zip_file_t *file = member->archive->file;
    zip_int64_t got = zip_fread(file, &extra, 1);
    if (got != 0)
        return fail_in_member(member, got < 0 ? zip_file_strerror(file) : "it is too long", error);
    close_member(member->archive);
    return true;
}

static bool check_member(const zip_stat_t *status, const char *name, uint64_t room,
                         GError **error) {
    if (status->encryption_method != ZIP_EM_NONE)
        return fail(error, "%s is encrypted; unpack the archive and zip it without a password",
                    name);
    if (status->comp_method != ZIP_CM_STORE && status->comp_method != ZIP_CM_DEFLATE)
        return fail(error, "%s is packed in a way that PyTorch cannot read; zip it with -0", name);
    bool size_is_possible = status->comp_method == ZIP_CM_STORE
                                ? status->size == status->comp_size
                                : status->size / MAX_DEFLATE_RATIO <= status->comp_size;
    if (status->comp_size > room || !size_is_possible)
        return fail(error, "%s claims more bytes than the file holds; export or copy it again",
                    name);
    return true;
}

static bool list_members(Archive *archive, GError **error) {
    archive->n_members = (guint)zip_get_num_entries(archive->zip, 0);
    archive->members = g_new0(Member, archive->n_members);
    uint64_t room = source_size(archive->source);
    for (guint i = 0; i < archive->n_members; i++) {
        zip_stat_t status;
        const char *name = zip_get_name(archive->zip, i, ZIP_FL_ENC_RAW);
        if (!name || zip_stat_index(archive->zip, i, 0, &status) != 0)
            return fail(error, "the archive is damaged (%s); export or copy it again",
                        zip_strerror(archive->zip));
        if (!check_member(&status, name, room, error))
            return false;
        /* libzip does not say where it lies, and end to end is as good for counting bytes. */
        room -= status.comp_size;
        ByteRange stored = {archive->source, room, status.comp_size};
        Member *member = &archive->members[i];
        *member = (Member){archive, i, name, status.comp_size, status.crc};
        member->bytes = (Storage){.size = status.size,
                                  .read = read_member,
                                  .data = member,
                                  .stored = stored,
                                  .origin = member};
        /* Of two members with one name, Python's zipfile reads the last. */
        g_hash_table_insert(archive->by_name, (char *)name, member);
    }
    return true;
}

static void archive_free(void *data) {
    Archive *archive = data;
    close_member(archive);
    g_clear_pointer(&archive->zip, zip_discard);
    g_clear_error(&archive->source_error);
    g_hash_table_unref(archive->by_name);
    g_free(archive->members);
    g_free(archive);
}

Archive *archive_open(Model *model, GError **error) {
    Archive *archive = model_keep(model, g_new0(Archive, 1), archive_free);
    archive->source = model->source;
    archive->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    zip_error_t why;
    zip_error_init(&why);
    zip_source_t *source = zip_source_function_create(serve_libzip, archive, &why);
    archive->zip = zip_open_from_source(source, ZIP_RDONLY, &why);
    if (!archive->zip) {
        zip_source_free(source);
        if (archive->source_error)
            g_propagate_error(error, g_steal_pointer(&archive->source_error));
        else
            fail(error, "it is a zip archive that is cut off or damaged; export or copy it again");
    }
    zip_error_fini(&why);
    return archive->zip && list_members(archive, error) ? archive : NULL;
}

guint archive_length(const Archive *archive) {
    return archive->n_members;
}

Member *archive_member(const Archive *archive, guint index) {
    return &archive->members[index];
}

Member *archive_find(const Archive *archive, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_hash_table_lookup(archive->by_name, name);
}

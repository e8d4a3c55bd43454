/* What Vela compiled for an Ethos-U: named blocks, each after a header and padded to 16 bytes. It
 * holds the NPU's commands and no graph. */
#include "format/delegates/body.h"

enum { HEADER_SIZE = 32, HEADER_LENGTH = 16, HEADER_IS_KEY = 20, ALIGNMENT = 16, KEY_SIZE = 64 };

static const struct {
    const char *block, *argument;
    ByteKind kind; /* BYTES_DELEGATES for a block that holds one number */
} facts[] = {
    {"scratch_size", "scratch_bytes", BYTES_DELEGATES},
    {"persistent_size", "state_bytes", BYTES_DELEGATES},
    {"weight_data", "weight_bytes", BYTES_WEIGHTS},
    {"cmd_data", "command_bytes", BYTES_COMMANDS},
    /* Older releases stored the scratch memory itself, as zeros. */
    {"scratch_data", "scratch_bytes", BYTES_PADDING},
};

/* The block may hold only the key under which the program has its bytes. */
static ByteRange locate_block(Body *body, uint64_t at, uint64_t length) {
    const Payload *payload = body->payload;
    char key[KEY_SIZE + 1] = "";

    if (!flat_number_at(body->flat, at + HEADER_IS_KEY, 1))
        return (ByteRange){body->model->source, payload->start + at + HEADER_SIZE, length};
    for (uint64_t i = 0; i < MIN(length, KEY_SIZE); i++)
        key[i] = (char)flat_number_at(body->flat, at + HEADER_SIZE + i, 1);
    return payload->named_data(payload->reader, key)->stored;
}

static bool is_known(const DelegateContents *contents, const char *argument) {
    for (int i = 0; i < contents->n_args; i++)
        if (g_str_equal(contents->args[i].name, argument))
            return true;
    return false;
}

static void read_block(Body *body, uint64_t at, uint64_t length) {
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (!flat_has_magic(body->flat, at, facts[i].block) ||
            is_known(&body->contents, facts[i].argument))
            continue;
        ByteRange block = locate_block(body, at, length);
        uint8_t low[4] = {0};
        int64_t number = (int64_t)block.size;

        if (!block.source)
            continue;
        if (facts[i].kind != BYTES_DELEGATES)
            model_add_region(body->model, facts[i].kind, block);
        else if (block.size < sizeof low ||
                 !source_read(block.source, block.start, sizeof low, low, NULL) ||
                 !dtype_decode_int(DTYPE_UINT32, low, 0, &number))
            continue;
        body->contents.args[body->contents.n_args++] =
            (NamedArg){facts[i].argument, arg_int(number), ROLE_KEYWORD, NULL};
    }
}

bool vela_read(Body *body, GError **error) {
    Flat *flat = body->flat;

    if (!flat_has_magic(flat, 0, "vela_bin_stream"))
        return fail(error, "its stream is in a format that dimscope does not know");
    for (uint64_t at = 0; !flat_has_magic(flat, at, "vela_end_stream");) {
        uint64_t length = flat_number_at(flat, at + HEADER_LENGTH, 4);

        flat_spend(flat, 1);
        if (at + HEADER_SIZE + length > body->payload->size)
            flat_fault(flat, "a block ends after the stream does");
        if (!flat_check(flat, error))
            return false;
        read_block(body, at, length);
        at += HEADER_SIZE + (length + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    return true;
}

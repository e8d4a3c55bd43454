#include "format/pt2/write/writer.h"

void pt2_copy_span(Writer *writer, Span span) {
    g_string_append_len(writer->out, writer->text + span.start, span.end - span.start);
}

static int compare_starts(const void *a, const void *b) {
    uint32_t first = ((const Splice *)a)->span.start, second = ((const Splice *)b)->span.start;
    return (first > second) - (first < second);
}

void pt2_splice(Writer *writer, Span whole, Splice *parts, int count) {
    qsort(parts, count, sizeof *parts, compare_starts);
    for (int i = 0; i < count; i++) {
        if (span_is_empty(parts[i].span))
            continue;
        pt2_copy_span(writer, (Span){whole.start, parts[i].span.start});
        parts[i].write(writer, parts[i].subject);
        whole.start = parts[i].span.end;
    }
    pt2_copy_span(writer, whole);
}

void pt2_copy_with_note(Writer *writer, Span object, const char *key, const char *text) {
    g_string_append_c(writer->out, '{');
    if (!span_is_empty(object)) {
        g_autoptr(Pull) pull = pull_from_text(writer->text, object);
        PULL_MEMBERS(member, pull) {
            if (g_str_equal(member.text, key)) {
                pull_skip(pull);
                continue;
            }
            emit_key(writer->out, member.text);
            pull_copy(pull, writer->out);
        }
    }
    if (text) {
        emit_key(writer->out, key);
        emit_string(writer->out, text);
    }
    g_string_append_c(writer->out, '}');
}

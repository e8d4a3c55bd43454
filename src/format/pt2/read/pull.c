#include "format/pt2/read/pull.h"

#include "base/progress.h"
#include "format/pt2/write/emit.h"
#include <errno.h>
#include <math.h>
#include <yajl/yajl_parse.h>

enum { BLOCK = 32 << 10, LONGEST_WORD = sizeof "Infinity" - 1 };

/* yajl is given numbers of the same length in place of Python's words, so offsets stay true. */
static const char INFINITY_NUMBER[] = "1e999999", NAN_NUMBER[] = "0E0";

typedef struct {
    PullKind kind;
    uint32_t end;          /* in the JSON */
    uint32_t text, length; /* in `texts` */
} Token;

struct Pull {
    yajl_handle parser;
    const Storage *storage;
    const char *memory;
    uint32_t loaded, limit; /* the offsets up to which the text was fetched, and runs */
    GByteArray *block;      /* fetched, and not yet given to yajl */
    uint32_t fed;           /* the offset of what yajl is working on */
    bool in_string, at_end;
    int depth;
    /* What yajl found in the last block. */
    Token *tokens;
    guint n_tokens, token_room, next;
    char *texts;
    size_t n_texts, text_room;
    uint32_t last_found, last_read; /* where those tokens end */
    GError *error;
};

static const Token end_token = {PULL_CLOSE};

static int add_token(Pull *pull, PullKind kind, const void *text, size_t length) {
    if (pull->n_tokens == pull->token_room) {
        pull->token_room = 2 * pull->token_room + 64;
        pull->tokens = g_renew(Token, pull->tokens, pull->token_room);
    }
    pull->last_found = pull->fed + (uint32_t)yajl_get_bytes_consumed(pull->parser);
    pull->tokens[pull->n_tokens++] =
        (Token){kind, pull->last_found, (uint32_t)pull->n_texts, (uint32_t)length};
    if (!text)
        return 1;
    if (pull->n_texts + length >= pull->text_room) {
        pull->text_room = 2 * pull->text_room + length + 256;
        pull->texts = g_realloc(pull->texts, pull->text_room);
    }
    memcpy(pull->texts + pull->n_texts, text, length);
    pull->n_texts += length;
    pull->texts[pull->n_texts++] = '\0';
    return 1;
}

static int on_null(void *pull) {
    return add_token(pull, PULL_NULL, "null", 4);
}

static int on_bool(void *pull, int truth) {
    return add_token(pull, PULL_BOOL, truth ? "true" : "false", truth ? 4 : 5);
}

static int on_number(void *pull, const char *text, size_t length) {
    return add_token(pull, PULL_NUMBER, text, length);
}

static int on_string(void *pull, const unsigned char *text, size_t length) {
    return add_token(pull, PULL_STRING, text, length);
}

static int on_key(void *pull, const unsigned char *text, size_t length) {
    return add_token(pull, PULL_KEY, text, length);
}

static int on_object(void *pull) {
    return ++((Pull *)pull)->depth <= PULL_MAX_DEPTH && add_token(pull, PULL_OBJECT, NULL, 0);
}

static int on_array(void *pull) {
    return ++((Pull *)pull)->depth <= PULL_MAX_DEPTH && add_token(pull, PULL_ARRAY, NULL, 0);
}

static int on_close(void *pull) {
    ((Pull *)pull)->depth--;
    return add_token(pull, PULL_CLOSE, NULL, 0);
}

static const yajl_callbacks callbacks = {on_null,   on_bool,   NULL,      NULL,
                                         on_number, on_string, on_object, on_key,
                                         on_close,  on_array,  on_close};

static Pull *pull_new(Span span) {
    Pull *pull = g_new0(Pull, 1);
    pull->parser = yajl_alloc(&callbacks, NULL, pull);
    /* Names are data, and are made printable where they are shown. */
    yajl_config(pull->parser, yajl_dont_validate_strings, 1);
    pull->loaded = pull->fed = pull->last_found = pull->last_read = span.start;
    pull->limit = span.end;
    pull->block = g_byte_array_new();
    return pull;
}

Pull *pull_from_storage(const Storage *storage) {
    Pull *pull = pull_new((Span){0, (uint32_t)storage->size});
    pull->storage = storage;
    return pull;
}

Pull *pull_from_text(const char *text, Span span) {
    Pull *pull = pull_new(span);
    pull->memory = text;
    return pull;
}

void pull_free(Pull *pull) {
    if (!pull)
        return;
    yajl_free(pull->parser);
    g_byte_array_unref(pull->block);
    g_clear_error(&pull->error);
    g_free(pull->tokens);
    g_free(pull->texts);
    g_free(pull);
}

void pull_fail_with(Pull *pull, GError *error) {
    if (pull->error)
        g_error_free(error);
    else
        pull->error = error;
    pull->next = pull->n_tokens = 0;
}

void pull_fail(Pull *pull, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pull_fail_with(pull, g_error_new_valist(DIMSCOPE_ERROR, ERROR_FAILED, format, arguments));
    va_end(arguments);
}

bool pull_failed(const Pull *pull) {
    return pull->error != NULL;
}

static void check_status(Pull *pull, yajl_status status) {
    if (status == yajl_status_client_canceled)
        pull_fail(pull, "its JSON nests deeper than the limit of %d", PULL_MAX_DEPTH);
    else if (status != yajl_status_ok)
        pull_fail(pull, "its JSON is cut off or malformed after byte %u", pull->last_found);
}

static void feed(Pull *pull, const uint8_t *text, size_t length) {
    if (pull->error || length == 0)
        return;
    check_status(pull, yajl_parse(pull->parser, text, length));
    /* A quote after the last whole token has opened a string. */
    size_t settled = pull->last_found > pull->fed ? pull->last_found - pull->fed : 0;
    pull->in_string =
        (pull->in_string && settled == 0) || memchr(text + settled, '"', length - settled) != NULL;
    pull->fed += (uint32_t)length;
}

/* The first `word` that starts in [from, stop), else `stop`. It may run on to `end`. */
static uint8_t *find_word(uint8_t *from, uint8_t *stop, const uint8_t *end, const char *word) {
    size_t length = strlen(word);
    for (uint8_t *at = from; at < stop && (at = memchr(at, word[0], stop - at)); at++)
        if ((size_t)(end - at) >= length && memcmp(at, word, length) == 0)
            return at;
    return stop;
}

static void feed_block(Pull *pull) {
    uint8_t *at = pull->block->data, *end = at + pull->block->len;
    /* A word that the block cuts in two waits for the next. */
    uint8_t *stop = pull->loaded < pull->limit ? end - LONGEST_WORD : end;
    uint8_t *infinity = find_word(at, stop, end, "Infinity");
    uint8_t *nan = find_word(at, stop, end, "NaN");
    for (uint8_t *word; (word = MIN(infinity, nan)) < stop; at = word) {
        feed(pull, at, word - at);
        const char *number = word == nan ? NAN_NUMBER : INFINITY_NUMBER;
        if (!pull->in_string)
            memcpy(word, number, strlen(number)); // NOLINT(bugprone-not-null-terminated-result)
        if (word == nan)
            nan = find_word(word + 1, stop, end, "NaN");
        else
            infinity = find_word(word + 1, stop, end, "Infinity");
    }
    feed(pull, at, stop - at);
    g_byte_array_remove_range(pull->block, 0, (guint)(stop - pull->block->data));
}

static bool fetch_block(Pull *pull) {
    /* yajl scans an unfinished token again with each block, so blocks grow with it. */
    uint32_t unfinished = pull->fed - pull->last_found;
    uint32_t length = MIN(MAX(BLOCK, unfinished), pull->limit - pull->loaded);
    guint kept = pull->block->len;
    g_byte_array_set_size(pull->block, kept + length);
    uint8_t *out = pull->block->data + kept;
    GError *error = NULL;
    if (pull->memory)
        memcpy(out, pull->memory + pull->loaded, length);
    else if (!storage_read(pull->storage, pull->loaded, length, out, &error) ||
             !progress_report("reading", pull->loaded, pull->limit, &error))
        pull_fail_with(pull, error);
    pull->loaded += length;
    return !pull->error;
}

static const Token *refill(Pull *pull) {
    pull->next = pull->n_tokens = 0;
    pull->n_texts = 0;
    while (pull->n_tokens == 0 && !pull->error && !pull->at_end) {
        if (pull->loaded == pull->limit) {
            pull->at_end = true;
            check_status(pull, yajl_complete_parse(pull->parser));
        } else if (fetch_block(pull)) {
            feed_block(pull);
        }
    }
    return pull->n_tokens ? pull->tokens : &end_token;
}

static inline const Token *peek(Pull *pull) {
    return pull->next < pull->n_tokens ? &pull->tokens[pull->next] : refill(pull);
}

static inline const Token *take(Pull *pull) {
    const Token *token = peek(pull);
    if (token != &end_token) {
        pull->next++;
        pull->last_read = token->end;
    }
    return token;
}

static inline Key text_of(const Pull *pull, const Token *token) {
    return (Key){token->length ? pull->texts + token->text : "", token->length};
}

static inline Key expect(Pull *pull, PullKind kind) {
    static const char *const names[] = {"null",      "true or false", "a number", "a string",
                                        "an object", "a list",        "a field",  "no more fields"};
    const Token *token = take(pull);
    if (token->kind == kind)
        return text_of(pull, token);
    pull_fail(pull, "%s was expected before byte %u", names[kind], pull->last_read);
    return (Key){"", 0};
}

bool pull_finish(Pull *pull, GError **error) {
    while (take(pull) != &end_token)
        continue;
    if (pull->error)
        g_propagate_error(error, g_error_copy(pull->error));
    return !pull->error;
}

PullKind pull_peek(Pull *pull) {
    return peek(pull)->kind;
}

uint32_t pull_start(Pull *pull) {
    return peek(pull)->end - 1;
}

uint32_t pull_end(const Pull *pull) {
    return pull->last_read;
}

Key pull_open(Pull *pull, PullKind kind) {
    return expect(pull, kind);
}

bool pull_key(Pull *pull, Key *key) {
    const Token *token = take(pull);
    *key = text_of(pull, token);
    return token->kind == PULL_KEY;
}

bool pull_item(Pull *pull) {
    if (peek(pull)->kind != PULL_CLOSE)
        return true;
    take(pull);
    return false;
}

Key pull_open_union(Pull *pull) {
    expect(pull, PULL_OBJECT);
    return expect(pull, PULL_KEY);
}

void pull_close_union(Pull *pull) {
    expect(pull, PULL_CLOSE);
}

bool pull_null(Pull *pull) {
    return peek(pull)->kind == PULL_NULL && take(pull);
}

bool pull_bool(Pull *pull) {
    return expect(pull, PULL_BOOL).text[0] == 't';
}

int64_t pull_int(Pull *pull) {
    /* To Python, True is an int. */
    if (peek(pull)->kind == PULL_BOOL)
        return pull_bool(pull);
    Key number = expect(pull, PULL_NUMBER);
    if (number.length == 1)
        return number.text[0] - '0';
    char *end;
    errno = 0;
    int64_t integer = strtoll(number.text, &end, 10);
    if (*end || errno)
        pull_fail(pull, "the number before byte %u is no 64-bit integer", pull->last_read);
    return integer;
}

bool pull_is_wide(Pull *pull) {
    const Token *token = peek(pull);
    if (token->kind != PULL_NUMBER)
        return false;
    errno = 0;
    (void)strtoll(text_of(pull, token).text, NULL, 10);
    return errno == ERANGE;
}

int64_t pull_bound(Pull *pull) {
    const Token *token = peek(pull);
    if (token->kind == PULL_NUMBER && !strpbrk(text_of(pull, token).text, ".eE"))
        return strtoll(expect(pull, PULL_NUMBER).text, NULL, 10);
    double real = pull_double(pull);
    if (fabs(real) < 0x1p63)
        return (int64_t)real;
    return real < 0 ? INT64_MIN : INT64_MAX;
}

double pull_double(Pull *pull) {
    Key number = expect(pull, peek(pull)->kind == PULL_STRING ? PULL_STRING : PULL_NUMBER);
    if (g_str_equal(number.text, NAN_NUMBER))
        return NAN;
    char *end;
    double real = g_ascii_strtod(number.text, &end);
    if (*end)
        pull_fail(pull, "a number was expected before byte %u", pull->last_read);
    return real;
}

Key pull_string(Pull *pull) {
    return expect(pull, PULL_STRING);
}

void pull_skip(Pull *pull) {
    int depth = 0;
    do {
        PullKind kind = take(pull)->kind;
        depth += (kind == PULL_OBJECT || kind == PULL_ARRAY) - (kind == PULL_CLOSE);
    } while (depth > 0);
}

void pull_copy(Pull *pull, GString *out) {
    PullKind kind = pull_peek(pull);
    if (kind == PULL_OBJECT) {
        g_string_append_c(out, '{');
        PULL_MEMBERS(key, pull) {
            emit_key(out, key.text);
            pull_copy(pull, out);
        }
        g_string_append_c(out, '}');
    } else if (kind == PULL_ARRAY) {
        g_string_append_c(out, '[');
        PULL_ITEMS(pull) {
            emit_comma(out);
            pull_copy(pull, out);
        }
        g_string_append_c(out, ']');
    } else if (kind == PULL_STRING) {
        Key string = pull_string(pull);
        emit_bytes(out, string.text, string.length);
    } else {
        const char *text = text_of(pull, take(pull)).text;
        const char *digits = text + (*text == '-');
        if (g_str_equal(digits, INFINITY_NUMBER))
            text = digits == text ? "Infinity" : "-Infinity";
        g_string_append(out, g_str_equal(text, NAN_NUMBER) ? "NaN" : text);
    }
}

/* What can be said of a tensor, in one table for `tensors`, its JSON, filters, the listing, the
 * detail pane and Lua. */
#pragma once

#include "ir/model.h"

typedef enum {
    DATUM_UNKNOWN, /* null, nil, an empty cell, and neither equal nor unequal in a filter */
    DATUM_TEXT,
    DATUM_TRUTH,
    DATUM_NUMBER, /* whole, real or symbolic */
    DATUM_SIZES,
    DATUM_ORDER,
    DATUM_RECORD,
} DatumKind;

enum { MAX_MEMBERS = 8 };

/* One field of one value. It owns nothing. */
typedef struct {
    DatumKind kind;
    int count; /* of sizes, or of dims in the order */
    union {
        const char *text;
        bool truth;
        Sym number;
        const Sym *sizes;
        int order[MAX_RANK];
        /* Each has a text, a number, or neither if it is not known. A NULL name ends them. */
        struct DatumMember {
            const char *name, *text;
            Sym number;
        } members[MAX_MEMBERS + 1];
    };
} Datum;

typedef enum {
    IN_JSON = 1 << 0,
    IN_JSON_IF_KNOWN = 1 << 1,
    IN_FILTER = 1 << 2,        /* matched as text: its own, or what `describe` gives */
    IN_FILTER_NUMBER = 1 << 3, /* compared, as in bytes>1M */
    IN_LUA = 1 << 4,
    IN_LISTING = 1 << 5, /* as a word after the layout, and so in the detail pane too */
} FieldUse;

typedef struct {
    const char *name; /* in JSON, filters and Lua */
    Datum (*get)(const Value *value);
    unsigned uses; /* FieldUse */
    /* The rest are optional. */
    const char *heading; /* of its column in `tensors` */
    const char *label;   /* of its line in the detail pane */
    /* For people, where the datum's own text will not do. Nothing leaves out the word or line. */
    void (*describe)(GString *out, const Value *value);
    const char *choices; /* all that a filter may ask for: "true, false" */
    bool typeless;       /* it can be read without bringing the value's type up to date */
} TensorField;

/* In the order of columns and lines; ends with a NULL name. */
extern const TensorField tensor_fields[];

/* NULL unless there is such a field with one of these uses. */
const TensorField *field_find(const char *name, unsigned uses);
/* Appends the text for people. */
void field_append(GString *out, const TensorField *field, const Value *value);
/* Appends nothing for what is not known, and of a record the text of its first member. */
void datum_append(GString *out, const Datum *datum);

/* Scripts rely on `dim_order`, so it follows a later rule only when the user names that release. */
void fields_follow_ties(Ties ties);

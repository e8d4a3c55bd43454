#include "ops/onnx/content.h"

#include "ir/weights/tensor.h"

enum { MAX_FLOAT_CONTENT = 8 };

bool content_blank(const Type *type, Content *content) {
    int64_t count = 1, size = 0;
    for (int i = 0; i < type->rank; i++) {
        if (!sym_as_int(type->sizes[i], &size) || size < 0 || size > MAX_CONTENT)
            return false;
        count *= size;
        if (count > MAX_CONTENT)
            return false;
    }
    content->count = (int)count;
    memset(content->items, 0, sizeof(Sym) * (size_t)count);
    return type->rank >= 0;
}

bool content_is_followed(const Type *type) {
    DtypeCategory category = dtype_category(type->dtype);
    Content blank;
    if (type->dtype == DTYPE_FLOAT32 || type->dtype == DTYPE_FLOAT64)
        return content_blank(type, &blank) && blank.count <= MAX_FLOAT_CONTENT;
    return category == CATEGORY_BOOL || (category == CATEGORY_INT && dtype_bits(type->dtype) >= 32);
}

bool content_says_something(const Content *content) {
    for (int i = 0; i < content->count; i++)
        if (content->items[i])
            return true;
    return false;
}

bool content_of_literal(const Type *type, const Storage *storage, Content *content) {
    if (!content_blank(type, content))
        return false;
    if (!content_is_followed(type) || content->count == 0)
        return true;
    uint64_t count = (uint64_t)content->count;
    int64_t integers[MAX_CONTENT];
    double reals[MAX_CONTENT];
    if (dtype_category(type->dtype) == CATEGORY_FLOAT) {
        if (tensor_read_doubles(type, storage, 0, count, reals, NULL))
            for (uint64_t i = 0; i < count; i++)
                content->items[i] = content_real(type->dtype, reals[i]);
    } else if (tensor_read_ints(type, storage, 0, count, integers, NULL)) {
        for (uint64_t i = 0; i < count; i++)
            content->items[i] = sym_int(integers[i]);
    }
    return true;
}

Walk content_walk(const Type *type) {
    Walk walk = {0};
    int64_t step = 1;
    for (int i = type->rank - 1; i >= 0; i--) {
        walk.steps[i] = step;
        step = MIN(step * type->sizes[i]->number, MAX_CONTENT);
    }
    return walk;
}

bool content_pick(const Content *from, Walk walk, const Type *shape, Content *out) {
    if (!content_blank(shape, out))
        return false;
    for (int i = 0; i < out->count; i++) {
        int64_t at = walk.first, rest = i;
        for (int k = shape->rank - 1; k >= 0; k--) {
            at += rest % shape->sizes[k]->number * walk.steps[k];
            rest /= shape->sizes[k]->number;
        }
        if (at < 0 || at >= from->count)
            return false;
        out->items[i] = from->items[at];
    }
    return true;
}

bool content_broadcast(const Site *site, guint position, const Type *shape, Content *out) {
    const Type *type = site_input(site, position);
    Content from;
    if (type->rank > shape->rank || !site_content(site, position, &from))
        return false;
    Walk own = content_walk(type), walk = {0};
    for (int i = 0; i < type->rank; i++)
        walk.steps[shape->rank - type->rank + i] = sym_is(type->sizes[i], 1) ? 0 : own.steps[i];
    return content_pick(&from, walk, shape, out);
}

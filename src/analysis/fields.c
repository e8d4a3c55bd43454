#include "analysis/fields.h"

#include "analysis/cost/cost.h"
#include "analysis/cost/precision.h"
#include "analysis/layout/axes.h"
#include "analysis/layout/strides.h"
#include "base/intern.h"
#include "ops/quantization.h"
#include <inttypes.h>

static Datum text(const char *string) {
    return (Datum){string ? DATUM_TEXT : DATUM_UNKNOWN, .text = string};
}

static Datum truth(bool known, bool holds) {
    return (Datum){known ? DATUM_TRUTH : DATUM_UNKNOWN, .truth = holds};
}

static Datum number(Sym sym) {
    return (Datum){sym ? DATUM_NUMBER : DATUM_UNKNOWN, .number = sym};
}

static Datum dims(int rank, const Sym *syms) {
    return (Datum){rank >= 0 ? DATUM_SIZES : DATUM_UNKNOWN, rank, .sizes = syms};
}

static Datum get_name(const Value *value) {
    return text(value->name);
}

static Datum get_kind(const Value *value) {
    return text(value_kind_name(value->kind));
}

static void describe_kind(GString *out, const Value *value) {
    g_string_append(out, value_is_weight(value) ? "weight" : "");
}

static Datum get_op(const Value *value) {
    return text(value->kind == VALUE_RESULT ? value->producer->op : NULL);
}

static void describe_op(GString *out, const Value *value) {
    g_string_append(out, node_short_op(value->producer));
}

static Datum get_module(const Value *value) {
    return text(value->producer->module ? value->producer->module->path : NULL);
}

static Datum get_dtype(const Value *value) {
    return text(dtype_name(type_shown(value->type)->dtype));
}

static void describe_dtype(GString *out, const Value *value) {
    g_string_append(out, dtype_short_name(type_shown(value->type)->dtype));
}

static Datum get_shown_shape(const Value *value) {
    return dims(type_shown(value->type)->rank, type_shown(value->type)->sizes);
}

static Datum get_proved_shape(const Value *value) {
    Type draft = *value->type;
    for (int i = 0; i < draft.rank; i++)
        draft.sizes[i] = sym_has_unless(draft.sizes[i]) ? NULL : draft.sizes[i];
    return dims(draft.rank, type_intern(&draft)->sizes);
}

static Datum get_proved_dtype(const Value *value) {
    return text(dtype_name(value->type->dtype));
}

static Datum get_assumed(const Value *value) {
    return truth(true, value->type->shown != NULL);
}

static Datum get_assumption(const Value *value) {
    g_autofree char *words = assumption_to_string(value->type->assumption);
    return text(intern_text(words));
}

static void describe_shape(GString *out, const Value *value) {
    g_string_append(out, value->type->bounded ? "<=" : "");
    type_append_shape(out, value->type);
}

static Datum get_rank(const Value *value) {
    return number(value->type->rank >= 0 ? sym_int(value->type->rank) : NULL);
}

static Datum get_shown_rank(const Value *value) {
    int rank = type_shown(value->type)->rank;
    return number(rank >= 0 ? sym_int(rank) : NULL);
}

static Datum get_strides(const Value *value) {
    bool knows_one = type_has_strides(value->type);
    for (int i = 0; i < value->type->rank; i++)
        knows_one = knows_one || value->type->strides[i];
    return knows_one ? dims(value->type->rank, value->type->strides) : text(NULL);
}

static Ties shown_ties;

void fields_follow_ties(Ties ties) {
    shown_ties = ties;
}

static Datum get_dim_order(const Value *value) {
    Datum datum = {DATUM_ORDER, value->type->rank};
    return strides_recorded_order(value->type, value_ranges(value), shown_ties, datum.order)
               ? datum
               : text(NULL);
}

static void describe_order(GString *out, const Value *value) {
    type_append_layout(out, value->type, value_ranges(value));
}

static Datum get_layout(const Value *value) {
    return text(layout_name(type_layout(value->type, value_ranges(value))));
}

static Datum get_dynamic(const Value *value) {
    const Type *type = type_shown(value->type);
    return truth(type_is_dynamic(type) || type_has_shape(type), type_is_dynamic(type));
}

static Datum get_is_empty(const Value *value) {
    Truth empty = type_is_empty(value->type, value_ranges(value));
    return truth(empty != TRUTH_MAYBE, empty == TRUTH_ALWAYS);
}

static void describe_empty(GString *out, const Value *value) {
    g_string_append(out, get_is_empty(value).truth ? "empty" : "");
}

static Datum get_axes(const Value *value) {
    return text(axes_of(value));
}

static Datum get_bytes(const Value *value) {
    uint64_t bytes;
    bool known = type_bytes(value->type, value_ranges(value), &bytes) && bytes <= INT64_MAX;
    return number(known ? sym_int((int64_t)bytes) : NULL);
}

static Datum get_derived(const Value *value) {
    return truth(true, value->derived);
}

static Datum get_storage_offset(const Value *value) {
    return number(value->type->offset);
}

static void describe_storage_offset(GString *out, const Value *value) {
    if (value->type->offset && !sym_is(value->type->offset, 0))
        sym_append(out, value->type->offset);
}

static Datum get_device(const Value *value) {
    const Type *type = value->type;
    return text(!type_is_tensor(type) ? NULL : type->device ? type->device : "cpu");
}

static void describe_device(GString *out, const Value *value) {
    g_string_append(out, value->type->device ? value->type->device : "");
}

static Datum get_arena(const Value *value) {
    return number(value->placement ? sym_int(value->placement->arena) : NULL);
}

static Datum get_planned_offset(const Value *value) {
    return number(value->placement ? sym_int((int64_t)value->placement->offset) : NULL);
}

static void describe_plan(GString *out, const Value *value) {
    if (value->placement)
        g_string_append_printf(out, "arena %d at %" PRIu64, value->placement->arena,
                               value->placement->offset);
}

static void describe_planned_offset(GString *out, const Value *value) {
    if (value->placement)
        g_string_append_printf(out, "arena %d, offset %" PRIu64, value->placement->arena,
                               value->placement->offset);
}

static Datum get_quant(const Value *value) {
    Quant quant;
    if (!quant_of(value, &quant))
        return text(NULL);
    return (Datum){DATUM_RECORD,
                   .members = {{"scheme", quant_scheme_name(quant.scheme)},
                               {"bits", NULL, sym_int(quant.bits)},
                               {"scale", NULL, quant.scale},
                               {"zero_point", NULL, quant.zero_point},
                               {"axis", NULL, quant.axis == NO_AXIS ? NULL : sym_int(quant.axis)},
                               {"group", NULL, quant.group ? sym_int(quant.group) : NULL}}};
}

static void describe_quant(GString *out, const Value *value) {
    Quant quant;
    if (quant_of(value, &quant))
        quant_append(out, &quant);
}

static Datum get_quantized(const Value *value) {
    Quant quant;
    return truth(true, quant_of(value, &quant));
}

/* A quantize or dequantize node, or what it takes as a scale. */
static Datum get_qdq(const Value *value) {
    return truth(true, role_quantization(value->producer) != QUANTIZATION_NONE ||
                           (value->storage && quant_is_parameter(value)));
}

/* What an operator's float result is quantized to, so that it reads as a quantized operator. */
static void describe_rounding(GString *out, const Value *value) {
    const Node *user = value->n_uses == 1 ? value->first_use->node : NULL;
    if (user && role_quantization(user) == QUANTIZATION_QUANTIZE &&
        user->operands->value == value && node_result(user))
        describe_quant(g_string_append(out, "to "), node_result(user));
}

static Datum get_bits(const Value *value) {
    Quant quant;
    int bits = quant_of(value, &quant) ? quant.bits : dtype_bits(value->type->dtype);
    return number(bits ? sym_int(bits) : NULL);
}

static Datum get_macs(const Value *value) {
    double macs = value->index == 0 ? cost_example_macs(value->producer) : 0;
    return number(sym_int((int64_t)MIN(macs, 0x1p62)));
}

static void describe_macs(GString *out, const Value *value) {
    g_autofree char *amount = cost_amount_text(COST_MACS, (double)get_macs(value).number->number);
    g_string_append(out, amount);
}

static Datum get_precision(const Value *value) {
    static const char *const names[] = {NULL, "float", "quantized"};
    return text(names[precision_of(value->producer)]);
}

static Datum get_memory(const Value *value) {
    return text(value->packing ? value->packing->memory : NULL);
}

static Datum get_packing(const Value *value) {
    return text(value->packing ? value->packing->order : NULL);
}

static Datum get_target(const Value *value) {
    return text(value->target);
}

enum {
    EVERYWHERE = IN_JSON | IN_FILTER | IN_LUA,
    WHERE_KNOWN = IN_JSON_IF_KNOWN | IN_FILTER | IN_LUA | IN_LISTING
};

const TensorField tensor_fields[] = {
    {"name", get_name, IN_JSON | IN_LUA, "NAME", .typeless = true},
    {"kind", get_kind, EVERYWHERE, .describe = describe_kind, .typeless = true,
     .choices = "input, parameter, buffer, constant, weight, result"},
    {"op", get_op, IN_JSON, "OP", .describe = describe_op},
    /* Lua writes passes, so there the plain names give only what is proved. */
    {"dtype", get_dtype, IN_JSON | IN_FILTER, "TYPE", .describe = describe_dtype},
    {"dtype", get_proved_dtype, IN_LUA},
    {"shape", get_shown_shape, IN_JSON, "SHAPE", .describe = describe_shape},
    {"shape", get_proved_shape, IN_LUA},
    {"shown_shape", get_shown_shape, IN_LUA},
    {"proved_shape", get_proved_shape, IN_JSON},
    {"assumed", get_assumed, EVERYWHERE, .choices = "true, false"},
    {"assumption", get_assumption, IN_JSON | IN_LUA, .label = "assumes"},
    {"strides", get_strides, IN_JSON, "STRIDES"},
    {"dim_order", get_dim_order, IN_JSON | IN_LUA, "ORDER", .describe = describe_order},
    {"layout", get_layout, EVERYWHERE,
     .choices = "contiguous, channels_last, broadcast, permuted, strided"},
    {"order", get_dim_order, IN_FILTER},
    {"quant", get_quant, WHERE_KNOWN, "QUANT", .describe = describe_quant},
    {"quantized", get_quantized, IN_FILTER, .choices = "true, false"},
    {"qdq", get_qdq, IN_FILTER | IN_LISTING, .describe = describe_rounding,
     .choices = "true, false"},
    {"bits", get_bits, IN_FILTER_NUMBER},
    {"precision", get_precision, IN_FILTER | IN_LUA, .choices = "float, quantized"},
    {"macs", get_macs, IN_FILTER_NUMBER | IN_LUA, .label = "MACs", .describe = describe_macs},
    {"storage", get_memory, WHERE_KNOWN, "STORAGE"},
    {"packing", get_packing, WHERE_KNOWN, "PACKING"},
    {"axes", get_axes, IN_JSON | IN_FILTER, "AXES"},
    {"dynamic", get_dynamic, IN_JSON | IN_FILTER, .choices = "true, false"},
    {"is_empty", get_is_empty, IN_LUA | IN_LISTING, .describe = describe_empty},
    {"module", get_module, IN_JSON},
    {"rank", get_shown_rank, IN_FILTER_NUMBER},
    {"rank", get_rank, IN_LUA},
    {"bytes", get_bytes, IN_JSON | IN_FILTER_NUMBER | IN_LUA},
    {"derived", get_derived, IN_JSON},
    {"offset", get_storage_offset, IN_LUA, .label = "offset", .describe = describe_storage_offset},
    {"device", get_device, IN_LUA, .label = "device", .describe = describe_device},
    {"arena", get_arena, IN_JSON_IF_KNOWN, "PLANNED", .describe = describe_plan},
    {"offset", get_planned_offset, IN_JSON_IF_KNOWN, NULL, "planned", describe_planned_offset},
    {"target", get_target, IN_LUA, .label = "target", .typeless = true},
    {NULL},
};

const TensorField *field_find(const char *name, unsigned uses) {
    for (const TensorField *field = tensor_fields; field->name; field++)
        if ((field->uses & uses) && g_str_equal(field->name, name))
            return field;
    return NULL;
}

void datum_append(GString *out, const Datum *datum) {
    if (datum->kind == DATUM_TEXT)
        g_string_append(out, datum->text);
    else if (datum->kind == DATUM_TRUTH)
        g_string_append(out, datum->truth ? "true" : "false");
    else if (datum->kind == DATUM_NUMBER)
        sym_append(out, datum->number);
    else if (datum->kind == DATUM_ORDER)
        order_append(out, datum->count, datum->order);
    else if (datum->kind == DATUM_RECORD && datum->members[0].text)
        g_string_append(out, datum->members[0].text);
    for (int i = 0; datum->kind == DATUM_SIZES && i < datum->count; i++) {
        g_string_append(out, i ? ", " : "");
        sym_append(out, datum->sizes[i]);
    }
}

void field_append(GString *out, const TensorField *field, const Value *value) {
    if (field->describe) {
        field->describe(out, value);
        return;
    }
    Datum datum = field->get(value);
    datum_append(out, &datum);
}

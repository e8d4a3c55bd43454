/* Field numbers and codes of ExecuTorch's program and tensor-data schemas (ET12 and FT01). */
#pragma once

#include "format/flatbuffers/tree.h"

/* Every field of ExecuTorch 1.6's three kinds of file. */
extern const TreeType program_type, data_file_type, bundle_type;

/* The extended headers, which follow the identifier: their magic, their length, and then these. */
enum { HEADER_START = 8 };
enum { HEADER_PROGRAM_SIZE = 16, HEADER_SEGMENT_BASE = 24, HEADER_SEGMENTS_SIZE = 32 };
enum { HEADER_LENGTH = 32 };
enum { DATA_HEADER_BUFFER = 16, DATA_HEADER_BUFFER_SIZE = 24, DATA_HEADER_SEGMENT_BASE = 32 };
enum { DATA_HEADER_SEGMENTS_SIZE = 40, DATA_HEADER_LENGTH = 40 };

enum {
    PROGRAM_PLANS = 1,
    PROGRAM_CONSTANT_BUFFERS,
    PROGRAM_DELEGATE_DATA,
    PROGRAM_SEGMENTS,
    PROGRAM_CONSTANT_SEGMENT,
    PROGRAM_MUTABLE_SEGMENTS,
    PROGRAM_NAMED_DATA,
};
enum { SEGMENT_OFFSET, SEGMENT_SIZE };
enum { SUBSEGMENTS_SEGMENT, SUBSEGMENTS_OFFSETS };
enum { NAMED_KEY, NAMED_SEGMENT, NAMED_LAYOUT };
enum { DATA_FILE_SEGMENTS = 1, DATA_FILE_NAMED_DATA };
enum { DATA_LAYOUT_DTYPE, DATA_LAYOUT_SIZES, DATA_LAYOUT_ORDER };
/* Up to ExecuTorch 0.6 a data file had these instead, under the same identifier. A tensor there has
 * the fields of a layout after its name. */
enum { OLD_DATA_FILE_TENSORS = 2, OLD_DATA_FILE_SEGMENTS };
enum { OLD_TENSOR_NAME, OLD_TENSOR_LAYOUT, OLD_TENSOR_SEGMENT = 4, OLD_TENSOR_OFFSET };
/* A bundled program (BP08) holds a program beside its test cases. */
enum { BUNDLE_SUITES = 1, BUNDLE_PROGRAM };
enum { SUITE_METHOD, SUITE_CASES };

enum {
    PLAN_NAME,
    PLAN_CONTAINERS,
    PLAN_VALUES,
    PLAN_INPUTS,
    PLAN_OUTPUTS,
    PLAN_CHAINS,
    PLAN_OPERATORS,
    PLAN_DELEGATES,
    PLAN_ARENA_SIZES,
};
enum { CONTAINERS_INPUTS, CONTAINERS_OUTPUTS };
enum { CHAIN_INPUTS, CHAIN_OUTPUTS, CHAIN_INSTRUCTIONS, CHAIN_STACK_TRACES };
enum { FRAME_FILE, FRAME_LINE, FRAME_TEXT = 3 };
enum { OPERATOR_NAME, OPERATOR_OVERLOAD };
enum { DELEGATE_BACKEND, DELEGATE_DATA, DELEGATE_SPECS };
enum { REFERENCE_IN_SEGMENT, REFERENCE_INDEX };
enum { SPEC_KEY, SPEC_VALUE };

/* Tables that hold one union, and those that hold one field. */
enum { UNION_TYPE, UNION_TABLE };
enum { ONLY_FIELD };

typedef enum {
    EVALUE_NULL = 1,
    EVALUE_INT,
    EVALUE_BOOL,
    EVALUE_DOUBLE,
    EVALUE_TENSOR,
    EVALUE_STRING,
    EVALUE_INT_LIST, /* its items are indices of values, as in the lists of tensors */
    EVALUE_DOUBLE_LIST,
    EVALUE_BOOL_LIST,
    EVALUE_TENSOR_LIST,
    EVALUE_OPTIONAL_TENSOR_LIST,
} EValueKind;

enum {
    TENSOR_DTYPE,
    TENSOR_SIZES = 2,
    TENSOR_ORDER,
    TENSOR_BUFFER = 5,
    TENSOR_ALLOCATION,
    TENSOR_DYNAMISM = 8,
    TENSOR_EXTRA,
};
enum { DYNAMISM_STATIC, DYNAMISM_BOUND, DYNAMISM_UNBOUND };
enum { ALLOCATION_ARENA, ALLOCATION_OFFSET_LOW, ALLOCATION_OFFSET_HIGH };
enum { EXTRA_MUTABLE_SEGMENT, EXTRA_NAME, EXTRA_IS_EXTERNAL, EXTRA_DEVICE, EXTRA_DEVICE_INDEX };

enum { CALL_KERNEL = 1, CALL_DELEGATE, CALL_MOVE, CALL_JUMP_FALSE, CALL_FREE };
enum { CALL_INDEX, CALL_ARGS, CALL_SCRATCH };
enum { SCRATCH_ALLOCATION, SCRATCH_SIZE };
enum { MOVE_FROM, MOVE_TO };
enum { JUMP_CONDITION, JUMP_DESTINATION };
